"""The ego's motion in each clip, in the fixed size that strive_similar compares."""

import hashlib
from collections.abc import Mapping

import numpy as np

from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf import similarity
from strive_udf.arrays import Floats, Ints, Mask

FIELDS = ("speed_mps", "slip_rad", "heading_rad")
_LEAST_KNOWN = 0.75  # Of a clip's duration.
_FASTEST_MPS = 1000.0  # Beyond it, a given speed is a source's mark for "invalid".
_STANDING_M = 1.0  # Over less travel, the ego went nowhere, whichever way it faced.


def of_clips(t_ns: Ints, ego: Mapping[str, Floats], clip_ns: int, end_ns: int) -> dict[int, bytes]:
    """Return the profile of each clip that has enough of the ego's FIELDS, by the clip's number."""
    speed_mps = np.where(ego["slip_rad"] > np.pi / 2, -np.abs(ego["speed_mps"]), ego["speed_mps"])
    known = np.abs(speed_mps) < _FASTEST_MPS
    starts_ns = np.arange(0, end_ns + 1, clip_ns)
    edges_s = np.append(starts_ns, end_ns) / 1e9
    numbers = np.flatnonzero(_covered(t_ns[known], edges_s))
    if not len(numbers):
        return {}
    t_s, speed_mps = t_ns[known] / 1e9, speed_mps[known].astype(np.float64)
    spans_s = np.clip([edges_s[numbers], edges_s[numbers + 1]], t_s[0], t_s[-1])
    grid_s = spans_s[0, :, None] + np.diff(spans_s, axis=0).T * np.linspace(0, 1, similarity.POINTS)

    lateral_m = np.full(grid_s.shape, np.nan)
    has_heading = ~np.isnan(ego["heading_rad"])
    if has_heading.any():
        heading_rad = np.interp(t_s, t_ns[has_heading] / 1e9, ego["heading_rad"][has_heading])
        lateral_m = _leftward_m(t_s, speed_mps, heading_rad, grid_s)
        lateral_m[~_covered(t_ns[has_heading], edges_s)[numbers]] = np.nan
    grid_mps = np.interp(grid_s, t_s, speed_mps)
    travel_m = np.abs(grid_mps).mean(axis=1) * (spans_s[1] - spans_s[0])
    lateral_m[travel_m < _STANDING_M] = 0
    profiles = similarity.profiles_of(lateral_m, grid_mps)
    return {int(n): profile.tobytes() for n, profile in zip(numbers, profiles, strict=True)}


def draw(log_id: str, clip_number: int) -> int:
    """Return a clip's place in a shuffle that does not depend on the order of loading."""
    digest = hashlib.blake2b(f"{log_id}/{clip_number}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _covered(t_ns: Ints, edges_s: Reals) -> Mask:
    """Return which clips these samples cover well enough. Gaps do not count."""
    if len(t_ns) < 2:
        return np.zeros(len(edges_s) - 1, np.bool_)
    timeline = Timeline.of(t_ns, np.array([0, len(t_ns)]))
    steps_s = np.diff(timeline.t_s, prepend=0)
    steps_s[timeline.run_starts[:-1]] = 0
    seen_s = np.diff(np.interp(edges_s, timeline.t_s, np.cumsum(steps_s)))
    counts = np.diff(np.searchsorted(timeline.t_s, edges_s[:-1]), append=len(t_ns))
    return (seen_s >= _LEAST_KNOWN * np.diff(edges_s)) & (counts > 1)


def _leftward_m(t_s: Reals, speed_mps: Reals, heading_rad: Reals, grid_s: Reals) -> Reals:
    """Return how far left the ego is of its line at each row's start.

    By dead reckoning, which needs no positions, and does not follow their jumps.
    """
    timeline = Timeline(t_s, *np.array([[0, len(t_s)]] * 2))
    x_m, y_m = (
        np.interp(grid_s, t_s, timeline.integrate(speed_mps * part(heading_rad)))
        for part in (np.cos, np.sin)
    )
    start_rad = np.interp(grid_s[:, :1], t_s, heading_rad)
    left_m: Reals = (y_m - y_m[:, :1]) * np.cos(start_rad) - (x_m - x_m[:, :1]) * np.sin(start_rad)
    return left_m
