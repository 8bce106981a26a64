"""strive_similar, from the files to the rows."""

import json

import numpy as np
import psycopg
import pytest
from pytest import approx

import strive_sql
from strive_loaders.log import Log
from strive_sql.demo import items, traffic
from strive_sql.ingest import blocks
from strive_udf import similarity
from tables import column, rows, run, sidestep, write_csv

CLIP_IDS = "SELECT clip_id FROM strive.clips JOIN strive.logs USING (log_key) WHERE log_id = %s"
MANOEUVRES = "ego_turn_left", "ego_turn_right", "ego_reversing", "ego_coming_to_stop"


def ego_log(log_id, t_s, **fields):
    t_ns = np.rint(np.asarray(t_s) * 1e9).astype(np.int64)
    columns = {name: np.zeros(len(t_ns)) + values for name, values in fields.items()}
    return Log(log_id, "test", ("ego",), ("ego",), np.array([0, len(t_ns)]), t_ns, columns)


def seconds(duration_s, rate_hz=10):
    return np.arange(duration_s * rate_hz + 1) / rate_hz


def arc(log_id, yaw_rate_radps, start_rad=0.0, rate_hz=10):
    """Positions alone, of 8 s at 5 m/s."""
    t_s = seconds(8, rate_hz)
    angle_rad, radius_m = start_rad + yaw_rate_radps * t_s, 5 / yaw_rate_radps
    return ego_log(log_id, t_s, x_m=radius_m * np.sin(angle_rad), y_m=-radius_m * np.cos(angle_rad))


def signals(log):
    """Each clip's lateral displacement in m and speed in m/s, read back from its profile."""
    profiles = blocks.pack(log).motion_profiles.items()
    warped = {number: np.frombuffer(data, "<f4").reshape(2, -1) for number, data in profiles}
    return {number: np.sign(v) * np.expm1(abs(v)) * [[4], [1]] for number, v in warped.items()}


def clip_of(client, log_id):
    return min(column(client, CLIP_IDS, log_id))


@pytest.mark.parametrize("side", [1, -1])
def test_a_turn_has_one_profile_from_positions_or_from_speed_and_yaw_rate(side):
    t_s = np.linspace(0, 8, similarity.POINTS)
    rates = ego_log("rates", seconds(8), speed_mps=5, yaw_rate_radps=side * 0.2)
    for log, error_m in (rates, 0.1), (arc("a", side * 0.2), 2), (arc("b", side * 0.2, 2.9, 50), 2):
        [(lateral_m, speed_mps)] = signals(log).values()
        assert lateral_m == approx(side * 25 * (1 - np.cos(0.2 * t_s)), abs=error_m)
        assert speed_mps == approx(5, abs=0.05)


def test_reversing_has_a_negative_speed():
    [(_, speed_mps)] = signals(
        ego_log("back", seconds(5), x_m=-2 * seconds(5), y_m=0, yaw_rad=0)
    ).values()

    assert speed_mps == approx(-2, abs=0.01)


def test_with_speed_alone_the_lateral_channel_is_unknown_unless_the_ego_stands():
    assert np.isnan(signals(ego_log("moving", seconds(5), speed_mps=9))[0][0]).all()
    assert (signals(ego_log("parked", seconds(5), speed_mps=0))[0] == 0).all()


@pytest.mark.parametrize("blank", [np.nan, 3.4e38])
def test_short_gaps_are_bridged_and_long_ones_leave_no_profile(blank):
    t_s = seconds(20)

    def blanked(from_s, to_s):
        speed_mps = np.where((from_s < t_s) & (t_s < to_s), blank, t_s)
        return signals(ego_log("gap", t_s, speed_mps=speed_mps, yaw_rate_radps=0))

    assert blanked(8, 12)[0][1] == approx(np.linspace(0, 20, similarity.POINTS), abs=1e-3)
    assert blanked(8, 14) == blanked(-1, 6) == blanked(14, 21) == blanked(-1, 21) == {}
    assert signals(ego_log("instant", [0], speed_mps=5)) == {}


def test_each_clip_of_a_long_log_starts_from_its_own_pose():
    t_s = np.concatenate([seconds(60), 90 + seconds(30)])
    yaw_rate_radps = np.where((t_s > 10) & (t_s < 20), 0.15, 0)

    clips = signals(ego_log("long", t_s, speed_mps=5, yaw_rate_radps=yaw_rate_radps))

    assert [*clips] == [0, 1, 3]
    assert clips[0][0, -1] > 70
    assert [*clips[1][0], *clips[3][0]] == approx([0] * 2 * similarity.POINTS, abs=0.05)


@pytest.fixture(scope="module")
def client(module_database_url, as_reader, tmp_path_factory):
    """The reader's client, on synthetic manoeuvres and a few logs of other kinds."""
    no_ego = write_csv(tmp_path_factory.mktemp("logs") / "tracks.csv", sidestep("no-ego"))
    with strive_sql.connect(module_database_url) as owner:
        owner.load(items(traffic(32, scenarios=MANOEUVRES)), "demo")
        owner.ingest(no_ego, "own")
        own = [
            arc("left", 0.2),
            arc("right", -0.2),
            ego_log("slow-left", seconds(12), speed_mps=4, yaw_rate_radps=0.13),
            ego_log("speed-only", seconds(8), speed_mps=5),
            ego_log("long", seconds(90), speed_mps=30, yaw_rate_radps=0),
        ]
        owner.load(own, "own")
    with strive_sql.connect(as_reader(module_database_url)) as reader:
        reader.connection.execute("SET default_transaction_read_only = on")
        yield reader


@pytest.mark.parametrize("scenario", MANOEUVRES)
def test_a_manoeuvre_brings_others_of_its_kind(client, scenario):
    kind = "SELECT log_id FROM strive.logs WHERE metadata ->> 'scenario' = %s ORDER BY 1"
    first, *others = column(client, kind, scenario)

    found = client.similar(clip_of(client, first), k=3, collection="demo")

    assert [clip.rank for clip in found] == [1, 2, 3]
    assert {clip.log_id for clip in found} <= set(others)


def test_the_rows_are_every_other_clip_with_an_ego_in_order_of_distance(client):
    stored = rows(client, "SELECT clip_id, collection, profile FROM strive.motion_profiles")
    ids, collections, data = map(list, zip(*stored, strict=True))
    profiles = np.frombuffer(bytearray(b"".join(data)), "<f4").reshape(len(ids), 2, -1)
    scales = similarity.scales_of(profiles[np.array(collections) == "own"])
    query = clip_of(client, "left")
    distances = similarity.distances(profiles[ids.index(query)], profiles, scales)

    found = client.similar(query, k=10_000)

    expected = sorted(zip(distances, ids, strict=True))[1:]
    assert len(found) == 32 + 6
    assert [clip.clip_id for clip in found] == [clip_id for _, clip_id in expected]
    assert [clip.score for clip in found] == approx([1 / (1 + d) for d, _ in expected])
    assert client.similar(query) == found[:20]


def test_filters_apply_before_ranking_and_change_no_score(client):
    query = clip_of(client, "left")
    scores = {clip.clip_id: clip.score for clip in client.similar(query, k=100)}

    [best] = client.similar(query, k=1, collection="own")
    listed = client.similar(query, log_ids=["right", "left", "no-ego", "absent", "right"])

    assert (best.log_id, best.start_s, best.end_s) == ("slow-left", 0, 12)
    assert [clip.log_id for clip in listed] == ["right"]
    assert all(clip.score == scores[clip.clip_id] for clip in [best, *listed])
    assert client.similar(query, collection="demo", log_ids=["right"]) == []
    assert client.similar(query, log_ids=[]) == client.similar(query, k=0) == []


def test_a_long_log_brings_its_other_clips(client):
    found = client.similar(clip_of(client, "long"), k=2)

    assert [(c.log_id, c.start_s, c.score) for c in found] == [("long", 30, 1), ("long", 60, 1)]


def test_a_clip_with_speed_alone_is_compared_by_speed_with_a_warning(client, caplog):
    found = client.similar(clip_of(client, "speed-only"), k=2, collection="own")

    assert {clip.log_id for clip in found} == {"left", "right"}
    assert "only speed is compared" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"clip_id": 7}, "There is no clip 7"),
        ({"k": -1}, "Give 0 or more"),
        ({"k": 10_001}, "the limit is 10000"),
        ({"collection": "nope"}, "Use one of: demo, own"),
        ({"by": "appearance"}, "needs video embeddings"),
        ({"by": "colour"}, "cannot be compared by 'colour'"),
        ({"by": None}, "Compare by 'motion'"),
    ],
)
def test_bad_arguments_are_explained(client, arguments, message):
    with pytest.raises(strive_sql.DatabaseError, match=message):
        client.similar(**{"clip_id": clip_of(client, "left")} | arguments)


def test_a_clip_with_no_ego_is_explained(client):
    with pytest.raises(strive_sql.DatabaseError, match="log 'no-ego', has no motion to compare"):
        client.similar(clip_of(client, "no-ego"))


def test_sql_takes_named_arguments_and_nulls(client):
    named = "SELECT rank FROM strive_similar(clip_id => %s, k => NULL, by => 'motion')"

    assert column(client, named, clip_of(client, "left")) == [*range(1, 21)]
    assert column(client, named, None) == []


def test_a_search_can_supply_the_clip(client):
    scenarios = column(
        client,
        "SELECT l.metadata ->> 'scenario' FROM strive_search('ego turns left', 1, 'demo') hit, "
        "strive_similar(hit.clip_id, k => 2) s JOIN strive.logs l USING (log_id)",
    )

    assert scenarios == ["ego_turn_left"] * 2


def test_the_command_prints_a_table_or_json(client, module_database_url):
    query = clip_of(client, "left")
    arguments = "similar", str(query), "-k", "2", "--collection", "own"

    printed = json.loads(run(module_database_url, *arguments, "--json").stdout)

    assert printed == [vars(clip) for clip in client.similar(query, 2, collection="own")]
    assert "slow-left" in run(module_database_url, *arguments).stdout


def test_many_batches_are_all_read_and_a_timeout_stops_them(database_url):
    with strive_sql.connect(database_url) as owner:
        owner.load([arc("left", 0.2), arc("right", -0.2)])
        query, last = clip_of(owner, "left"), clip_of(owner, "right") + 9000
        owner.connection.execute(
            f"""
            SET session_replication_role = replica;  -- These clips have no terms to count.
            INSERT INTO strive.clips
            SELECT clip_id + n, log_key, 0, 1, NULL, '', '', 0
            FROM strive.clips, generate_series(1, 9000) n WHERE clip_id > {query};
            INSERT INTO strive.motion_profiles
            SELECT c.clip_id, c.clip_id, collection, profile
            FROM strive.clips c JOIN strive.motion_profiles p
                ON (p.clip_id = {query}) = (c.clip_id = {last})
            WHERE c.end_s = 1
            """
        )
        for scope in {}, {"collection": "default"}, {"log_ids": ["right"]}:
            found = [clip.clip_id for clip in owner.similar(query, k=10_000, **scope)]
            assert found == [last, *range(last - 9000, last)]

        owner.connection.execute("SET statement_timeout = 5")
        with pytest.raises(psycopg.errors.QueryCanceled):
            rows(owner, "SELECT * FROM strive_similar(%s, 10000)", query)


def test_replacing_a_log_replaces_its_profile(database_url):
    with strive_sql.connect(database_url) as owner:
        owner.load([arc("query", 0.2), arc("other", -0.2)])
        owner.load([arc("other", 0.2)], replace=True)

        assert [clip.score for clip in owner.similar(clip_of(owner, "query"))] == [1]


def test_real_turns_bring_turns_to_the_same_side(database_url, shared_data):
    turned = (
        "SELECT (array_agg(heading_rad ORDER BY elapsed_s DESC))[1] "
        "- (array_agg(heading_rad ORDER BY elapsed_s))[1] "
        "FROM strive.samples WHERE log_id = %s AND track_id = 'ego'"
    )
    with strive_sql.connect(database_url) as owner:
        owner.ingest([shared_data / name for name in ("nuscenes", "av2/sensor", "av2/forecasting")])
        for log_id, side in ("scene-0061", 1), ("scene-1094", 1), ("scene-0916", -1):
            [best] = owner.similar(clip_of(owner, log_id), k=1)

            assert side * column(owner, turned, best.log_id)[0] > 0.7
