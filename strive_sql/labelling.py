"""Read weak labels from captions. This runs in the model worker, for strive_calibrate."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol

from strive_sql import library
from strive_sql.llm.errors import NoLlmError
from strive_sql.planner import Context, Mention, Planner

# What one event says of others: True where it is a kind of them, None where it leaves them open.
_IMPLIED: dict[str, dict[str, bool | None]] = {
    "hard_braking": {"slowing": True},
    "coming_to_stop": {"slowing": None},
    "pulling_away": {"accelerating": None},
    "sharp_turn": {"turn_left": None, "turn_right": None},
    "u_turn": {"turn_left": None, "turn_right": None, "sharp_turn": None},
}
# Captions name few of the things in view, so they cannot say what is absent.
_UNLABELLED = ("present",)
_SIDES = {"left": "right", "right": "left"}


class Llm(Protocol):
    def label_captions(
        self, captions: list[str], events: dict[str, str]
    ) -> list[frozenset[str]]: ...


def answer(request: Mapping[str, Any], planner: Planner, llm: Llm | None) -> Any:
    """Return each caption's mentions or, for `examples`, a query for each event and noun.

    The LLM reads the captions if the request `needs_llm`, and the grammar otherwise.
    """
    if request.get("needs_llm") and llm is None:
        raise NoLlmError()
    if "examples" in request:
        return [_example(**wanted) for wanted in request["examples"]]
    captions, events = request["captions"], request["events"]
    events = {name: text for name, text in events.items() if name not in _UNLABELLED}
    ego_is_the_car = request["ego_is_the_car"]
    context = Context(tuple(item for item in events.items() if item[0] not in library.events()))
    read = [planner.mentions(caption, ego_is_the_car, context) for caption in captions]
    if request.get("needs_llm") and llm:
        reported = llm.label_captions(captions, events)
        anyone = ("ego",) if ego_is_the_car else ("any",)
        read = [list(_with_actors(*pair, anyone)) for pair in zip(reported, read, strict=True)]
    return [[row for row in _rows(mentions) if row["event"] in events] for mentions in read]


def _with_actors(
    events: Iterable[str], parsed: list[Mention], anyone: tuple[str, ...]
) -> Iterator[Mention]:
    """The LLM says what happens, and the grammar who does it, where it can."""
    for event in sorted(events):
        named = [mention for mention in parsed if mention.event == event and not mention.is_negated]
        yield from named or [Mention(event, anyone, False)]


def _rows(mentions: list[Mention]) -> list[dict[str, Any]]:
    """A verdict is True, False, or None where the caption leaves the event open."""
    verdicts: dict[tuple[str, tuple[str, ...]], bool | None] = {}
    for event, classes, is_negated in sorted(mentions, key=lambda m: not m.is_negated):
        stem, _, side = event.rpartition("_")
        # "It changes lanes" comes as both sides.
        is_either = side in _SIDES and Mention(f"{stem}_{_SIDES[side]}", classes, False) in mentions
        verdicts[event, classes] = False if is_negated else None if is_either else True
    for event, classes, is_negated in mentions:
        for other, verdict in () if is_negated else _IMPLIED.get(event, {}).items():
            if verdicts.get((other, classes)) is None:
                verdicts[other, classes] = verdict
    return [
        {"event": event, "classes": list(classes), "is_positive": verdict}
        for (event, classes), verdict in verdicts.items()
    ]


def _example(event: str, noun: str, description: str) -> str | None:
    if event not in library.events():
        return description
    sentence = library.events()[event].sentence
    return sentence and sentence.format(noun)
