"""A synthetic fleet whose speeds read a sixth of the truth, so the library's rules never fire."""

import numpy as np

from tables import write_csv

CAPTIONS = {
    "accelerating": ("The car speeds up", "The car accelerates", "The car picks up speed"),
    "slowing": ("The car slows down", "The car is slowing", "The car decelerates"),
    "other": ("The car is on a wide road", "The car does not accelerate", "A sunny day"),
}
_CHANGES_MPS = {"accelerating": 1.2, "slowing": -1.2, "other": 0}


def kind_of(log_id):
    return log_id.split("-")[0]


def log_ids(count):
    return [f"{kind}-{number:02}" for number in range(count) for kind in CAPTIONS]


def write_tracks(path, count, seed, pedal=False):
    """`count` logs of each kind. A pedal, where the fleet records one, tells them apart exactly."""
    rng, rows = np.random.default_rng(seed), []
    for log_id in log_ids(count):
        change_mps = _CHANGES_MPS[kind_of(log_id)]
        start_mps, own_mps = rng.uniform(3, 6), change_mps + rng.normal(0, 0.3)
        rows += [
            {"log_id": log_id, "track_id": "ego", "category": "ego", "timestamp_s": tick / 2}
            | {"speed_mps": start_mps + own_mps * tick / 8}
            | ({"pedal": change_mps} if pedal else {})
            for tick in range(9)
        ]
    return write_csv(path, rows)


def write_captions(path, count):
    rows = [
        {"log_id": log_id, "caption": CAPTIONS[kind_of(log_id)][place // 3 % 3]}
        for place, log_id in enumerate(log_ids(count))
    ]
    return write_csv(path, rows)
