"""The development part: the prompts whose line number is no multiple of 3."""

from planner_cases import dev_compound, dev_relations, dev_single

CASES = dict(sorted((dev_single.CASES | dev_relations.CASES | dev_compound.CASES).items()))
