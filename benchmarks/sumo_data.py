"""Write synthetic clips of SUMO traffic, with their truth, as the tables that strive-sql reads.

    python benchmarks/sumo_data.py FOLDER [--seed 2] [--faults scale noise drops switches]

FOLDER/train and FOLDER/test each get:

    clean.parquet, distorted.parquet   the tracks
    events.csv, judgements.csv         the simulator's records, and the clips relevant to each query
    moments.parquet                    the distorted samples around each event, for the ceiling
    true-captions.csv                  a sentence for each event
    captions.csv                       20% of the statements are false, and 20% of events unsaid
    flipped-captions.csv               20% of all yes-or-no labels are flipped
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np
import polars as pl
import sumo_captions
from sumo_camera import FAULTS, Camera, observe, with_faults
from sumo_clips import cut
from sumo_traffic import simulate

SPLITS = ("train", "test")
WRONG_SHARE = 0.2
CAPTIONS = {
    "captions": (sumo_captions.misplaced, WRONG_SHARE),
    "true-captions": (sumo_captions.misplaced, 0),
    "flipped-captions": (sumo_captions.flipped, WRONG_SHARE),
}
_MOMENT_S = 1.5
_RUNS, _CLIPS_PER_RUN = 4, 250
# Each query, and the records that make a clip relevant to it.
QUERIES = {
    "a vehicle cuts in": {"event": "cut_in"},
    "a vehicle cuts in from the left": {"event": "cut_in", "towards": "right"},
    "a vehicle cuts in from the right": {"event": "cut_in", "towards": "left"},
    "a vehicle cuts out": {"event": "cut_out"},
    **{
        f"{noun} changes lanes to the {side}": {
            "event": "lane_change",
            "category": category,
            "towards": side,
        }
        for noun, category in (("a car", "car"), ("the ego", "ego"))
        for side in ("left", "right")
    },
}


def generate(folder: Path, seed: int, faults: list[str]) -> None:
    for number, split in enumerate(SPLITS):
        clips = {}
        for run in range(_RUNS):
            rng = np.random.default_rng([seed, number, run])
            for place, clip in enumerate(cut(simulate(rng), _CLIPS_PER_RUN, rng)):
                clips[f"{split}-{run}-{place:03}"] = clip
        target = folder / split
        target.mkdir(parents=True, exist_ok=True)
        for name, camera in ("clean", Camera()), ("distorted", with_faults(faults)):
            rng = np.random.default_rng([seed, number, _RUNS])
            tracks = pl.concat(
                observe(clip.poses, camera, rng).with_columns(log_id=pl.lit(log_id))
                for log_id, clip in clips.items()
            )
            tracks.drop("vehicle").write_parquet(target / f"{name}.parquet")
        events = pl.DataFrame(
            {"log_id": log_id, **asdict(event)}
            for log_id, clip in clips.items()
            for event in clip.events
        )
        events.write_csv(target / "events.csv")
        tracks.join(events, ["log_id", "vehicle"]).filter(
            (pl.col("timestamp_s") - pl.col("time_s")).abs() <= _MOMENT_S
        ).select("log_id", "track_id", "timestamp_s", "event", "category", "towards").write_parquet(
            target / "moments.parquet"
        )
        for name, (spoil, share) in CAPTIONS.items():
            statements = spoil(events, list(clips), share, rng)
            sumo_captions.write(statements, list(clips), rng).write_csv(target / f"{name}.csv")
        pl.concat(
            events.filter(**wanted).select(query=pl.lit(query), log_id="log_id")
            for query, wanted in QUERIES.items()
        ).unique(maintain_order=True).write_csv(target / "judgements.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=list(FAULTS))
    options = parser.parse_args()
    generate(options.folder, options.seed, options.faults)


if __name__ == "__main__":
    main()
