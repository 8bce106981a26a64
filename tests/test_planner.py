"""What text queries mean. The phrasings and their readings are model-written and model-labelled."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strive_loaders.errors import StriveError
from strive_sql.planner import Planner, vocabulary
from strive_sql.worker.encoder import TextEncoder
from strive_sql.worker.model_files import text_model
from strive_udf import taxonomy


@pytest.fixture(scope="module")
def encode():
    return TextEncoder(text_model()).encode


@pytest.fixture(scope="module")
def planner(encode):
    return Planner(encode)


@pytest.fixture(scope="module")
def plan(planner, encode):
    return lambda query: planner.plan(query, encode([query])[0]).as_json()


def rule(plan):
    return " ".join(f"{t['event']}[{','.join(t['classes'])}]" for t in plan["targets"])


def leftover(plan):
    """Return the words left over, with "!" before those that cannot be searched."""
    return " ".join(("" if w["searchable"] else "!") + w["word"] for w in plan["leftover"])


def test_a_query_that_the_rule_covers_gives_the_rule_most_weight(plan):
    assert plan("Bus cuts into ego lane") == {
        "targets": [{"event": "cut_in", "classes": ["bus"]}],
        "source": "library",
        "confidence": 0.95,
        "rule_weight": 0.8,
        "dense_weight": 0.1,
        "text_weight": 0.1,
        "text": "Bus cuts into ego lane",
        "leftover": [],
    }


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("show me clips where a lorry merges into our lane", "cut_in[truck]"),
        ("car cuts right in front of us", "cut_in[car]"),
        ("the car ahead of us exits our lane", "cut_out[car]"),
        ("host vehicle slams on the brakes", "hard_braking[ego]"),
        ("ego eases off the accelerator", "slowing[ego]"),
        ("we floor it", "accelerating[ego]"),
        ("the AV comes to a halt", "coming_to_stop[ego]"),
        ("our car is stopped", "stopped[ego]"),
        ("car that isn't moving", "stopped[car]"),
        ("motionless truck", "stopped[truck]"),
        ("coach starts from rest", "pulling_away[bus]"),
        ("we keep an even pace", "steady_driving[ego]"),
        ("van backs up", "reversing[van]"),
        ("I hang a left", "turn_left[ego]"),
        ("motorbike corners hard", "sharp_turn[motorcycle,motorcyclist]"),
        ("U-turn", "u_turn[vehicle]"),
        ("SUV weaves", "swerving[car]"),
        ("semi spins out", "loss_of_control[truck]"),
        ("bus coming the other way", "oncoming[bus]"),
        ("person walks across the street", "crossing_path[pedestrian]"),
        ("close call with a bike", "near_miss[cyclist,bicycle]"),
        ("ego almost hits a cyclist", "near_miss[cyclist,bicycle]"),
        ("ego rear-ends a car", "collision[car]"),
        ("truck clips us", "collision[truck]"),
        ("the ego and a truck collide", "collision[truck]"),
        ("we leave our lane", "lane_change_left[ego] lane_change_right[ego]"),
        ("turn", "turn_left[vehicle] turn_right[vehicle]"),
        ("car, van or truck reversing", "reversing[car,van,truck]"),
        ("bus", "present[bus]"),
    ],
)
def test_paraphrases_are_covered_in_full(plan, query, expected):
    result = plan(query)

    assert (rule(result), leftover(result)) == (expected, "")
    assert result["confidence"] >= 0.6


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("we get cut off by a bus", "cut_in[bus]"),
        ("we cut off a bus", "being_cut_off[bus]"),
        ("we pull out from in front of a bus", "being_left_behind[bus]"),
        ("truck overtakes us", "overtaking[truck]"),
        ("ego overtakes a truck", "being_overtaken[truck]"),
        ("truck being overtaken", "being_overtaken[truck]"),
        ("overtaking a truck", "being_overtaken[truck]"),
        ("a truck that we overtake", "being_overtaken[truck]"),
        ("ego is overtaken by a motorcycle", "overtaking[motorcycle,motorcyclist]"),
        ("van gaining on us", "closing_in[van]"),
        ("we catch up with a van", "being_approached[van]"),
        ("car tailgating", "tailgating[car]"),
        ("ego follows a car too closely", "being_tailgated[car]"),
        ("tailgating", "tailgating[vehicle] being_tailgated[vehicle]"),
        ("vehicle tailgating", "tailgating[vehicle] being_tailgated[vehicle]"),
        ("vehicle tailgating the ego", "tailgating[vehicle]"),
    ],
)
def test_events_with_the_ego_are_named_from_the_other_track(plan, query, expected):
    result = plan(query)

    assert (rule(result), leftover(result)) == (expected, "")


@pytest.mark.parametrize(("side", "other"), [("left", "right"), ("right", "left")])
@pytest.mark.parametrize(
    ("query", "event"),
    [
        ("car makes a {side}-hand turn", "turn_{side}"),
        ("car makes a sharp {side} turn", "turn_{side}"),
        ("car on the {other} turns {side}", "turn_{side}"),
        ("car turns {side} into the {other} lane", "turn_{side}"),
        ("car changes lanes from {other} to {side}", "lane_change_{side}"),
        ("car changes lanes from the {other} lane", "lane_change_{side}"),
        ("car in the {other} lane merges {side}", "lane_change_{side}"),
        ("car moves into the lane on its {side}", "lane_change_{side}"),
        ("car cuts in from the {side}", "cut_in_from_{side}"),
        ("car on our {side} merges into our lane", "cut_in_from_{side}"),
    ],
)
def test_left_and_right_are_never_confused(plan, query, event, side, other):
    assert rule(plan(query.format(side=side, other=other))) == f"{event.format(side=side)}[car]"


@pytest.mark.parametrize(
    ("query", "expected", "words"),
    [
        ("pedestrians at Night", "present[pedestrian]", "Night"),
        ("school bus", "present[bus]", "school"),
        ("taxi reverses", "reversing[car]", "taxi"),
        ("the car ahead brakes hard", "hard_braking[car]", "!ahead"),
        ("ego turns left behind a bus", "turn_left[ego]", "!behind bus"),
        ("car behind a bus turns left", "turn_left[car]", "!behind bus"),
        ("car overtakes a truck", "overtaking[car]", "!truck"),
        ("truck overtakes us on the left", "overtaking[truck]", "!left"),
        ("ego passes a parked car", "being_overtaken[car]", "parked"),
        ("ego slows and turns right", "turn_right[ego]", "slows"),
        ("after the bus stops, ego turns left", "turn_left[ego]", "!after bus stops"),
        ("three pedestrians within 10 m", "present[pedestrian]", "!three !within !10 !m"),
        ("ego brakes hard at 50 km/h", "hard_braking[ego]", "!50 !km/h"),
        ("ego stops at a bus stop", "coming_to_stop[ego]", "bus stop"),
        ("ego slows at a pedestrian crossing", "slowing[ego]", "pedestrian crossing"),
        ("truck carrying logs", "present[truck]", "carrying logs"),
    ],
)
def test_words_that_the_rule_does_not_check_are_left_over(plan, query, expected, words):
    result = plan(query)

    assert (rule(result), leftover(result)) == (expected, words)
    assert 0.5 <= result["rule_weight"] < 0.8


@pytest.mark.parametrize(
    ("query", "expected", "words", "text"),
    [
        ("bus does not cut in", "present[bus]", "!not !cut !in", "bus does"),
        ("no pedestrians", "", "!no !pedestrians", ""),
        ("bus -night", "present[bus]", "!- !night", "bus"),
        ("van fails to stop", "present[van]", "!fails !stop", "van"),
        ("van doesn't stop at night", "present[van]", "!doesn't !stop night", "van at night"),
        ("van without lights reverses", "reversing[van]", "!without !lights", "van reverses"),
        ("van is not moving left", "present[van]", "!not !moving !left", "van is"),
    ],
)
def test_negated_words_are_neither_a_rule_nor_searched(plan, query, expected, words, text):
    result = plan(query)

    assert (rule(result), leftover(result), result["text"]) == (expected, words, text)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "Purple giraffe juggling",
        "construction zone at night",
        "bus lane",
        "stop sign",
        "parking lot",
        "traffic light turns green",
        "ego approaches an intersection",
        "ego passes a gas station",
        "it is snowing",
        "interest rates go up",
    ],
)
def test_text_that_names_no_event_or_class_gives_no_rule(plan, query):
    result = plan(query)

    assert (result["targets"], result["source"], result["confidence"]) == ([], "none", 0)
    assert (result["rule_weight"], result["dense_weight"], result["text_weight"]) == (0, 0.5, 0.5)


@pytest.mark.parametrize(
    "query", ["bus cuts in in the rain", "ego brakes because of a dog", "ego stops for a bus"]
)
def test_weather_and_causes_cap_the_confidence(plan, query):
    assert plan(query)["confidence"] == 0.55


def test_typos_are_corrected_but_real_words_are_not(plan):
    assert rule(plan("pedestrain crosing the road")) == "crossing_path[pedestrian]"
    assert rule(plan("ego truns lfet")) == "turn_left[ego]"
    assert rule(plan("van serving food on a track")) == "present[van]"


def test_unknown_wording_is_matched_by_meaning_and_stays_left_over(plan):
    result = plan("truck goes rearward")

    assert (rule(result), leftover(result)) == ("reversing[truck]", "goes rearward")


def test_a_matching_phrase_needs_no_further_encoding(encode):
    calls = []
    planner = Planner(lambda texts: calls.append(texts) or encode(texts))

    planner.plan("bus cuts in at night", encode(["bus cuts in at night"])[0])

    assert calls == []


def test_a_query_over_the_limit_is_refused(plan):
    assert rule(plan("bus " * 250)) == "present[bus]"
    with pytest.raises(StriveError, match="1,000"):
        plan("x" * 1001)


def test_threads_that_share_a_planner_get_the_same_plans(encode, plan):
    queries = ["truck goes rearward", "bus cuts in", "no pedestrians"] * 8
    planner = Planner(encode)

    with ThreadPoolExecutor(4) as pool:
        plans = list(pool.map(lambda q: planner.plan(q, encode([q])[0]).as_json(), queries))

    assert plans == [plan(query) for query in queries]


def test_every_default_class_is_in_the_taxonomy():
    defaults = [action.default_class for action in vocabulary.load().actions]

    assert taxonomy.expand(defaults) <= set(taxonomy.CLASSES)


PIECES = (
    "ego|we|our lane|a bus|car|vehicle|cyclist|or|and|,|not|no|without|is|by|with|of|to|from|left|"
    "right|cuts in|overtakes|passed|hit|turns|changes lanes|stopped|behind|in front|while|almost|3"
)


@settings(deadline=None, derandomize=True, max_examples=300)
@given(
    st.text(st.characters(), max_size=40)
    | st.lists(st.sampled_from(PIECES.split("|")), max_size=9).map(" ".join)
)
def test_any_text_gives_a_valid_plan_that_keeps_unknown_words(planner, encode, query):
    query += " Zyzzyva"

    result = planner.plan(query, encode(["bus"])[0])

    assert result.rule_weight + result.dense_weight + result.text_weight == pytest.approx(1)
    assert 0 <= result.confidence <= 1
    assert result.leftover[-1].word == "Zyzzyva"
    assert b"\0" not in result.text.encode()
    for target in result.targets:
        assert target.classes
        assert taxonomy.expand(target.classes) <= set(taxonomy.CLASSES)
