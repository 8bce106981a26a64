"""Queries that name one event. The phrasings are model-written and model-labelled."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from fix_planner import short
from strive_loaders.errors import StriveError
from strive_sql.planner import Context, Planner, vocabulary
from strive_udf import taxonomy

NO_MAP = Context(has_map=False)


@pytest.fixture(scope="module")
def plan(planner, encode):
    return lambda query: planner.plan(query, encode([query])[0], NO_MAP).as_json()


def rule(plan):
    return " ".join(f"{t['event']}[{','.join(t['classes'])}]" for t in plan["targets"] or ())


def leftover(plan):
    """Return the words left over, with "!" before those that cannot be searched."""
    return " ".join(("" if w["searchable"] else "!") + w["word"] for w in plan["leftover"])


def test_a_query_that_the_rule_covers_gives_the_rule_most_weight(plan):
    expected = {
        "rule_sql": "strive.event('cut_in', subject => strive.objects('bus'))",
        "targets": [{"event": "cut_in", "classes": ["bus"]}],
        "source": "library",
        "confidence": 0.95,
        "rule_weight": 0.8,
        "dense_weight": 0.1,
        "text_weight": 0.1,
        "text": "Bus cuts into ego lane",
        "leftover": [],
    }

    result = plan("Bus cuts into ego lane")

    assert {key: result[key] for key in expected} == expected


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
    result = plan(query.format(side=side, other=other))

    assert f"event({event.format(side=side)}, " in short(result["rule"])
    assert f"event({event.format(side=other)}, " not in short(result["rule"])
    assert result["meaning"].startswith("a car that")


@pytest.mark.parametrize(
    ("query", "expected", "words"),
    [
        ("pedestrians at Night", "present[pedestrian]", "Night"),
        ("taxi reverses", "reversing[car]", "taxi"),
        ("ego turns left behind a tree", "turn_left[ego]", "!behind tree"),
        ("car behind a building turns left", "turn_left[car]", "!behind building"),
        ("ego honks and turns right", "turn_right[ego]", "honks"),
        ("after the light changes, ego turns left", "turn_left[ego]", "!after light changes"),
        ("bus within 5000 m", "present[bus]", "!within !5000 !m"),
        ("ego slows at a pedestrian crossing", "slowing[ego]", "pedestrian crossing"),
        ("ego stops at a stop sign", "coming_to_stop[ego]", "stop sign"),
        ("ego stops at a bus stop", "coming_to_stop[ego]", "bus stop"),
        ("truck carrying logs", "present[truck]", "carrying logs"),
        ("pedestrian in front of it", "present[pedestrian]", "!front"),
    ],
)
def test_words_that_the_rule_does_not_check_are_left_over(plan, query, expected, words):
    result = plan(query)

    assert (rule(result), leftover(result)) == (expected, words)
    assert 0.5 <= result["rule_weight"] < 0.8


@pytest.mark.parametrize(
    ("query", "expected", "words", "text"),
    [
        ("bus not honking near cars", "present[bus]", "!not !honking !near !cars", "bus"),
        ("no pedestrians", "", "!no !pedestrians", ""),
        ("bus -night", "present[bus]", "!- !night", "bus"),
        ("van fails to signal", "present[van]", "!fails !signal", "van"),
        ("van doesn't honk at night", "present[van]", "!doesn't !honk night", "van at night"),
        ("vehicle other than a taxi", "present[vehicle]", "!other !than !taxi", "vehicle a"),
        ("van without lights reverses", "reversing[van]", "!without !lights", "van reverses"),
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
        "giraffe on the road",
        "parking lot",
        "traffic light turns green",
        "ego approaches a tunnel",
        "ego passes a gas station",
        "it is snowing",
        "interest rates go up",
    ],
)
def test_text_that_names_no_event_or_class_gives_no_rule(plan, query):
    result = plan(query)

    assert (result["rule"], result["source"], result["confidence"]) == (None, "none", 0)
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
    defaults = [action.default_class for action in vocabulary.load().actions.values()]

    assert taxonomy.expand(defaults) <= set(taxonomy.CLASSES)
