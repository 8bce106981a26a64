"""Scoring strive_search, and its ablations, against judgements."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from psycopg.errors import InvalidParameterValue

from strive_loaders.errors import StriveError
from strive_sql.client import Client, DatabaseError
from strive_sql.evaluation import stored_logs
from strive_sql.evaluation.retrieval_metrics import means, measure
from strive_sql.evaluation.retrieval_runs import PlanRow, json_of, ranked_logs
from strive_sql.evaluation.retrieval_tables import JudgedQuery, read_judgements

FULL = "full"
DEFAULT_DEPTH = 1000


@dataclass(frozen=True)
class Retrieval:
    collection: str
    queries: list[JudgedQuery]
    rankings: dict[str, list[list[str]]]  # By system, FULL first: each query's logs, best first.
    warnings: list[str]

    def measures(self, system: str = FULL) -> list[dict[str, float]]:
        pairs = zip(self.rankings[system], self.queries, strict=True)
        return [measure(ranking, query.relevant) for ranking, query in pairs]

    def means(self, system: str = FULL) -> dict[str, float]:
        return means(self.measures(system))


def evaluate_retrieval(
    client: Client,
    judgements_path: Path,
    queries_path: Path | None = None,
    collection: str | None = None,
    k: int = DEFAULT_DEPTH,
    ablations: bool = False,
) -> Retrieval:
    """Search one collection for each query: by default, the one that holds the judged logs."""
    judgements = read_judgements(judgements_path, queries_path)
    queries, warnings = judgements.queries, list(judgements.warnings)
    relevant = frozenset().union(*(query.relevant for query in queries))
    collection = _holder(client, judgements_path, relevant, collection)
    plans = [(q.text, json_of(client, "strive.make_plan", q.text, collection)) for q in queries]
    warnings += [
        f"{text!r}: no branch can check {plan['unmatched']!r}."
        for text, plan in plans
        if plan["unmatched"]
    ]
    edits: dict[str, Callable[[str, PlanRow], PlanRow]] = {FULL: lambda _, plan: plan}
    if ablations:
        from strive_sql.evaluation.ablations import Ablations  # It imports Numba.

        edits |= Ablations(client, collection).edits
    rankings = {}
    for system, edit in edits.items():
        try:
            rankings[system] = [ranked_logs(client, edit(*each), k, collection) for each in plans]
        except DatabaseError as error:
            # With its events written out, a large rule can pass the limits on a rule's size.
            if system == FULL or not isinstance(error.__cause__, InvalidParameterValue):
                raise
            warnings.append(f"{system!r} is left out, as an edited rule was refused: {error}")
    return Retrieval(collection, queries, rankings, warnings)


def _holder(client: Client, path: Path, log_ids: frozenset[str], collection: str | None) -> str:
    holders = sorted(set(stored_logs.locate(client, path, log_ids, collection).values()))
    if len(holders) > 1:
        raise StriveError(
            f"{path}: its logs are in the collections {stored_logs.some(holders)}. "
            "Evaluate one collection at a time, with its own judgements."
        )
    return holders[0]
