"""The event library, on the demo's drives, on plain scenes, and on real logs."""

from itertools import product

import numpy as np
from pytest import approx, mark

import scenes
from scenes import clock, lane_change, library_scores, log, on_road, track
from strive_loaders.discovery import discover
from strive_loaders.log import Log
from strive_sql import demo, library

pytestmark = mark.filterwarnings("error::RuntimeWarning")

# What the ego does to another track is scored on that track.
SEEN_FROM_THE_OTHER = {
    "cut_in": "being_cut_off",
    "cut_out": "being_left_behind",
    "closing_in": "being_approached",
    "tailgating": "being_tailgated",
    "overtaking": "being_overtaken",
    "being_overtaken": "overtaking",
    "near_miss": "near_miss",
    "collision": "collision",
}
DRAMATIC = {
    *("cut_in", "cut_out", "being_cut_off", "hard_braking", "sharp_turn", "u_turn"),
    *("turn_left", "turn_right", "swerving", "loss_of_control", "near_miss", "collision"),
}


def events_of(scene, track_id):
    return {score.event for score in library_scores(scene)[0] if score.track_id == track_id}


def bus_cut_ins(scores):
    return [score for score in scores if (score.event, score.category) == ("cut_in", "bus")]


def test_every_event_is_described_and_its_sentence_has_a_place_for_the_track():
    for event in library.events().values():
        assert event.description.endswith(".")
        assert event.sentence is None or event.sentence.count("{}") == 1


@mark.parametrize("scenario", [name for name in demo.SCENARIOS if name not in demo.BUS_DECOYS])
def test_a_scripted_event_is_found_on_its_track_at_its_time(scenario):
    drives = list(demo.traffic(6, scenarios=[scenario]))

    for drive in drives:
        known = drive.events[0]
        event, track_id = known.event, known.track_id
        if track_id == "ego" and event in SEEN_FROM_THE_OTHER:
            event, track_id = SEEN_FROM_THE_OTHER[event], known.other_track_id
        found = scenes.track_hits(scenes.op("event", name=event), drive.log, track_id)

        assert found, drive.log.log_id
        assert found[0].start_s <= known.end_s + 1, drive.log.log_id
        assert found[0].end_s >= known.start_s - 1, drive.log.log_id


@mark.parametrize("scenario", ["ego_steady_driving", "steady_driving", "bus_on_bend"])
def test_a_quiet_drive_scores_nothing_dramatic(scenario):
    logs = [drive.log for drive in demo.traffic(20, scenarios=[scenario])]

    found = [score for scores in library_scores(*logs) for score in scores]

    assert [score for score in found if score.event in DRAMATIC] == []


@mark.parametrize("scenario", demo.BUS_DECOYS)
def test_the_demos_decoys_are_no_bus_cut_ins(scenario):
    logs = [drive.log for drive in demo.traffic(12, scenarios=[scenario])]

    assert [bus_cut_ins(scores) for scores in library_scores(*logs)] == [[]] * len(logs)


@mark.parametrize(("side", "turn"), [(1, "turn_left"), (-1, "turn_right")])
@mark.parametrize(
    ("radius_m", "angle_deg", "is_turn"), [(15, 90, True), (15, 25, False), (100, 90, False)]
)
def test_a_corner_is_a_turn_and_a_slight_or_wide_bend_is_none(
    side, turn, radius_m, angle_deg, is_turn
):
    t_s = clock(28)
    yaw_rad = side * np.clip((t_s - 4) * 8 / radius_m, 0, np.radians(angle_deg))
    x_m, y_m = np.cumsum(0.8 * np.cos(yaw_rad)), np.cumsum(0.8 * np.sin(yaw_rad))

    found = events_of(log(track("ego", "ego", t_s, x_m=x_m, y_m=y_m)), "ego")

    assert found & {"turn_left", "turn_right", "u_turn"} == ({turn} if is_turn else set())


def test_the_egos_speed_alone_tells_hard_braking_from_slowing():
    def stop_in(duration_s):
        speed_mps = np.interp(clock(20), [5, 5 + duration_s], [15, 0])
        return events_of(log(track("ego", "ego", clock(20), speed_mps=speed_mps)), "ego")

    assert stop_in(10) >= {"slowing", "coming_to_stop", "stopped"}
    assert stop_in(3) - stop_in(10) == {"hard_braking"}


@mark.parametrize("ends_at_m", [-8, 4])
def test_braking_for_a_cyclist_is_a_near_miss_only_if_they_enter_the_lane(ends_at_m):
    t_s = clock(10)
    ego = track("ego", "ego", t_s, x_m=-2.5 * np.maximum(6 - t_s, 0) ** 2, y_m=0, yaw_rad=0)
    y_m = np.maximum(5.5 * (6.1 - t_s), ends_at_m)

    found = events_of(log(ego, track("1", "cyclist", t_s, x_m=3.4, y_m=y_m)), "1")

    assert ("near_miss" in found) == (ends_at_m < 0)


def plain_scene(rng, story, form, with_yaw, with_traffic):
    """Return a log of the story on a straight or an arc, and when its lane change happens."""
    t_s, side, speed_mps = clock(18), rng.choice([-1, 1]), rng.uniform(7, 28)
    bend = rng.choice([-1, 1] if story == "bus_on_bend" else [-1, 0, 1])
    curvature_per_m = bend * rng.uniform(0.3, 1) * min(2 / speed_mps**2, 1 / 80)
    start_s, duration_s = rng.uniform(5, 8), rng.uniform(3, 6)
    profile = rng.choice(list(scenes.PROFILES))

    def moving(from_lane, to_lane):
        return side * lane_change(t_s, from_lane, to_lane, start_s, duration_s, profile)

    def vehicle(name, lane, ahead_m, sense=1):
        own_mps = sense * speed_mps + rng.uniform(-0.3, 0.5) * (name != "ego")
        return on_road(name, name, t_s, own_mps, ahead_m, lane, curvature_per_m)

    ahead_m = rng.uniform(15, 35)
    ego = vehicle("ego", moving(0, 1) if story == "ego_changes_lane_behind_bus" else 0, 0)
    if story == "oncoming_bus":
        tracks = [ego, vehicle("bus", side, 18 * speed_mps, -1)]
    else:
        lane = {
            "bus_cut_in": moving(1, 0),
            "car_cut_in_beside_bus": -side,
            "bus_cut_out": moving(0, 1),
            "bus_on_bend": rng.choice([-1, 0, 1]),
            "ego_changes_lane_behind_bus": side,
            "bus_changes_other_lanes": moving(2, 1),
        }[story]
        tracks = [ego, vehicle("bus", lane, ahead_m)]
    if story == "car_cut_in_beside_bus":
        tracks.append(vehicle("car", moving(1, 0), ahead_m + rng.uniform(-3, 3)))
    if with_traffic:
        tracks += [vehicle("van", -side, -15), vehicle("truck", 0, ahead_m + 30)]
    noise_m = rng.uniform(0.05, 0.3)
    if form == "relative":
        ego, *others = scenes.from_ego(*tracks)
        ego = ego.having(
            speed_mps=ego["speed_mps"] + rng.normal(0, noise_m, len(t_s)),
            yaw_rate_radps=ego["yaw_rate_radps"] + rng.normal(0, noise_m / 30, len(t_s)),
        )
        tracks = [ego, *others]
    tracks = [scenes.noisy(each, rng, noise_m) for each in tracks]
    tracks = tracks if with_yaw else [each.without("yaw_rad") for each in tracks]
    return log(*tracks), (start_s, start_s + duration_s)


def plain_scenes(story, form, repeats):
    settings = product(range(repeats), [False, True], [False, True])
    made = [
        plain_scene(np.random.default_rng(seed), story, form, with_yaw, with_traffic)
        for seed, (_, with_yaw, with_traffic) in enumerate(settings)
    ]
    return zip(*made, strict=True)


@mark.parametrize("form", ["world", "relative"])
def test_every_bus_cut_in_scores_with_its_track_and_seconds(form):
    logs, windows = plain_scenes("bus_cut_in", form, 40)

    for seed, (scores, window) in enumerate(zip(library_scores(*logs), windows, strict=True)):
        found = [(score.track_id, score.start_s, score.end_s) for score in bus_cut_ins(scores)]
        assert found == [("bus", approx(window[0], abs=2), approx(window[1], abs=2))], seed


@mark.parametrize("form", ["world", "relative"])
@mark.parametrize("story", demo.BUS_DECOYS)
def test_no_decoy_scores_as_a_bus_cut_in(story, form):
    logs, _ = plain_scenes(story, form, 12)

    assert [seed for seed, scores in enumerate(library_scores(*logs)) if bus_cut_ins(scores)] == []


def real_logs(path):
    sources = discover([path]).sources
    return {item.log_id: item for each in sources for item in each.read() if isinstance(item, Log)}


def test_a_real_bus_cut_in_is_found(shared_data):
    (scene,) = real_logs(shared_data / "av2/sensor/adcf7d18-0510-35b0-a2fa-b4cea13a6d76").values()

    (found,) = bus_cut_ins(library_scores(scene)[0])

    assert (found.start_s, found.end_s) == approx((8, 13), abs=1.5)


def test_real_egos_turn_where_they_do_and_a_jump_is_no_hard_braking(shared_data):
    logs = real_logs(shared_data / "nuscenes/tracks.parquet")

    def scenes_with(event):
        return {log_id for log_id, found in events.items() if event in found}

    events = {log_id: events_of(scene, "ego") for log_id, scene in logs.items()}

    assert scenes_with("turn_left") >= {"scene-0061", "scene-1094"}
    assert "scene-0916" in scenes_with("turn_right")
    assert not events["scene-1094"] & {"hard_braking"}
    assert not events["scene-0655"] & {"hard_braking"}


def test_a_real_egos_turn_is_no_lane_change_ahead_of_the_bus_behind_it(shared_data):
    (scores,) = library_scores(real_logs(shared_data / "nuscenes/tracks.parquet")["scene-0916"])

    assert not {score.event for score in scores} & {"being_cut_off", "being_left_behind"}
