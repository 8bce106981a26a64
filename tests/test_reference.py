"""The pages on the rule language: every call in them runs, and finds what it says."""

import re
from pathlib import Path

import psycopg
import pytest
from pytest import approx

import strive_sql
from scenes import START_NS
from strive_sql.ingest.categories import classify, subclassify
from strive_sql.reference.examples import examples
from strive_sql.reference.page import page
from strive_udf import rules, taxonomy
from strive_udf.language import OPERATORS
from town import SCENES

DOCS = Path(__file__).resolve().parents[1] / "docs"
EXAMPLES = examples()

# For each operator's example: the scene, and its referred tracks. Related ones follow a slash.
FINDS = {
    "objects": {"traffic": "truck bus_alongside"},
    "closest": {"traffic": "oncoming", "merges": "cuts_off_ego"},
    "gate": {"speeds": "racer"},
    "attribute": {"speeds": "racer parked"},
    "metadata": {"speeds": "walker early_walker", "junction": "", "pedestrians": ""},
    "change": {"speeds": "ego stopper"},
    "level": {"speeds": "racer"},
    "all_of": {"speeds": "fast_truck"},
    "any_of": {"speeds": "racer fast_truck slow_truck"},
    "none_of": {"junction": "ped_on_corner ped_on_pavement", "junction_without_map": ""},
    "first_known": {
        "junction": "ped_on_crossing ped_in_ego_lane",
        "junction_without_map": "ped_on_crossing ped_in_ego_lane",
    },
    "above": {"speeds": "ego stopper"},
    "unless": {"speeds": "coaster stopper restarter hesitater"},
    "ever": {"speeds": "restarter"},
    "while_ego": {"speeds": "walker"},
    "lasting": {"speeds": "stopper parked"},
    "rule": {"merges": "cuts_off_ego"},
    "during": {"speeds": "ego hesitater"},
    "event": {"merges": "cuts_off_truck / truck"},
    "containing": {"speeds": "ego stopper"},
    "overall_change": {"speeds": "stopper"},
    "then": {"speeds": "restarter"},
    "windowed": {"speeds": "racer"},
    "rescaled": {"speeds": "racer"},
    "relation": {"braking": "ego / broken_down parked", "merges": ""},
    "between": {"pedestrians": "between_cars / car_1 car_2"},
    "swap": {"traffic": "first / ego"},
    "stationary": {"speeds": "parked"},
    "moving": {"speeds": "racer"},
    "accelerating": {"speeds": "restarter"},
    "braking": {"speeds": "ego stopper"},
    "lateral_acceleration": {"turns": "tight_right"},
    "turning": {"turns": "tight_left brakes_before_left"},
    "changing_lanes": {"merges": "pulls_over"},
    "on_road": {"junction": "ped_on_crossing ped_in_ego_lane"},
    "on_lane_type": {"junction": "car_at_sign"},
    "on_intersection": {"junction": "car_on_intersection"},
    "near_intersection": {"junction": "ped_on_crossing ped_on_corner"},
    "in_drivable_area": {"junction": "ped_on_crossing ped_in_ego_lane ped_in_parking"},
    "at_crossing": {"junction": "ped_on_crossing"},
    "at_stop_sign": {"junction": "car_at_sign / sign"},
    "wrong_way": {"junction": "cyclist_against"},
    "jaywalking": {"junction": "ped_in_ego_lane"},
    "without": {"braking": "leader"},
    "while": {"turns": "brakes_in_right"},
    "near": {"pedestrians": "between_cars beside_cars / car_1 car_2"},
    "in_direction": {"traffic": "ego / bus_alongside"},
    "facing": {"pedestrians": "approaches watches / ego"},
    "heading_toward": {"pedestrians": "approaches / ego"},
    "relative_heading": {"traffic": "oncoming / ego"},
    "crossed_by": {"pedestrians": "ego / crosses_near"},
    "following": {"traffic": "second / truck"},
    "same_lane": {"traffic": "behind first second / ego"},
    "side_of_road": {"traffic": "oncoming / ego"},
    "nth_in_lane": {"traffic": "second / ego"},
    "time_to_collision": {"braking": "ego / broken_down", "traffic": ""},
    "headway": {"traffic": "ego / first"},
    "post_encroachment": {"cyclists": "ego / just_before"},
}


def sql_blocks(name):
    return re.findall(r"```sql\n(.*?)```", (DOCS / name).read_text("utf-8"), re.DOTALL)


def guide_block(words):
    [block] = [block for block in sql_blocks("rules.md") if words in block]
    return block


def refav_rows(heading):
    """Return the code spans of the first two cells, for each row of the section's table."""
    section = (DOCS / "refav.md").read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = (line.split("|")[1:3] for line in section.splitlines() if line.startswith("| `"))
    return [[re.findall("`(.*?)`", cell) for cell in row] for row in rows]


@pytest.fixture(scope="module")
def connection(module_database_url, as_reader):
    with strive_sql.connect(module_database_url) as client:
        assert not client.load(SCENES).errors
    with psycopg.connect(
        as_reader(module_database_url), autocommit=True, row_factory=psycopg.rows.namedtuple_row
    ) as connection:
        yield connection


def tracks(rows, log_id):
    """Return the referred and the related tracks of one log."""
    return [
        {row.track_id for row in rows if (row.log_id, row.role) == (log_id, role)}
        for role in ("referred", "related")
    ]


def named(text):
    referred, _, related = text.partition("/")
    return [set(referred.split()), set(related.split())]


def test_the_committed_page_is_the_generated_one():
    assert (DOCS / "reference.md").read_text("utf-8") == page(), "Run `make docs`."


def test_every_operator_is_on_the_page_with_an_example_that_uses_it():
    assert EXAMPLES.keys() == FINDS.keys() == OPERATORS.keys()
    assert set(re.findall("^### (.*)", page(), re.MULTILINE)) >= OPERATORS.keys()
    assert [name for name, each in EXAMPLES.items() if f"strive.{name}(" not in each.rule] == []


def test_the_page_tells_operators_that_need_a_map_from_those_that_do_not():
    notes = {
        section.split()[0]: re.findall(r"\*\*(.*?)\*\*", " ".join(section.split()))
        for section in page().split("\n### ")
    }

    assert notes["jaywalking"] == notes["side_of_road"] == ["Needs a map."]
    assert notes["following"] == notes["changing_lanes"] == ["A map is optional."]
    assert notes["near"] == notes["gate"] == []


@pytest.mark.parametrize("name", FINDS)
def test_an_example_finds_the_tracks_that_its_sentence_describes(connection, name):
    rows = connection.execute(EXAMPLES[name].statement).fetchall()

    assert {log_id: tracks(rows, log_id) for log_id in FINDS[name]} == {
        log_id: named(text) for log_id, text in FINDS[name].items()
    }


def test_the_refav_page_lists_its_32_functions():
    assert len({theirs[0].partition("(")[0] for theirs, _ in refav_rows("Functions")}) == 32


@pytest.mark.parametrize("call", [call for _, ours in refav_rows("Functions") for call in ours])
def test_a_call_in_the_refav_table_runs(connection, call):
    sql = re.sub(r"\bT\b", "strive.objects('vehicle')", call)
    sql = re.sub(r"\bR\b", "strive.objects('any')", sql)

    connection.execute(f"SELECT * FROM {sql if 'strive_mine' in sql else f'strive_mine({sql})'}")


def test_each_refav_category_is_loaded_under_the_name_in_the_table():
    for theirs, [ours] in refav_rows("Categories"):
        assert ours in taxonomy.NAMES
        for category in set(theirs) - {"ANY", "VEHICLE", "EGO_VEHICLE"}:
            assert (subclassify(category) or classify(category)) == ours, category


@pytest.mark.parametrize("block", sql_blocks("rules.md") + sql_blocks("refav.md"))
def test_a_statement_in_the_guides_finds_something(connection, block):
    assert connection.execute(block).fetchall()


def test_the_guide_finds_the_ego_braking_after_a_pedestrian_crosses_and_not_before(connection):
    rows = connection.execute(guide_block("strive.then(")).fetchall()

    assert tracks(rows, "crosses_first") == named("ego / crosser")
    assert tracks(rows, "brakes_first") == named("")


def test_a_change_is_mined_for_the_time_in_which_it_happens(connection):
    rows = connection.execute(EXAMPLES["change"].statement).fetchall()

    [row] = [row for row in rows if (row.log_id, row.track_id) == ("speeds", "ego")]
    assert [row.start_ns - START_NS, row.end_ns - START_NS] == approx([5e9, 7e9], abs=0.5e9)


def test_the_guide_states_the_limits_that_rules_are_held_to():
    guide = " ".join((DOCS / "rules.md").read_text("utf-8").split())

    assert f"{rules.MAX_NODES} operators, nested {rules.MAX_DEPTH} deep" in guide
    assert f"{rules.MAX_FULL_NODES:,} operators, nested {rules.MAX_FULL_DEPTH} deep" in guide
