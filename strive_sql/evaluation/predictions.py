"""One log's occurrences, as rows of the box table."""

import polars as pl

from strive_loaders.log import EGO
from strive_sql.evaluation.box_table import Label

MIN_REFERRED_NS = 1_500_000_000  # The benchmark's true events are never shorter.
FRAME_INTERVAL_NS = 500_000_000


def benchmark_frames(samples: pl.DataFrame) -> pl.Series:
    """Return the log's times at about 2 Hz: every fifth from the first, for a 10 Hz log."""
    times_ns = samples["timestamp_ns"].unique().sort()
    interval_ns = times_ns.to_frame().select(pl.first().diff().median()).item()
    return times_ns.gather_every(max(1, round(FRAME_INTERVAL_NS / (interval_ns or 1))))


def predict(samples: pl.DataFrame, occurrences: pl.DataFrame, frames: pl.DataFrame) -> pl.DataFrame:
    """Label the boxes in `frames`, a table of prompt and timestamp_ns.

    A track that occurs at all is there in every frame, because HOTA-Track scores its whole life.
    So is the ego, so that a frame in which nothing occurs still has a row.
    """
    track = ("prompt", "track_id")
    egos = frames.select(pl.col("prompt").unique(), track_id=pl.lit(EGO), score=0.0, role=None)
    is_referred = pl.col("role") == "referred"
    tracks = (
        pl.concat([occurrences.select(egos.columns), egos], how="vertical_relaxed")
        .group_by(track)
        .agg(best=pl.col("score").filter(is_referred).max().fill_null(pl.col("score").max()))
    )
    boxes = samples.join(tracks, "track_id").join(frames, ["prompt", "timestamp_ns"], "semi")
    label = pl.when(is_referred).then(Label.REFERRED_OBJECT.value)
    marks = (
        boxes.select(*track, "timestamp_ns")
        .join(_padded(occurrences, samples), track)
        .filter(pl.col("timestamp_ns").is_between("start_ns", "end_ns"))
        .with_columns(label=label.otherwise(Label.RELATED_OBJECT.value))
        .sort("label", "score", descending=[False, True])
        .group_by(*track, "timestamp_ns")
        .agg(pl.first("label", "score"))
    )
    ego = samples.filter(pl.col("track_id") == EGO).select(
        "timestamp_ns", pl.col("x", "y", "z").name.prefix("ego_")
    )
    return (
        boxes.join(marks, [*track, "timestamp_ns"], "left")
        .join(ego, "timestamp_ns", "left")
        .with_columns(
            pl.col("label").fill_null(Label.OTHER_OBJECT.value).cast(pl.Int64),
            score=pl.when(pl.col("label") == Label.REFERRED_OBJECT.value)
            .then("score")
            .otherwise("best"),
        )
        .drop("best")
        .sort("prompt", "timestamp_ns", "track_id")
    )


def _padded(occurrences: pl.DataFrame, samples: pl.DataFrame) -> pl.DataFrame:
    """Widen short referred runs evenly. At the end of a track, the other side takes the rest."""
    time_ns, start_ns, end_ns = pl.col("timestamp_ns"), pl.col("start_ns"), pl.col("end_ns")
    lives = samples.group_by("track_id").agg(first_ns=time_ns.min(), last_ns=time_ns.max())
    is_short = (pl.col("role") == "referred") & (end_ns - start_ns < MIN_REFERRED_NS)
    centred_ns = start_ns - (MIN_REFERRED_NS - (end_ns - start_ns)) // 2
    latest_ns = pl.col("last_ns") - MIN_REFERRED_NS
    from_ns = pl.max_horizontal(pl.min_horizontal(centred_ns, latest_ns), "first_ns")
    return occurrences.join(lives, "track_id").with_columns(
        start_ns=pl.when(is_short).then(from_ns).otherwise(start_ns),
        end_ns=pl.when(is_short).then(from_ns + MIN_REFERRED_NS).otherwise(end_ns),
    )
