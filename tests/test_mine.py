"""strive_mine, through SQL, on synthetic scenes."""

from dataclasses import replace

import numpy as np
import psycopg
import pytest
from pytest import approx

import strive_sql
import town
from scenes import START_NS, clock, lane_change, log, on_road, track
from tables import column, rows

CAR, EGO, BUS = (f"strive.objects('{name}')" for name in ("car", "ego", "bus"))
MOVES_FROM_S = (20, 26.5, 27.9, 28.1, 29.5, 30, 33)  # The two clips meet at 30 s.


def long_drive(start_s):
    """A bus cuts in over 4 s, and the ego starts to brake 5 s after it began."""
    t_s = clock(60)
    slowed_m = np.cumsum(3 * np.clip(t_s - start_s - 5, 0, 2)) / 10
    ego = on_road("ego", "ego", t_s, 12)
    bus = on_road("bus", "bus", t_s, 12, 25, lane_change(t_s, 1, 0, start_s, 4))
    return log(ego.having(x_m=ego["x_m"] - slowed_m), bus, log_id=str(start_s))


def jittery():
    t_s = clock(10)
    lapses = np.isin(np.arange(len(t_s)), (25, 33, 34))
    speed_mps = np.where((t_s >= 2) & (t_s <= 5) & ~lapses | (t_s >= 8), 6, 4)
    steady = track("blinks", "bus", t_s, speed_mps=6)
    return log(
        track("wavers", "car", t_s, speed_mps=speed_mps), steady.rows((t_s <= 4) | (t_s >= 4.45))
    )


@pytest.fixture(scope="module")
def client(module_database_url):
    collections = {
        "town": town.SCENES,
        "no maps": [replace(scene, map=None) for scene in town.SCENES],
        "long": list(map(long_drive, MOVES_FROM_S)),
        "jitter": [jittery()],
    }
    with strive_sql.connect(module_database_url) as client:
        for name, logs in collections.items():
            assert not client.load(logs, name).errors
        yield client


@pytest.fixture
def warnings(client):
    messages = []

    def note(notice):
        messages.append(notice.message_primary)

    client.connection.add_notice_handler(note)
    yield messages
    client.connection.remove_notice_handler(note)


def mined(client, rule_sql, collection, log_id="scene", merge_s=0.5):
    """Return (role, track, start_s, end_s), in order."""
    return rows(
        client,
        f"SELECT role, track_id, (start_ns - {START_NS})::float8 / 1e9, "
        f"(end_ns - {START_NS})::float8 / 1e9 "
        f"FROM strive_mine({rule_sql}, %s, ARRAY[%s], %s) ORDER BY 1, 2, 3",
        collection,
        log_id,
        merge_s,
    )


def around(time_s):
    return approx(time_s, abs=0.55)


@pytest.mark.parametrize("start_s", MOVES_FROM_S)
def test_an_event_that_straddles_two_clips_is_found_once_and_whole(client, start_s):
    log_id, cut_in = str(start_s), f"strive.event('cut_in', {BUS})"
    [(_, _, first_s, last_s)] = mined(client, cut_in, "long", "20")

    found = mined(client, cut_in, "long", log_id, merge_s=0)

    clips = "SELECT count(*) FROM strive.clips JOIN strive.logs USING (log_key) WHERE log_id = %s"
    assert column(client, clips, log_id) == [2]
    assert (first_s, last_s) == (around(20), around(24))
    assert found == [
        ("referred", "bus", approx(first_s + start_s - 20), approx(last_s + start_s - 20))
    ]
    for asked in "'bus cuts into ego lane'", cut_in:
        assert mined(client, asked, "long", log_id) == found
    [hit] = client.match(cut_in, collection="long", log_ids=[log_id])
    assert (hit.start_s, hit.end_s) == approx(found[0][2:])


@pytest.mark.parametrize("start_s", MOVES_FROM_S)
def test_a_sequence_and_a_relation_carry_on_across_the_cut(client, start_s):
    cut_off = f"strive.swap(strive.event('cut_in', {BUS}, target => {EGO}))"
    rule_sql = f"strive.then({cut_off}, strive.braking({EGO}), within_s => 3)"

    assert mined(client, rule_sql, "long", str(start_s), merge_s=0) == [
        ("referred", "ego", around(start_s), around(start_s + 7)),
        ("related", "bus", around(start_s), around(start_s + 4)),
    ]


def test_the_subject_is_referred_and_the_other_related_until_they_are_swapped(client):
    following = f"strive.following({EGO}, {CAR})"

    assert mined(client, following, "town", "traffic") == [
        ("referred", "ego", 0, 10),
        ("related", "first", 0, 10),
    ]
    assert mined(client, f"strive.swap({following})", "town", "traffic") == [
        ("referred", "first", 0, 10),
        ("related", "ego", 0, 10),
    ]


def test_a_track_may_have_both_roles(client):
    vehicle = "strive.objects('vehicle')"

    found = mined(client, f"strive.following({vehicle}, {vehicle}, 34)", "town", "traffic")

    assert [role for role, track_id, *_ in found if track_id == "ego"] == ["referred", "related"]


def test_a_track_is_related_only_while_the_whole_rule_holds(client):
    rule_sql = f"strive.braking(strive.swap(strive.following({CAR}, {CAR})))"

    referred, related = mined(client, rule_sql, "town", "braking")

    assert referred == ("referred", "leader", around(3), around(5))
    assert related == ("related", "follower", *referred[2:])


def test_tracks_under_a_negation_are_not_related(client):
    rule_sql = f"strive.without(strive.braking({CAR}), strive.following({CAR}, {CAR}))"

    assert [row[:2] for row in mined(client, rule_sql, "town", "braking")] == [
        ("referred", "leader")
    ]


def test_jitter_and_lost_frames_split_no_event_but_two_events_stay_two(client):
    fast = "strive.gate('speed_mps', '>', 5)"

    def spans(merge_s):
        return [row[1:] for row in mined(client, fast, "jitter", merge_s=merge_s)]

    assert spans(0.5) == [("blinks", 0, 10), ("wavers", 2, 5), ("wavers", 8, 10)]
    assert spans(3) == [("blinks", 0, 10), ("wavers", 2, 10)]
    assert spans(0) == [
        *(("blinks", 0, 4), ("blinks", 4.5, 10)),
        *(("wavers", 2, 2.4), ("wavers", 2.6, 3.2), ("wavers", 3.5, 5), ("wavers", 8, 10)),
    ]
    assert len(client.mine_rule(fast, "jitter")) == 3


def test_an_intervals_score_is_its_best_capped_at_one(client):
    def scores(one):
        rule_sql = f"strive.all_of({CAR}, strive.level('speed_mps', 0, {one}))"
        return [row.score for row in client.mine_rule(rule_sql, "jitter")]

    assert (scores(8), scores(2)) == ([0.75], [1])


@pytest.mark.parametrize(
    "query",
    [
        "strive.gate('speed_mps', '>', 99)",
        "strive.objects('tram')",
        f"strive.near({EGO}, strive.objects('tram'))",
        f"strive.swap(strive.near(strive.objects('tram'), {EGO}))",
        f"strive.then(strive.turning({BUS}), strive.braking())",
        "'bus makes a u-turn'",
        f"{EGO}, log_ids => '{{}}'",
    ],
)
def test_no_match_gives_no_rows(client, query):
    assert rows(client, f"SELECT * FROM strive_mine({query})") == []


@pytest.mark.parametrize(
    "rule_sql",
    [
        "strive.jaywalking()",
        "strive.at_stop_sign()",
        "strive.on_intersection()",
        "strive.closest(strive.on_road())",
        "strive.rule(subject => strive.on_road())",
        "strive.rule(gates => ARRAY[strive.at_crossing()], binding => 'clip')",
        "strive.lasting(strive.on_lane_type(lane_type => 'bus'), 1)",
        f"strive.near({CAR}, strive.at_crossing())",
        f"strive.side_of_road({EGO}, strive.objects('cyclist'), 'opposite')",
    ],
)
def test_a_log_with_no_map_is_named_and_matches_neither_a_rule_nor_its_negation(
    client, warnings, rule_sql
):
    logs = ["junction", "junction_without_map"]
    matches = client.mine_rule(rule_sql, "town", logs)
    # With its map, this is the same scene.
    matching = {row.track_id for row in matches if row.role == "referred"}

    others = client.mine_rule(f"strive.none_of({rule_sql})", "town", logs)

    assert {row.log_id for row in matches} == {"junction"}
    assert not matching & {row.track_id for row in others if row.log_id != "junction"}
    assert len(warnings) == 2
    assert all("these logs have none: junction_without_map." in each for each in warnings)


def test_every_unchecked_log_is_listed_and_the_warning_counts_them(client, warnings):
    listed = "SELECT log_id FROM strive.unchecked_logs(strive.{}(), %s)"

    assert client.mine_rule("strive.none_of(strive.on_road())", "no maps") == []

    assert f" and {len(town.SCENES) - 5} more." in warnings[0]
    assert set(column(client, listed.format("on_road"), "town")) == {
        scene.log_id for scene in town.SCENES if scene.map is None
    }
    assert column(client, listed.format("braking"), "town") == []


@pytest.mark.parametrize(
    ("rule_sql", "log_id", "expected"),
    [
        (f"strive.following({EGO}, strive.objects('vehicle'))", "traffic", {"ego", "first"}),
        (
            f"strive.same_lane({EGO}, strive.objects('vehicle'))",
            "traffic",
            {"ego", "behind", "first", "second", "truck"},
        ),
        (f"strive.nth_in_lane({EGO}, {CAR}, 2)", "traffic", {"ego", "second"}),
        ("strive.changing_lanes(direction => 'right')", "merges", {"pulls_over"}),
        (
            "strive.changing_lanes(direction => 'left')",
            "merges",
            {"cuts_off_ego", "cuts_off_truck"},
        ),
    ],
)
def test_lane_rules_fall_back_on_geometry(client, warnings, rule_sql, log_id, expected):
    by_map = mined(client, rule_sql, "town", log_id)

    by_geometry = mined(client, rule_sql, "no maps", log_id)

    assert {row[1] for row in by_map} == expected
    assert by_geometry == [(*row[:2], around(row[2]), around(row[3])) for row in by_map]
    assert warnings == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            f"strive.then({CAR}, strive.near({CAR}, strive.objects('bus', 'lorry')))",
            "rule.second.others.classes[2]: unknown class 'lorry'",
        ),
        (
            f"strive.any_of({CAR}, strive.near({CAR}, {BUS}, within_m => -1))",
            "rule.signals[2].within_m: expected a number from 0",
        ),
        (
            """'{"op": "unless", "signal": {"op": "braking", "min_mps2": "hard"}}'::jsonb""",
            "rule.signal.min_mps2: expected a number",
        ),
        ("""'{"op": "ever", "signal": 3}'::jsonb""", "rule.signal: expected an operator"),
        (f"strive.near({CAR}, NULL)", "rule.others: a value is needed"),
        ("strive.unless(strive.gate('pet_s', '<', 1))", "rule.signal.field: pet_s describes a"),
        (f"strive.swap({CAR})", "rule.signal: it relates no tracks"),
        ("strive.unless(" * 16 + CAR + ")" * 16, f"rule{'.signal' * 16}: a rule may have 500"),
        (f"{CAR}, merge_s => -1", "merge_s is -1.0. Give 0 to 3600"),
    ],
)
def test_a_bad_rule_is_refused_with_its_path_even_with_no_log_to_run_on(client, arguments, message):
    with pytest.raises(psycopg.DataError) as error:
        rows(client, f"SELECT * FROM strive_mine({arguments}, log_ids => '{{}}')")

    assert message in error.value.diag.message_primary
