"""Validation of rules."""

import re
from math import inf, nan

from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import mark, raises

from scenes import change, clock, gate, hits, log, objects, op, parse, track
from strive_udf import rules
from strive_udf.language import OPERATORS
from strive_udf.rules import MAX_DEPTH, MAX_NODES, RuleError

pytestmark = mark.filterwarnings("error::RuntimeWarning")

FAST = gate("speed_mps", ">", 2)


@mark.parametrize(
    ("rule", "path", "wrong", "valid"),
    [
        (op("gait"), "rule", "gait", "gate"),
        (FAST | {"treshold": 1}, "rule", "treshold", "value"),
        (gate("sped", ">", 1), "rule.field", "sped", "speed_mps"),
        (gate("abs(c)", ">", 1), "rule.field", "c", "b"),
        (gate("a", "==", 1), "rule.comparison", "==", "!="),
        (objects("car", "lorry"), "rule.classes[2]", "lorry", "vehicle"),
        (change("a", 1, 1, direction="left"), "rule.direction", "left", "down"),
        (op("event", name="cutin"), "rule.name", "cutin", "cut_in"),
        (op("attribute", name="color", value="red"), "rule", "color", "colour"),
        (op("rule", aggregate="all"), "rule.aggregate", "all", "consensus"),
        (
            op("rule", gates=[FAST, op("unless", signal=objects("Bus"))]),
            "rule.gates[2].signal.classes[1]",
            "Bus",
            "bus",
        ),
    ],
)
def test_an_unknown_name_is_reported_with_its_path_and_the_valid_names(rule, path, wrong, valid):
    with raises(RuleError) as error:
        parse(rule)

    cause, names = str(error.value).split(" Use one of: ")
    assert cause.startswith(f"{path}: unknown")
    assert repr(wrong) in cause
    assert valid in names.rstrip(".").split(", ")


@mark.parametrize(
    ("rule", "message"),
    [
        (None, "rule: expected an operator"),
        ({"field": "a"}, "rule: expected an operator"),
        (op("all_of", signals=[FAST, None]), "rule.signals[2]: expected an operator"),
        (op("all_of", signals=[]), "rule.signals: a value is needed"),
        (op("all_of", signals=FAST), "rule.signals: expected an array"),
        (op("change", field="a", scale=1), "rule.window_s: a value is needed"),
        (change("a", 0, 1), "rule.window_s: expected a number from 0.001 to 3600"),
        (change("a", 3601, 1), "rule.window_s: expected a number from 0.001 to 3600"),
        (change("a", 1, 0), "rule.scale: expected a number"),
        *((gate("a", ">", v), "rule.value: expected a number") for v in (nan, inf, True, "1")),
        (gate(1, ">", 1), "rule.field: expected text"),
        (op("level", field="a", zero=1, one=1), "rule: zero and one must differ"),
        (op("rule", scores=[FAST], weights=[1, 1]), "rule.weights: give one weight for each"),
        (op("rule", scores=[FAST], weights=[0]), "rule.weights: at least one"),
        (op("rule", scores=[FAST], weights=[-1]), "rule.weights[1]: expected a number from 0"),
    ],
)
def test_a_bad_argument_is_reported_with_its_path(rule, message):
    with raises(RuleError, match=f"^{re.escape(message)}"):
        parse(rule)


def test_a_long_value_is_cut_short_in_the_message():
    with raises(RuleError) as error:
        parse(gate("a", "x" * 10_000, 1))

    assert len(str(error.value)) < 200


def test_defaults_nulls_and_spelled_out_values_give_one_tree():
    spelled = change("a", 4.0, 14.0, direction="any", minimum=0)

    assert parse(change("a", 4, 14)) == parse(spelled) == parse(spelled | {"direction": None})
    assert parse(spelled) != parse(spelled | {"direction": "up"})


def test_depth_is_limited():
    rule = FAST
    for _ in range(MAX_DEPTH - 1):
        rule = op("unless", signal=rule)
    parse(rule)

    with raises(RuleError, match=f"nested {MAX_DEPTH} deep"):
        parse(op("unless", signal=rule))


def test_size_is_limited():
    parse(op("any_of", signals=[FAST] * (MAX_NODES - 1)))

    with raises(RuleError, match=f"{MAX_NODES} operators"):
        parse(op("any_of", signals=[FAST] * MAX_NODES))
    with raises(RuleError, match=f"up to {MAX_NODES} items"):
        parse(objects(*["car"] * (MAX_NODES + 1)))


def test_an_event_defined_by_itself_is_refused():
    loop = op("event", name="loop")

    with raises(RuleError, match=r"^rule: .* no event uses itself"):
        rules.parse(loop, rules.Vocabulary(events={"loop": loop}))


JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("op"), inner),
    max_leaves=3,
)
NUMBERS = st.sampled_from([0, 1e-300, 1e-9, 0.001, 1, 3600, 1e15, -1e15])
LEAVES = st.sampled_from([FAST, objects("car"), change("a", 3600, 1e-9), change("b", 1, 1e15)])
PLAUSIBLE = {
    "signal": LEAVES,
    "signals": st.lists(LEAVES, min_size=2, max_size=2),
    "number": NUMBERS,
    "count": st.sampled_from([1, 2, 1000]),
    "numbers": st.lists(NUMBERS, min_size=2, max_size=2),
    "field": st.sampled_from(["a", "abs(b)", "ttc_s"]),
    "classes": st.just(["vehicle"]),
    "text": st.sampled_from(["colour", "stopped", "é'\""]),
}


@mark.parametrize("name", OPERATORS)
@settings(deadline=None, derandomize=True, database=None, max_examples=30)
@given(st.data())
def test_any_arguments_are_refused_or_run_cleanly(name, data):
    parameters = OPERATORS[name].parameters
    rule = op(name) | {
        each.name: data.draw(
            st.sampled_from(each.choices) if each.choices else PLAUSIBLE[each.kind]
        )
        for each in parameters
    }
    rule |= data.draw(st.dictionaries(st.sampled_from(["op", *rule]), JUNK, max_size=1))
    t_s = clock(3)
    scene = log(track("1", "car", t_s, a=t_s * 1e38, b=t_s, speed_mps=t_s))

    try:
        found = hits(rule, scene)
    except RuleError as error:
        assert str(error).startswith("rule")
    else:
        assert all(0 < hit.strength < inf for hit in found)
