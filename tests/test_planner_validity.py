"""Whatever the text, a plan's rule is valid and no unknown word is lost."""

import random
import re
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from strive_sql import library
from strive_sql.planner import MAX_QUERY_CHARACTERS, Context, links, states, vocabulary
from strive_sql.planner.context import Value
from strive_udf import rules

EVENTS = library.events()
VOCABULARY = rules.Vocabulary(
    attributes=["colour"],
    events={name: event.rule for name, event in EVENTS.items()} | {"zigzap": EVENTS["cut_in"].rule},
    mining_rules={name: e.mining_rule for name, e in EVENTS.items() if e.mining_rule},
)
CONTEXT = Context(
    events=(("zigzap", "Darts about."),),
    metadata=(Value("light", "night", True), Value("weather", "rain", False)),
    attributes=(Value("colour", "red", True),),
)
NOUNS = (
    "ego|we|a bus|the car|vehicle|cyclists|pedestrian|dog|cones|stop sign|crosswalk|intersection"
)
PHRASES = (
    "bike lane|the road|construction zone|our lane|or|and|,|not|no|without|is|by|with|of|to|from|"
    "at|in|that|has|it|left|on the right|cuts in|overtakes|passed|being passed|hit|turns|crossing|"
    "changes lanes|stopped|parked|oncoming|following|approaching|facing|yielding to|behind|ahead|"
    "in front of|between|near|far from|next to|on both sides|on either side of|in the same lane|"
    "two cars ahead|lead|second|while|then|after|because|for|almost|3|0|exactly two|at most 999|"
    "a group of|within 5 m|within 0 m|more than 1000 m|over 20 m/s|under 0.1 m/s|at 3 m/s2|braking|"
    "under 0 m/s2|accelerating|for 5 seconds|within 0 s|under 2 s|ttc|each other|nothing|closest|"
    "red|at night|rain|zigzap|moving|slowly|unattended|giraffe"
)
PIECES = NOUNS.split("|") * 4 + PHRASES.split("|")


@pytest.fixture(scope="module")
def check(planner, encode):
    embedding = encode(["tax"])[0]  # Off the topic, so that no more is encoded.

    def check(query):
        plan = planner.plan(f"{query} Zyzzyva", embedding, CONTEXT)

        assert plan.leftover[-1].word == "Zyzzyva", query
        assert sum(plan.weights) == pytest.approx(1)
        assert 0 <= plan.confidence <= 1
        assert b"\0" not in plan.text.encode()
        if plan.rule:
            assert rules.parse(plan.rule, VOCABULARY, ranks=False).depth, query
            assert plan.as_json()["meaning"]
        return plan

    return check


@settings(deadline=None, derandomize=True, max_examples=200)
@given(st.text(st.characters(), max_size=40))
def test_any_characters_give_a_valid_plan(check, query):
    check(query)


def salads(pieces, count, most_pieces, seed=0):
    rng = random.Random(seed)
    for _ in range(count):
        query = " ".join(rng.choices(pieces, k=rng.randint(1, most_pieces)))
        yield query[: MAX_QUERY_CHARACTERS - 10]


@pytest.mark.parametrize(("count", "most_pieces"), [(500, 10), (30, 150)])
def test_any_order_of_phrases_gives_a_valid_plan(check, count, most_pieces):
    plans = [check(query) for query in salads(PIECES, count, most_pieces)]

    assert sum(plan.source == "grammar" for plan in plans) > count / 4


def lexicon():
    folder = files("strive_sql.planner")
    names = ("actions", "states", "relations", "nouns", "grammar")
    return re.findall("[a-z]+", "".join((folder / f"{n}.yaml").read_text("utf-8") for n in names))


def test_any_order_of_the_vocabularys_words_gives_a_valid_plan(check):
    for query in salads(lexicon() + NOUNS.split("|") * 100, 500, 12):
        check(query)


@pytest.mark.parametrize(
    "piece",
    [
        "near a car",
        "behind a group of cars",
        "on either side of two cyclists",
        "turns then",
        "ahead or behind",
        "with exactly two cars",
        "not stopped",
        "facing and approaching a car",
        "on both sides of a car",
    ],
)
def test_a_query_past_the_limits_of_a_rule_keeps_its_start_and_leaves_the_rest(check, piece):
    plan = check("bus" + f" {piece}" * (980 // (len(piece) + 1)))

    assert plan.as_json()["meaning"].startswith("a bus that")
    assert len(plan.leftover) > 1


def test_every_state_and_link_has_words():
    actions = vocabulary.load().actions

    assert states.STATES.keys() <= actions.keys()
    assert links.LINKS.keys() <= actions.keys()
