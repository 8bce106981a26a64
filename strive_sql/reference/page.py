"""Write docs/reference.md from the operator registry, the fields, the taxonomy and the library."""

from collections.abc import Iterable, Iterator
from textwrap import fill

from strive_sql import library
from strive_sql.reference.examples import Example, examples
from strive_udf import fields, rules, taxonomy
from strive_udf.language import OPERATORS, TOPICS
from strive_udf.parameters import FIELD, OTHERS, SIGNAL, SIGNALS, SUBJECT, WHO
from strive_udf.registry import LARGEST_NUMBER, Operator, Parameter
from strive_udf.sql_builders import signature

_LINE_WIDTH = 100
_DESCRIBED_ONCE = (FIELD, SIGNAL, SIGNALS, SUBJECT, WHO, OTHERS)

_INTRODUCTION = """\
<!-- Written by `make docs`. Edit the operators, or strive_sql/reference/, and run it again. -->

# Rule reference

Every operator, [field](#fields), [class](#classes) and [event](#events) of the rule language.
[Writing rules](rules.md) explains how they fit together."""

_CONVENTIONS = """\
A signature gives each default after `=>`. Passing `NULL` gives the default, and a bound whose
default is `NULL` sets no limit. Ranges include their ends.
These parameters mean the same everywhere:

| Parameter | Takes |
|---|---|
| `signal`, `signals` | Any operators. `signals...` takes them as separate arguments. |
| `subject` | Any operator: the tracks to look at, and when. `NULL` means every track. |
| `others` | Any operator: the tracks that may be related to the subject, and when. |
| `field` | A [field](#fields)'s name, or `abs(name)` to drop its sign. |

An operator that **needs a map** is unknown in logs without one. So is a test of a map field."""

_FIELD_KINDS = (
    ("A track's own", "Numeric columns of your own tables are fields too.", fields.OWN_FIELDS),
    (
        "From the ego",
        "In a relation's condition, the relation's subject takes the ego's place.",
        fields.FROM_EGO_FIELDS,
    ),
    ("From the map", "These need a map.", fields.LANE_FIELDS),
    (
        "Of a pair",
        "Only in a relation's condition. They describe the other track as the subject sees it.",
        fields.PAIR_FIELDS,
    ),
    (
        "Of a pair, from the map",
        "Only in a relation's condition. These need a map.",
        fields.LANE_PAIR_FIELDS,
    ),
)


def page() -> str:
    parts = _INTRODUCTION, *_operators(), *_fields(), *_classes(), *_events()
    return "\n\n".join(parts) + "\n"


def _operators() -> Iterator[str]:
    topics = {
        topic: [each for each in OPERATORS.values() if each.kernel.__module__ == module.__name__]
        for topic, module in TOPICS.items()
    }
    links = (
        (topic, ", ".join(f"[{each.name}](#{each.name})" for each in members))
        for topic, members in topics.items()
    )
    yield _table(("Topic", "Operators"), links)
    yield _CONVENTIONS
    example_of = examples()
    for topic, members in topics.items():
        yield f"## {topic}"
        for each in members:
            yield from _operator(each, example_of[each.name])


def _operator(operator: Operator, example: Example) -> Iterator[str]:
    yield f"### {operator.name}"
    yield f"`{signature(operator)}`"
    yield _wrapped(f"{operator.meaning} {_map_note(operator)}")
    if own := [each for each in operator.parameters if each not in _DESCRIBED_ONCE]:
        yield "\n".join(
            _wrapped(f"- `{each.name}` ({_accepted(each)}): {each.meaning}", "  ") for each in own
        )
    yield f"```sql\n{_wrapped(f'-- {example.finds}', '-- ')}\n{example.statement}\n```"


def _map_note(operator: Operator) -> str:
    """Only a shorthand reads fields that its caller did not name."""
    if not operator.is_shorthand:
        return ""
    required = {each.name: SUBJECT.default for each in operator.parameters if each.required}
    events = {name: event.rule for name, event in library.events().items()}
    tree = rules.parse({"op": operator.name, **required}, rules.Vocabulary(events=events))
    if tree.needs_map:
        return "**Needs a map.**"
    return "**A map is optional.**" if any(node.needs_map for node in tree.walk()) else ""


def _accepted(parameter: Parameter) -> str:
    if parameter.choices:
        return ", ".join(f"`'{choice}'`" for choice in parameter.choices)
    if parameter.kind in ("number", "count"):
        return _range(parameter)
    if parameter.kind == "numbers":
        return f"an array, each {_range(parameter)}"
    names = {"signal": "an operator", "signals": "an array of operators"}
    return names.get(parameter.kind, "text")


def _range(parameter: Parameter) -> str:
    low, high = (f"{limit:,g}".replace("e-0", "e-") for limit in (parameter.low, parameter.high))
    has_low, has_high = parameter.low > -LARGEST_NUMBER, parameter.high < LARGEST_NUMBER
    if has_high:
        return f"{low} to {high}" if has_low else f"{high} or less"
    return f"{low} or more" if has_low else "any number"


def _fields() -> Iterator[str]:
    yield "## Fields"
    yield "A name ends with its unit. A field that a log neither gives nor implies is unknown."
    for title, note, meanings in _FIELD_KINDS:
        yield f"### {title}"
        yield note
        yield _table(("Field", "Meaning"), ((f"`{k}`", text) for k, text in meanings.items()))


def _classes() -> Iterator[str]:
    yield "## Classes"
    yield "`strive.objects` takes classes, groups and subclasses. Each track has one class:"
    yield _wrapped(f"{_names(taxonomy.CLASSES)}.")
    groups = (
        (f"`{name}`", "Every class" if members == taxonomy.CLASSES else _names(members))
        for name, members in taxonomy.GROUPS.items()
    )
    yield _table(("Group", "Classes"), groups)
    yield "A track also has a subclass if its source's category names one."
    finer = (
        (f"`{parent}`", _names(name for name, of in taxonomy.SUBCLASSES.items() if of == parent))
        for parent in dict.fromkeys(taxonomy.SUBCLASSES.values())
    )
    yield _table(("Class", "Subclasses"), finer)


def _events() -> Iterator[str]:
    yield "## Events"
    yield _wrapped(
        "The built-in names for [`strive.event`](#event). Each describes the track that it is "
        "scored on. The table `strive.events` has their rules, and you can "
        "[save your own](events.md)."
    )
    described = ((f"`{name}`", event.description) for name, event in library.events().items())
    yield _table(("Event", "Description"), described)


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _table(header: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
    heading, *lines = (f"| {left} | {right} |" for left, right in (header, *rows))
    return "\n".join([heading, "|---|---|", *lines])


def _wrapped(text: str, indent: str = "") -> str:
    return fill(text, _LINE_WIDTH, subsequent_indent=indent, break_on_hyphens=False)
