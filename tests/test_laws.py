"""The algebra's laws, with random rules for a, b and c, on random logs."""

from inspect import signature
from math import inf

import numpy as np
from numpy.testing import assert_array_equal
from pytest import mark

import scenes
from random_cases import BASIC, RELATING, random_cases, random_rule, traffic_cases
from scenes import objects, op
from strive_sql.ingest.blocks import as_batch, pack
from strive_udf import pairing
from strive_udf.evaluation import Evaluation
from strive_udf.language import OPERATORS
from town import SCENES

pytestmark = mark.filterwarnings("error::RuntimeWarning")

YES, NO = objects("any"), objects("tram")


def _variadic(name):
    return lambda *signals: op(name, signals=list(signals))


both, either, neither, first = map(_variadic, ("all_of", "any_of", "none_of", "first_known"))


def on(name, signal, **options):
    return op(name, signal=signal, **options)


def crisp(signal):
    return neither(neither(signal))


def holds(signal):
    return on("unless", on("unless", signal))


def ever(signal, before_s=1, after_s=2):
    return on("ever", signal, before_s=before_s, after_s=after_s)


def lasting(signal, minimum_s):
    return on("lasting", signal, scale_s=2, minimum_s=minimum_s)


def near(subject, others, within_m=8, **counts):
    return op("near", subject=subject, others=others, within_m=within_m, **counts)


def then(a, b, within_s=2):
    return op("then", first=a, second=b, within_s=within_s)


# Both sides have the same strength, or are both unknown, on every sample.
EQUAL = {
    "and commutes": lambda a, b: (both(a, b), both(b, a)),
    "or commutes": lambda a, b: (either(a, b), either(b, a)),
    "and associates": lambda a, b, c: (both(both(a, b), c), both(a, both(b, c))),
    "or associates": lambda a, b, c: (either(either(a, b), c), either(a, either(b, c))),
    "and distributes": lambda a, b, c: (both(a, either(b, c)), either(both(a, b), both(a, c))),
    "or distributes": lambda a, b, c: (either(a, both(b, c)), both(either(a, b), either(a, c))),
    "and absorbs": lambda a, b: (both(a, either(a, b)), a),
    "or absorbs": lambda a, b: (either(a, both(a, b)), a),
    "and is idempotent, with yes as its identity": lambda a: (both(a, YES, a), a),
    "or is idempotent, with no as its identity": lambda a: (either(a, NO, a), a),
    "not or": lambda a, b: (neither(a, b), both(neither(a), neither(b))),
    "not and": lambda a, b: (neither(both(a, b)), either(neither(a), neither(b))),
    "three nots are one": lambda a: (neither(crisp(a)), neither(a)),
    "unless is not, or else yes": lambda a: (on("unless", a), first(neither(a), YES)),
    "first_known associates": lambda a, b, c: (first(first(a, b), c), first(a, first(b, c))),
    "above takes the higher score": lambda a: (
        on("above", on("above", a, score=0.6), score=0.3),
        on("above", a, score=0.6),
    ),
    "ever with no window is two nots": lambda a: (ever(a, 0, 0), crisp(a)),
    "ever distributes over or": lambda a, b: (
        holds(ever(either(a, b))),
        holds(either(ever(a), ever(b))),
    ),
    "during is idempotent": lambda a: (on("during", on("during", a)), on("during", a)),
    "a signal contains itself": lambda a: (on("containing", a, marker=a), a),
    "while commutes": lambda a, b: (on("while", a, meanwhile=b), on("while", b, meanwhile=a)),
    "while and without share out a signal": lambda a, b: (
        holds(either(on("while", a, meanwhile=holds(b)), on("without", a, excluded=holds(b)))),
        holds(on("during", a)),
    ),
    "while_ego distributes over and": lambda a, b: (
        on("while_ego", both(a, b)),
        both(on("while_ego", a), on("while_ego", b)),
    ),
    "a rule of gates is their and": lambda a, b, c: (
        op("rule", subject=a, gates=[b, c]),
        crisp(both(a, b, c)),
    ),
    "a filter moves out of a relation's subject": lambda a, b, c: (
        holds(near(both(a, b), c)),
        holds(both(a, near(b, c))),
    ),
    "a relation distributes over its others": lambda a, b, c: (
        holds(near(a, either(b, c))),
        holds(either(near(a, b), near(a, c))),
    ),
    "two swaps cancel": lambda a, b: (holds(on("swap", on("swap", near(a, b)))), holds(near(a, b))),
}
# The second holds wherever the first does.
IMPLIES = {
    "a wider window": lambda a: (ever(a), ever(a, 3, 2.5)),
    "a shorter duration": lambda a: (lasting(a, 2), lasting(a, 1)),
    "lasting only narrows": lambda a: (lasting(a, 0), a),
    "containing only narrows": lambda a, b: (on("containing", a, marker=b), a),
    "closest only narrows": lambda a: (op("closest", subject=a), a),
    "a longer wait": lambda a, b: (then(a, b, 0.5), then(a, b, 3)),
    "a narrower exclusion": lambda a, b: (
        on("without", a, excluded=holds(b), before_s=2),
        on("without", a, excluded=holds(b)),
    ),
    "a longer reach": lambda a, b: (near(a, b, 5), near(a, b, 15)),
    "a lower count": lambda a: (near(a, YES, at_least=2), near(a, YES)),
}


def runner(packed):
    run = Evaluation(as_batch(packed))
    return lambda rule: run(scenes.parse(rule))


def trials(name, law):
    """Return the signals of a law's two sides, for random rules and logs."""
    rng, found = np.random.default_rng(list(name.encode())), []
    for trial in range(20):
        names = BASIC if trial % 3 else None
        sides = law(*(random_rule(rng, 2, names=names) for _ in signature(law).parameters))
        signal = runner([each.packed for each in random_cases(rng)])
        found.append((sides, *map(signal, sides)))
    assert any((left > 0).any() and not (left > 0).all() for _, left, _ in found)
    return found


@mark.parametrize("name", EQUAL)
def test_equal_rules_give_equal_signals(name):
    for sides, left, right in trials(name, EQUAL[name]):
        assert_array_equal(left, right, err_msg=str(sides))


@mark.parametrize("name", IMPLIES)
def test_a_looser_rule_holds_wherever_a_stricter_one_does(name):
    for sides, stricter, looser in trials(name, IMPLIES[name]):
        assert (looser[stricter > 0] > 0).all(), sides


def test_on_one_clock_nearness_is_mutual():
    signal = runner(list(map(pack, SCENES)))
    cars, people = objects("car"), objects("pedestrian")

    swapped = signal(on("swap", near(cars, people)))

    assert swapped.max() == inf
    assert_array_equal(swapped, signal(near(people, cars)))


@mark.parametrize(
    "name",
    [name for name, each in OPERATORS.items() if "subject" in (p.name for p in each.parameters)],
)
def test_an_unchecked_subject_matches_neither_a_rule_nor_its_negation(name):
    rng = np.random.default_rng(list(name.encode()))
    signal = runner([each.packed for each in traffic_cases()[1::2]])

    for rule in (random_rule(rng, 0, name) for _ in range(3)):
        unchecked = rule | {"subject": op("on_road")}
        might_hold = signal(rule | {"subject": YES}) > 0

        assert not (signal(unchecked) > 0).any()
        assert not (signal(neither(unchecked))[might_hold] > 0).any()


@mark.parametrize("name", RELATING)
def test_a_relation_does_not_depend_on_how_its_pairs_are_cut_into_chunks(name, monkeypatch):
    rule = random_rule(np.random.default_rng(0), 0, name) | {"subject": YES, "others": YES}
    rule = on("swap", near(YES, YES)) if name == "swap" else rule
    packed = [each.packed for each in traffic_cases()[:4]]
    whole = runner(packed)(rule)

    monkeypatch.setattr(pairing, "_CHUNK_PAIRS", 100)

    assert_array_equal(runner(packed)(rule), whole)
