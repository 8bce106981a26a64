"""The held-out part: the prompts whose line number is a multiple of 3. Do not tune on it."""

from planner_cases import held_out_relations, held_out_single

CASES = dict(sorted((held_out_single.CASES | held_out_relations.CASES).items()))
