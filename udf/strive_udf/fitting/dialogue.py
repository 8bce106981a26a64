"""STRIVE-D's proposer: an LLM that sees how its last rule ranked, and writes the next."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from strive_udf.arrays import Floats
from strive_udf.fitting import space
from strive_udf.fitting.records import Ask, Rule
from strive_udf.fitting.study import Search

MOST_ROUNDS = 20
_PERCENTILES = (5, 25, 50, 75, 95)


def converse(rule: Rule, ask: Ask, event: str, description: str, search: Search) -> Iterator[Rule]:
    """Yield the best of the rule and the replies. An unusable reply costs its round."""
    best, best_ap = rule, search.ap(rule)
    statistics = _field_statistics(search, rule)
    history: list[dict[str, Any]] = []
    while not search.is_over(best_ap):
        search.round += 1
        search.study.recorder.flush()
        request = {
            "event": event,
            "description": description,
            "field_statistics": statistics,
            "ap": round(best_ap, 4),
            "best_rule": best,
            "score_distribution": _by_label(search, search.study.ranking(best).strength),
            "round": search.round,
            "history": list(history),
        }
        try:
            if (reply := ask(request)) is None:
                break
            ap = search.ap(search.study.allowed(reply, rule))
        except ValueError as error:
            search.record("unusable reply", None, error=str(error))
            history.append({"round": search.round, "error": str(error)})
            continue
        search.record("reply", ap, reply)
        history.append({"round": search.round, "rule": reply, "ap": round(ap, 4)})
        if ap > best_ap:
            best, best_ap = reply, ap
    yield best


def _field_statistics(search: Search, rule: Rule) -> dict[str, Any]:
    """Describe each field by its lowest and highest value in a clip."""
    study, found = search.study, {}
    row, segment = study.members
    for name in dict.fromkeys([*space.fields_of(rule), *study.fields]):
        values, sides = study.batch.field(name), {}
        for side, extreme in ("lowest_in_clip", np.fmin), ("highest_in_clip", np.fmax):
            of_rows = np.full(len(study.rows), np.nan)
            extreme.at(
                of_rows, row, extreme.reduceat(values, study.batch.segments[0][:-1])[segment]
            )
            sides[side] = _by_label(search, of_rows)
        if any(sides["lowest_in_clip"].values()):
            found[name] = sides
    return found


def _by_label(search: Search, values: Floats) -> dict[str, dict[str, float]]:
    known, positive = (search.seen > 0) & np.isfinite(values), search.study.rows.positive
    return {
        "positives": _percentiles(values[known & positive]),
        "negatives": _percentiles(values[known & ~positive]),
    }


def _percentiles(values: Floats) -> dict[str, float]:
    if not len(values):
        return {}
    levels = zip(_PERCENTILES, np.percentile(values, _PERCENTILES), strict=True)
    return {"count": len(values)} | {f"p{share}": float(f"{x:.3g}") for share, x in levels}
