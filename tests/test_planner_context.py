"""Words that only a collection knows, captions as weak labels, and rules in plain words."""

import subprocess
import sys

import pytest

from fix_planner import short
from strive_sql import library
from strive_sql.planner import Context, Planner, is_qualified, links
from strive_sql.planner.context import Value
from strive_sql.planner.states import objects
from strive_sql.planner.wording import describe
from strive_udf.calls import call

CONTEXT = Context(
    events=(("door_zone", "The door of a parked car opens into the path of a cyclist."),),
    metadata=(
        Value("light", "night", True),
        Value("weather", "fog", True),
        Value("weather", "heavy rain", True),
        Value("surface", "gravel", False),
        Value("vehicle", "bus", True),
    ),
    attributes=(Value("colour", "Red", True),),
)
CUT_IN = "event(cut_in, <bus>)"


@pytest.fixture(scope="module")
def read(planner, encode):
    def read(query):
        plan = planner.plan(query, encode([query])[0], CONTEXT)
        return short(plan.rule), " ".join(each.word for each in plan.leftover)

    return read


@pytest.mark.parametrize(
    ("query", "expected", "words"),
    [
        ("bus cuts in", CUT_IN, ""),
        ("bus cuts in at night", f"all_of({CUT_IN}, metadata(light, night))", ""),
        ("bus cuts in in foggy weather", f"all_of({CUT_IN}, metadata(weather, fog))", ""),
        ("bus cuts in during heavy rain", f"all_of({CUT_IN}, metadata(weather, heavy rain))", ""),
        ("bus cuts in at night in snow", f"all_of({CUT_IN}, metadata(light, night))", "snow"),
        (
            "bus cuts in, not at night",
            f"without({CUT_IN}, all_of(<bus>, metadata(light, night)))",
            "",
        ),
        (
            "bus cuts in on gravel",
            f"all_of({CUT_IN}, unless(none_of(metadata(surface, gravel))))",
            "gravel",
        ),
        ("bus cuts in, not on gravel", CUT_IN, "not gravel"),
        ("at night", "all_of(event(present, <any>), metadata(light, night))", ""),
        ("giraffe at night", "None", "giraffe night"),
        ("van near a red bus", "near(<van>, all_of(<bus>, attribute(colour, Red)))", ""),
        ("van that is red", "all_of(<van>, attribute(colour, Red))", ""),
        ("green van", "event(present, <van>)", "green"),
        ("van stops at a red light", "event(coming_to_stop, <van>)", "red light"),
    ],
)
def test_metadata_and_attributes_become_part_of_the_rule(read, query, expected, words):
    assert read(query) == (expected, words)


@pytest.mark.parametrize(
    ("query", "expected", "words"),
    [
        ("door zones", "event(door_zone, <any>)", ""),
        ("van door_zone at a crosswalk", "event(door_zone, at_crossing(<van>))", ""),
        (CONTEXT.events[0][1], "event(door_zone, <any>)", ""),
        ("door opens in front of a bike", "event(door_zone, <any>)", "door opens front bike"),
        ("parked car in snow", "stationary(<car>)", "snow"),
        ("parked car near a cyclist", "near(stationary(<car>), <cyclist|bicycle>)", ""),
    ],
)
def test_a_users_event_is_found_by_name_or_description(read, query, expected, words):
    assert read(query) == (expected, words)


OWN_EVENTS = Context(
    events=(
        ("dwell", "A bus waits at the kerb while passengers board."),
        ("squeeze", "A cyclist is between a bus and a parked car."),
        ("skid", "A car brakes hard on ice."),
        ("sidestep", "A vehicle ahead dodges sideways."),
        ("panic", "A van brakes hard."),
    )
)


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("passengers boarding a bus", "dwell"),
        ("bike between a coach and a stationary car", "squeeze"),
        ("car slams on the brakes on an icy road", "skid"),
        ("vehicle in front dodging to the side", "sidestep"),
        ("bus waits at a red light", "stopped"),
        ("car brakes hard in fog", "hard_braking"),
        ("van slams on the brakes", "hard_braking"),
        ("car reverses on ice", "reversing"),
    ],
)
def test_a_description_must_account_for_the_leftover_words(planner, encode, query, name):
    assert planner.plan(query, encode([query])[0], OWN_EVENTS).rule["name"] == name


def test_descriptions_are_encoded_once(encode):
    calls = []
    planner = Planner(lambda texts: calls.append(tuple(texts)) or encode(texts))

    for query in "bus cuts in", "van reverses":
        planner.plan(query, encode([query])[0], CONTEXT)

    assert calls == [(CONTEXT.events[0][1],)]


def test_weather_and_causes_qualify_a_query():
    queries = "bus cuts in in the rain", "ego brakes because of a dog", "bus cuts in at night"

    assert [is_qualified(query) for query in queries] == [True, True, False]


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("The car slows to a stop because the light is red", "coming_to_stop:ego slowing:ego"),
        ("The car halts abruptly", "hard_braking:ego coming_to_stop:ego"),
        ("The car speeds up since the light turns green", "accelerating:ego"),
        ("The car brakes as the car ahead is stopped", "slowing:ego stopped:car"),
        ("The car brakes, then hangs a left", "slowing:ego turn_left:ego"),
        ("The car eases into the lane on its right", "lane_change_right:ego"),
        ("The car is parked. A bus reverses.", "stopped:ego reversing:bus"),
        ("The car turns right without braking", "turn_right:ego !slowing:ego"),
        ("The car does not reverse or swerve", "!reversing:ego !swerving:ego"),
        ("The car cruises down a wet street", "steady_driving:ego"),
        ("The car passes a reversing truck", "being_overtaken:truck reversing:truck"),
        ("The car is cut off by a van", "cut_in:van"),
        ("A van overtakes a truck", ""),
        ("No pedestrians are crossing", "!crossing_path:pedestrian"),
        ("Backing up", "reversing:ego"),
        ("A van door zone", "door_zone:van"),
        ("Nice weather", ""),
    ],
)
def test_a_caption_gives_every_event_that_it_states_or_denies(planner, caption, expected):
    found = planner.mentions(caption, True, CONTEXT)

    assert (
        " ".join(f"{'!' * m.is_negated}{m.event}:{'|'.join(m.classes)}" for m in found) == expected
    )


def test_the_car_is_the_ego_only_if_the_caller_says_so(planner):
    assert planner.mentions("The car reverses", False) == [("reversing", ("car",), False)]


@pytest.mark.parametrize(
    ("query", "meaning"),
    [
        ("parked van", "a van that stays in one place"),
        (
            "bus cuts in at night",
            'a bus that cuts in ahead of the ego, in a log whose light is "night"',
        ),
        ("van changes lanes", "a van that changes lanes to the left or right"),
        ("van does not reverse", "a van that never reverses"),
        ("van door zone", "a van that has the event door_zone"),
        ("ego passes a van", "the ego, while a van is overtaken by the ego"),
        ("dog crosses", "a dog that is moving and crosses the road"),
        ("van near a parked bus", "a van that is within 10 m of a bus (which stays in one place)"),
        ("van behind a bus", "a van that is behind a bus within 50 m"),
        ("van near three dogs", "a van that is within 10 m of 3 or more dogs"),
        ("van with a bus on its left", "a van that has a bus on its left within 50 m"),
        ("van not on the road", "a van that is not in a lane"),
        ("van not facing a dog", "a van that does not face a dog within 50 m"),
        ("ego yields to a dog", "the ego, when it yields to a dog within 15 m"),
        ("van passes a cone", "a van that goes by a cone within 10 m"),
        (
            "van in the same direction",
            "a van that travels in the same direction as the ego within 50 m",
        ),
        ("van two cars ahead", "a van that is the second one ahead of the ego in its lane"),
        (
            "van with a bus behind it in the same lane within 20 m",
            "a van that has a bus behind within 20 m and shares a lane with that bus",
        ),
        (
            "van braking at 2 to 4 m/s²",
            "a van that brakes at 2 m/s² or more and has an acceleration of at least -4 m/s²",
        ),
    ],
)
def test_a_rule_is_said_in_plain_words(planner, encode, query, meaning):
    assert describe(planner.plan(query, encode([query])[0], CONTEXT).rule) == meaning


def test_no_link_is_said_by_the_names_of_its_fields():
    for name, options in links.LINKS.items():
        for each in options, tuple(link.flipped() for link in options):
            rule = links.relate(objects("van"), objects("bus"), [each, links.LINKS["near"]])

            assert "where" not in describe(rule), name


def test_every_event_of_the_library_has_its_own_words():
    assert [
        name for name in library.events() if "event" in describe(call("event", name=name))
    ] == []


def test_an_operator_with_no_wording_is_named_with_its_arguments():
    assert describe(call("hop", height_m=2)) == "any track that meets hop (height_m 2)"


def test_the_planner_imports_no_numba():
    code = "import sys, strive_sql.planner.wording; sys.exit('numba' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
