"""The synthetic traffic, checked from its logs alone by plain geometry."""

import math
import pickle
from collections import Counter
from functools import cache
from itertools import combinations, islice

import numpy as np
import pytest

from strive_sql.demo import BUS_DECOYS, SCENARIOS, traffic
from strive_udf.taxonomy import CLASSES

DRIVES_PER_SCENARIO = 25
STEP_S = 0.1
METADATA_KEYS = ["synthetic", "scenario", "weather", "light", "vehicle", "road"]


@cache
def true_drives(scenario):
    return list(traffic(DRIVES_PER_SCENARIO, SCENARIOS.index(scenario), [scenario], noise=0))


def wrap(angle_rad):
    return (angle_rad + math.pi) % math.tau - math.pi


class Track:
    """One track on the ego's frames, NaN where it was not seen. Positions are complex."""

    def __init__(self, log, track_id):
        index = log.track_ids.index(track_id)
        rows = slice(*log.track_starts[index : index + 2])
        frames = (log.timestamp_ns[rows] - log.timestamp_ns[0]) // 100_000_000
        self.xy = np.full(log.track_starts[1], np.nan, complex)
        self.yaw = np.full(log.track_starts[1], np.nan)
        self.xy[frames] = log.fields["x_m"][rows] + 1j * log.fields["y_m"][rows]
        self.yaw[frames] = np.unwrap(log.fields["yaw_rad"][rows])
        self.length, self.width = (log.fields[name][rows][0] for name in ("length_m", "width_m"))
        self.facing = np.cos(self.yaw) + 1j * np.sin(self.yaw)
        self.velocity = np.gradient(self.xy) * (1 / STEP_S)
        self.speed = abs(self.velocity)
        self.forward_speed = (self.velocity * self.facing.conj()).real
        self.accel = np.gradient(self.speed, STEP_S)
        self.lateral_accel = self.speed * np.gradient(self.yaw, STEP_S)
        self.slip = np.angle(self.velocity * self.facing.conj())

    def sees(self, other):
        """Return the other's position: real is forward, imaginary is left."""
        return (other.xy - self.xy) * self.facing.conj()

    def beside(self, other):
        """Return the other's offset from the arc that joins the two headings."""
        return (self.sees(other) * np.exp(-0.5j * wrap(other.yaw - self.yaw))).imag

    def from_trail(self, xy):
        """Return a point as seen from the nearest place that this track ever was."""
        return ((xy - self.xy) * self.facing.conj())[np.nanargmin(abs(xy - self.xy))]

    def gap_to(self, other):
        return self.sees(other).real - (self.length + other.length) / 2

    def reach(self, axis):
        along = axis * self.facing.conj()
        return (abs(along.real) * self.length + abs(along.imag) * self.width) / 2

    def clearance(self, other):
        """Return the widest gap along any side of either box; negative if they overlap."""
        axes = (self.facing, self.facing * 1j, other.facing, other.facing * 1j)
        return np.max(
            [
                abs(((other.xy - self.xy) * axis.conj()).real)
                - self.reach(axis)
                - other.reach(axis)
                for axis in axes
            ],
            axis=0,
        )


def tracks_of(drive):
    return {track_id: Track(drive.log, track_id) for track_id in drive.log.track_ids}


def frames_of(event):
    return slice(math.ceil(event.start_s / STEP_S - 1e-6), int(event.end_s / STEP_S + 1e-6) + 1)


def change(values):
    known = values[~np.isnan(values)]
    return known[-1] - known[0]


def shift_left(actor, during, tracks):
    """Return the sideways move, against the trail of any vehicle that drove the same stretch."""
    for witness in tracks.values():
        if witness is not actor:
            start, end = (witness.from_trail(xy) for xy in actor.xy[during][[0, -1]])
            same_way = np.nanmean(np.cos(witness.yaw - actor.yaw)) > 0
            if max(abs(start.real), abs(end.real)) < 2:
                return (end.imag - start.imag) * (1 if same_way else -1)
    return None


def changes_lane(side):
    def check(actor, _, during, tracks):
        moved_m = shift_left(actor, during, tracks)
        return moved_m is None or 2.6 < side * moved_m < 4.4

    return check


def cuts(entering):
    def check(actor, other, during, _):
        ends = actor.xy[during][[0, -1] if entering else [-1, 0]]
        outside_m, inside_m = (abs(other.from_trail(xy).imag) for xy in ends)
        gaps_m = other.gap_to(actor)[during]
        return outside_m > 2.8 and inside_m < 0.8 and 2 < np.median(gaps_m) < 40

    return check


def turns(least_deg, most_deg):
    return lambda a, _, t, __: least_deg < math.degrees(change(a.yaw[t])) < most_deg


def passes(passer, passed, during):
    ahead_m = passed.sees(passer).real[during]
    return ahead_m[0] < -4 and ahead_m[-1] > 4 and abs(passed.beside(passer)[during]).max() < 4.5


def swerves(actor, _, during, tracks):
    moved_m = shift_left(actor, during, tracks) or 0
    return np.ptp(actor.lateral_accel[during]) > 4 and abs(moved_m) < 0.8


def crosses(actor, ego, during, _):
    before, after = (ego.from_trail(xy) for xy in actor.xy[during][[0, -1]])
    ahead_m = np.median(ego.sees(actor).real[during])
    return before.imag * after.imag < -4 and 2.5 < ahead_m < 40


# Each takes the actor, the other party, the event's frames and all tracks.
HAPPENS = {
    "cut_in": cuts(entering=True),
    "cut_out": cuts(entering=False),
    "lane_change_left": changes_lane(1),
    "lane_change_right": changes_lane(-1),
    "turn_left": turns(70, 130),
    "turn_right": turns(-130, -70),
    "sharp_turn": lambda a, o, t, _: abs(a.lateral_accel[t]).max() > 3.3,
    "u_turn": turns(170, 190),
    "hard_braking": lambda a, o, t, _: -9 < a.accel[t].min() < -5,
    "slowing": lambda a, o, t, _: change(a.speed[t]) < -2.8,
    "accelerating": lambda a, o, t, _: change(a.speed[t]) > 3.8,
    "coming_to_stop": lambda a, o, t, _: a.speed[t][0] > 5 and a.speed[t][-1] < 0.3,
    "stopped": lambda a, o, t, _: np.nanmax(a.speed[t]) < 0.1,
    "pulling_away": lambda a, o, t, _: a.speed[t][0] < 0.2 and a.speed[t][-1] > 5,
    "steady_driving": lambda a, o, t, _: np.nanmax(a.speed[t]) < 1.1 * np.nanmin(a.speed[t]),
    "reversing": lambda a, o, t, _: a.forward_speed[t].min() < -1,
    "closing_in": lambda a, o, t, _: change(a.gap_to(o)[t]) < -12 and abs(a.beside(o)[t][-1]) < 1,
    "tailgating": lambda a, o, t, _: (a.gap_to(o) / a.speed).max() < 0.8,
    "overtaking": lambda a, o, t, _: passes(a, o, t),
    "being_overtaken": lambda a, o, t, _: passes(o, a, t),
    "oncoming": lambda a, o, t, _: np.cos(a.yaw - o.yaw)[t][-1] < -0.9 and o.gap_to(a)[t][0] > 40,
    "crossing_path": crosses,
    "swerving": swerves,
    "loss_of_control": lambda a, o, t, _: abs(a.slip[t]).max() > 0.2,
    "near_miss": lambda a, o, t, _: 0 < a.clearance(o)[t].min() < 1.2,
    "collision": lambda a, o, t, _: -1 < a.clearance(o)[t].min() < 0,
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_known_event_really_happens(scenario):
    for drive in true_drives(scenario):
        tracks = tracks_of(drive)
        for event in drive.events:
            actor, other = tracks[event.track_id], tracks.get(event.other_track_id)
            happens = HAPPENS[event.event](actor, other, frames_of(event), tracks)
            assert happens, (drive.log.log_id, event)


@pytest.mark.parametrize("event", HAPPENS)
def test_a_scenario_lists_its_own_event_first_and_by_the_named_actor(event):
    for scenario in {event, f"ego_{event}"} & set(SCENARIOS):
        for drive in true_drives(scenario):
            assert drive.events[0].event == event
            assert (drive.events[0].track_id == "ego") == scenario.startswith("ego_")
    assert event in SCENARIOS


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_nobody_collides_or_comes_close_by_accident(scenario):
    for drive in true_drives(scenario):
        meant = [
            {event.track_id, event.other_track_id}
            for event in drive.events
            if event.event in ("collision", "near_miss")
        ]
        for (one_id, one), (other_id, other) in combinations(tracks_of(drive).items(), 2):
            if {one_id, other_id} not in meant:
                assert not np.any(one.clearance(other) < 0.2), (drive.log.log_id, one_id, other_id)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_background_traffic_is_calm_and_keeps_its_distance(scenario):
    for drive in true_drives(scenario):
        tracks = tracks_of(drive)
        scripted = {"ego"}.union(*({e.track_id, e.other_track_id} for e in drive.events))
        for track_id in tracks.keys() - scripted:
            track, where = tracks[track_id], (drive.log.log_id, track_id)
            assert not np.any(abs(track.accel) > 1.5), where
            assert not np.any(abs(track.lateral_accel) > 3.3), where
            for other in tracks.values():
                in_lane = (abs(track.beside(other)) < 1.2) & (np.cos(track.yaw - other.yaw) > 0.9)
                ahead = in_lane & (track.sees(other).real > 0)
                # A vehicle that turns or skids may seem to be in the lane for a few frames.
                assert np.sum(ahead & (track.gap_to(other) < 1.3 * track.speed)) < 10, where


@pytest.mark.parametrize("scenario", [s for s in SCENARIOS if "collision" not in s])
def test_tyres_could_deliver_every_acceleration(scenario):
    for drive in true_drives(scenario):
        for track in tracks_of(drive).values():
            assert not np.any(abs(np.gradient(track.velocity)) / STEP_S > 9.8), drive.log.log_id


@pytest.mark.parametrize("scenario", ["bus_cut_in", *BUS_DECOYS])
def test_only_bus_cut_ins_have_a_bus_that_cuts_in(scenario):
    for drive in true_drives(scenario):
        assert "bus" in drive.log.source_categories
        cut_ins = [e for e in drive.events if (e.event, e.category) == ("cut_in", "bus")]
        assert len(cut_ins) == (scenario == "bus_cut_in")


@pytest.mark.parametrize("scenario", ["bus_cut_in", *BUS_DECOYS])
def test_bus_scenarios_occur_on_straight_and_bending_roads(scenario):
    swings_rad = [np.ptp(Track(drive.log, "ego").yaw) for drive in true_drives(scenario)]

    assert max(swings_rad) > 0.5
    assert (min(swings_rad) > 0.15) == (scenario == "bus_on_bend")


def test_logs_keep_the_promises_of_the_log_type():
    for index, drive in enumerate(traffic(300, seed=7)):
        log = drive.log
        assert log.log_id == f"synthetic-7-{index:06d}"
        assert list(log.metadata) == METADATA_KEYS
        assert log.metadata["synthetic"] is True
        assert log.metadata["scenario"] == drive.scenario
        assert (log.track_ids[0], log.source_categories[0]) == ("ego", "ego")
        assert 5 <= len(set(log.track_ids)) == len(log.source_categories) <= 8
        assert set(log.source_categories) <= set(CLASSES)
        assert len(log.track_starts) == len(log.track_ids) + 1
        assert (log.track_starts[0], log.track_starts[-1]) == (0, len(log.timestamp_ns))
        for times_ns in np.split(log.timestamp_ns, log.track_starts[1:-1]):
            assert len(times_ns) > 1 and np.all(np.diff(times_ns) > 0)
        assert list(log.fields) == ["x_m", "y_m", "yaw_rad", "length_m", "width_m"]
        for values in log.fields.values():
            assert values.shape == log.timestamp_ns.shape and np.isfinite(values).all()
        duration_s = np.ptp(log.timestamp_ns) / 1e9
        assert 15 <= duration_s <= 20
        for event in drive.events:
            assert 0 <= event.start_s < event.end_s <= duration_s
            assert event.category == log.source_categories[log.track_ids.index(event.track_id)]


def test_a_drive_depends_on_its_seed_and_not_on_the_count():
    few = [pickle.dumps(drive) for drive in traffic(60, seed=3)]

    assert few == [pickle.dumps(drive) for drive in islice(traffic(10**12, seed=3), 60)]
    assert next(traffic(1, 3)).events != next(traffic(1, 4)).events


def test_the_default_mix_holds_every_scenario_and_several_bus_cut_ins():
    counts = Counter(drive.scenario for drive in traffic(200))

    assert counts.keys() == set(SCENARIOS)
    assert counts["bus_cut_in"] >= 5


def test_drives_average_a_thousand_samples_and_half_have_a_caption():
    drives = list(traffic(500))

    assert np.mean([len(drive.log.timestamp_ns) for drive in drives]) == pytest.approx(
        1000, rel=0.05
    )
    assert np.mean([drive.caption is not None for drive in drives]) == pytest.approx(0.5, abs=0.07)


def test_most_lane_changes_have_a_trail_to_be_measured_against():
    shifts_m = []
    for drive in true_drives("ego_lane_change_left"):
        tracks = tracks_of(drive)
        shifts_m.append(shift_left(tracks["ego"], frames_of(drive.events[0]), tracks))

    assert shifts_m.count(None) < len(shifts_m) / 5


def test_noise_has_the_stated_size_around_the_same_true_drive():
    errors = {"ego_m": [], "ego_rad": [], "scaled": [], "rad": [], "dropped": []}
    for true, noisy in zip(traffic(60, noise=0), traffic(60), strict=True):
        truths, seen = tracks_of(true), tracks_of(noisy)
        ego = truths.pop("ego")
        errors["ego_m"].extend((seen["ego"].xy - ego.xy).real)
        errors["ego_rad"].extend(wrap(seen["ego"].yaw - ego.yaw))
        for track_id, truth in truths.items():
            track = seen[track_id]
            errors["scaled"].extend(
                (track.xy - truth.xy).real / (0.08 + 0.003 * abs(truth.xy - ego.xy))
            )
            errors["rad"].extend(wrap(track.yaw - truth.yaw))
            errors["dropped"].extend(np.isnan(track.yaw[~np.isnan(truth.yaw)]))

    spreads = [np.nanstd(errors[name]) for name in ("ego_m", "ego_rad", "scaled", "rad")]
    assert spreads == pytest.approx([0.02, 0.003, 1, 0.02], rel=0.05)
    assert np.mean(errors["dropped"]) == pytest.approx(0.02, rel=0.15)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenarios": ["wheelie"]}, "bus_cut_in.*wheelie"),
        ({"scenarios": []}, "bus_cut_in"),
        ({"scenarios": "cut_in"}, "must list"),
        ({"count": -1}, "count"),
        ({"noise": -1}, "noise"),
        ({"noise": math.nan}, "noise"),
    ],
)
def test_bad_arguments_are_refused_before_the_first_drive(arguments, message):
    with pytest.raises(ValueError, match=message):
        traffic(**{"count": 1, **arguments})
