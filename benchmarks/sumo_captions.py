"""Captions written from the simulator's records, with a set share of their statements wrong."""

import numpy as np
import polars as pl

_NOUNS = {
    "ego": ("the ego", "the ego vehicle", "the ego car", "our car"),
    "car": ("a car", "another car", "a sedan"),
    "truck": ("a truck", "a lorry"),
    "bus": ("a bus", "a coach"),
}
_VERBS = {
    "cut_in": (
        "cuts in from the {origin}",
        "cuts into our lane from the {origin}",
        "merges in front of us from the {origin}",
        "pulls into the ego lane from the {origin}",
        "squeezes in ahead of us from the {origin}",
    ),
    "cut_out": (
        "cuts out",
        "leaves our lane",
        "pulls out of the ego lane",
        "moves out of our lane",
        "exits the ego lane",
    ),
    "lane_change": (
        "changes lanes to the {towards}",
        "moves into the {towards} lane",
        "switches to the lane on its {towards}",
        "makes a {towards} lane change",
        "merges {towards}",
    ),
}
_OPENINGS = (
    "Traffic on a three-lane road.",
    "A highway in daylight.",
    "The view from a dashcam on a motorway.",
    "An ordinary trip on a wide road.",
)


def _facts(events: pl.DataFrame) -> pl.DataFrame:
    return events.select("log_id", "event", "category", "towards").unique().sort(pl.all())


def misplaced(
    events: pl.DataFrame, log_ids: list[str], wrong_share: float, rng: np.random.Generator
) -> pl.DataFrame:
    """Move a share of each kind of statement to clips with no such event by any like actor.

    So that share of the statements is false, and the same share of the events goes unsaid.
    """
    facts = _facts(events)
    parts = []
    for (event, category, _), said in facts.group_by(
        "event", "category", "towards", maintain_order=True
    ):
        alike = facts.filter((pl.col("category") == "ego") == (category == "ego"), event=event)
        lacking = sorted(set(log_ids) - set(alike["log_id"]))
        count = round(wrong_share * said.height)
        ids = said["log_id"].to_numpy().copy()
        ids[rng.choice(len(ids), count, replace=False)] = rng.choice(lacking, count, replace=False)
        parts.append(said.with_columns(log_id=pl.Series(ids, dtype=pl.String)))
    return pl.concat(parts)


def flipped(
    events: pl.DataFrame, log_ids: list[str], wrong_share: float, rng: np.random.Generator
) -> pl.DataFrame:
    """Flip a share of all the yes-or-no labels. Events are rare, so most statements are false."""
    facts = _facts(events).with_columns(
        is_ego=pl.col("category") == "ego",
        # No caption gives a cut-out's side, so it is one label and not two.
        towards=pl.when(event="cut_out").then(pl.lit("left")).otherwise("towards"),
    )
    parts = []
    for (event, is_ego, towards), said in facts.group_by(
        "event", "is_ego", "towards", maintain_order=True
    ):
        wrong = set(rng.choice(log_ids, round(wrong_share * len(log_ids)), replace=False).tolist())
        invented = pl.DataFrame({"log_id": sorted(wrong - set(said["log_id"]))}).with_columns(
            event=pl.lit(event),
            category=pl.lit("ego" if is_ego else "car"),
            towards=pl.lit(towards),
        )
        parts += [said.filter(~pl.col("log_id").is_in(wrong)).drop("is_ego"), invented]
    return pl.concat(parts)


def write(statements: pl.DataFrame, log_ids: list[str], rng: np.random.Generator) -> pl.DataFrame:
    """Return the caption table: a row for each log, with a sentence for each statement."""
    sentences = {log_id: [str(rng.choice(_OPENINGS))] for log_id in log_ids}
    for row in statements.iter_rows(named=True):
        origin = "right" if row["towards"] == "left" else "left"
        verb = rng.choice(_VERBS[row["event"]]).format(origin=origin, towards=row["towards"])
        sentences[row["log_id"]].append(
            f"{rng.choice(_NOUNS[row['category']])} {verb}.".capitalize()
        )
    return pl.DataFrame({"log_id": log_ids, "caption": list(map(" ".join, sentences.values()))})
