"""Each track as the ego sees it."""

import numpy as np

from strive_sql.geometry import motion
from strive_sql.geometry.motion import Motion
from strive_sql.geometry.timeline import Reals, Timeline
from strive_udf import boxes
from strive_udf.taxonomy import USUAL_SIZES_M


class Ego:
    """The ego's track, if the log has one, read at the other tracks' times."""

    def __init__(self, timeline: Timeline, track: int | None) -> None:
        self.timeline = timeline
        self.rows = slice(0, 0) if track is None else timeline.rows(track)
        self.is_ego = np.zeros(len(timeline.t_s), np.bool_)
        self.is_ego[self.rows] = True
        run = np.searchsorted(timeline.run_starts, np.flatnonzero(self.is_ego), side="right")
        self._seen = self.is_ego
        if track is not None:
            # Between two runs the interpolated run number is a fraction; outside them, NaN.
            number = np.interp(timeline.t_s, timeline.t_s[self.rows], run, np.nan, np.nan)
            self._seen = number == np.rint(number)

    def has(self, values: Reals) -> bool:
        return not np.isnan(values[self.rows]).all()

    def at_samples(self, values: Reals) -> Reals:
        """Return the ego's value at the time of every sample; unknown where it was not seen."""
        if not self.has(values):
            return np.full(len(values), np.nan)
        t_s = self.timeline.t_s
        return np.where(self._seen, np.interp(t_s, t_s[self.rows], values[self.rows]), np.nan)

    def heading(self, yaw_rad: Reals, world: Motion) -> Reals:
        """Return the ego's yaw at every sample: as given where it is, else its smoothed heading."""
        exact_rad = world.heading_rad + motion.wrap(yaw_rad - world.heading_rad)
        return self.at_samples(np.where(np.isnan(exact_rad), world.heading_rad, exact_rad))

    def seen_from(
        self, x_m: Reals, y_m: Reals, yaw_rad: Reals, world: Motion
    ) -> tuple[Reals, Reals]:
        """Return world positions as forward and left of the ego, with no smoothing."""
        heading_rad = self.heading(yaw_rad, world)
        forward_m, left_m = self._in_frame(x_m, y_m, np.cos(heading_rad), np.sin(heading_rad))
        forward_m[self.rows] = left_m[self.rows] = 0
        return forward_m, left_m

    def across_sight_m(self, x_m: Reals, y_m: Reals) -> Reals:
        """Return the running sum of each track's steps across the ego's line of sight to it."""
        ray = x_m - self.at_samples(x_m) + 1j * (y_m - self.at_samples(y_m))
        before = np.roll(ray, 1)
        steps_m = np.angle(ray * before.conj()) * np.minimum(np.abs(ray), np.abs(before))
        return np.where(np.isnan(ray), np.nan, np.cumsum(np.nan_to_num(steps_m)))

    def relative(self, world: Motion) -> Motion:
        """Return motion less the ego's, in the ego's axes."""
        heading_rad = self.at_samples(world.heading_rad)
        cos, sin = np.cos(heading_rad), np.sin(heading_rad)
        return Motion(
            *self._in_frame(world.x_m, world.y_m, cos, sin),
            *self._in_frame(world.vx_mps, world.vy_mps, cos, sin),
            world.heading_rad - heading_rad,
            world.yaw_rate_radps - self.at_samples(world.yaw_rate_radps),
        )

    def at_rest(self, seen: Motion) -> Motion:
        """Return motion in the ego's own frame, with the ego itself at the origin."""
        return Motion(*(np.where(self.is_ego, 0, values) for values in vars(seen).values()))

    def _in_frame(self, x: Reals, y: Reals, cos: Reals, sin: Reals) -> tuple[Reals, Reals]:
        dx, dy = x - self.at_samples(x), y - self.at_samples(y)
        return dx * cos + dy * sin, dy * cos - dx * sin


def fields(
    ego: Ego,
    sizes_m: tuple[Reals, Reals],
    box_offset_m: Reals,
    seen: Motion,
    speed_mps: Reals,
    along_m: Reals,
) -> dict[str, Reals]:
    """Return the fields of safety margin between each track and the ego."""
    length_m, width_m = sizes_m
    own_length_m, own_width_m = USUAL_SIZES_M["ego"]
    if ego.is_ego.any():
        own_length_m, own_width_m = length_m[ego.rows].mean(), width_m[ego.rows].mean()
    x_m = np.where(ego.is_ego, np.nan, seen.x_m)
    gap_m, ttc_s = boxes.gap_and_ttc(
        x_m - np.nan_to_num(ego.at_samples(box_offset_m)),
        seen.y_m,
        np.nan_to_num(seen.heading_rad),
        seen.vx_mps,
        seen.vy_mps,
        length_m,
        width_m,
        own_length_m,
        own_width_m,
    )
    margins = {
        "gap_m": gap_m,
        "ttc_s": ttc_s,
        "headway_s": boxes.headway(
            gap_m, np.where(along_m > 0, ego.at_samples(speed_mps), speed_mps)
        ),
        "closing_speed_mps": boxes.closing_speed(x_m, seen.y_m, seen.vx_mps, seen.vy_mps),
    }
    return {name: values.astype(np.float64) for name, values in margins.items()}
