"""Score the server's planner by what its rules return on synthetic scenes and their near misses.

    python benchmarks/planner_quality.py PROMPTS [--part dev] [--planner server] [--only LINE...]
    python benchmarks/planner_quality.py --part pairs|paraphrases
    python benchmarks/planner_quality.py --coverage FILE...

PROMPTS is RefAV's list of 122 prompts, one a line. See docs/planner-quality.md.
"""

import argparse
import importlib
from collections import Counter
from pathlib import Path

from harness import database
from planner_cases import scoring
from planner_cases.case import Case

import strive_sql
from strive_sql.client import Client, Plan

_MODULES = {
    "dev": "dev",
    "held-out": "held_out",
    "pairs": "minimal_pairs",
    "paraphrases": "paraphrases",
}
_PROMPT_COUNT = 122

Cases = dict[int, Case] | dict[str, Case]


def share(count: int, total: int) -> str:
    return f"{count} of {total} ({count / total:.1%})"


def is_covered(plan: Plan) -> bool:
    """Whether a rule expresses every word. `unmatched` cannot say: captions may cover some."""
    return plan.rule_sql is not None and plan.leftover is None


def score_planner(client: Client, cases: Cases, prompts: list[str]) -> None:
    covered = right = 0
    sources: Counter[str] = Counter()
    for key, case in cases.items():
        query, label = (key, key) if isinstance(key, str) else (prompts[key - 1], f"line {key}")
        plan = client.explain(query)
        faults = scoring.query_faults(client, query, case)
        sources[plan.source] += 1
        right += not faults
        covered += is_covered(plan)
        if faults:
            print(label if label == query else f"{label}: {query}", end="")
            print("", plan.meaning, plan.rule_sql, *faults, sep="\n    ", end="\n\n")
    print("Sources:", ", ".join(f"{name} {count}" for name, count in sources.most_common()))
    print("Nothing left over:", share(covered, len(cases)))
    print("Right:", share(right, len(cases)))


def score_references(client: Client, cases: Cases) -> None:
    right = caught = variant_count = 0
    for key, case in cases.items():
        faults = scoring.rule_faults(client, case.reference_sql, case)
        right += not faults
        if faults:
            print(f"{key}: {case.reference_sql}", *faults, sep="\n    ")
        for variant, is_caught in scoring.weakened_verdicts(client, case).items():
            variant_count += 1
            caught += is_caught
            if not is_caught:
                print(f"{key}: a weakened rule passes: {variant}")
    scenes = [scene for case in cases.values() for scene in case.scenes]
    print(f"Scenes: {len(scenes)}, near misses: {sum(bool(scene.flaw) for scene in scenes)}")
    print("References right:", share(right, len(cases)))
    print("Weakened references caught:", share(caught, variant_count))


def report_coverage(client: Client, path: Path) -> None:
    # nuPlan's scenario types are identifiers.
    queries = [line.replace("_", " ") for line in path.read_text().splitlines() if line.strip()]
    plans = [client.explain(query) for query in queries]
    with_rule = sum(plan.rule_sql is not None for plan in plans)
    covered = sum(map(is_covered, plans))
    print(f"{path.name}: a rule for {share(with_rule, len(queries))},", end=" ")
    print(f"nothing left over for {share(covered, len(queries))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prompts", nargs="?", type=Path)
    parser.add_argument("--part", choices=_MODULES, default="dev")
    parser.add_argument("--planner", choices=("server", "reference"), default="server")
    parser.add_argument("--only", nargs="+", type=int, metavar="LINE")
    parser.add_argument("--coverage", nargs="+", type=Path, metavar="FILE")
    options = parser.parse_args()

    module = _MODULES[options.part]
    cases = importlib.import_module(f"planner_cases.{module}").CASES
    prompts = options.prompts.read_text().splitlines() if options.prompts else []
    goes_by_line = options.part in ("dev", "held-out")
    needs_prompts = goes_by_line and options.planner == "server" and not options.coverage
    if needs_prompts and len(prompts) != _PROMPT_COUNT:
        parser.error(f"Cases go by line number, so give the file of all {_PROMPT_COUNT} prompts.")
    if unknown := set(options.only or ()) - cases.keys():
        parser.error(f"The {options.part} part has no line {min(unknown)}.")

    url = database(f"planner_{module}", scoring.logs(cases.values()))
    chosen = {key: cases[key] for key in options.only or cases}
    with strive_sql.connect(url) as client:
        if options.coverage:
            for path in options.coverage:
                report_coverage(client, path)
        elif options.planner == "reference":
            score_references(client, chosen)
        else:
            score_planner(client, chosen, prompts)


if __name__ == "__main__":
    main()
