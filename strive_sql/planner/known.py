"""Finds in a query what only the collections know: users' events, metadata and attributes."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from strive_sql.planner import words
from strive_sql.planner.context import Context, Value
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.patterns import Match
from strive_sql.planner.phrases import Found
from strive_sql.planner.tokens import Token
from strive_sql.planner.vocabulary import Action, Vocabulary
from strive_udf.calls import Rule, any_of, call

Key = TypeVar("Key")

METADATA = Action("metadata", "state")
ATTRIBUTE = Action("attribute", "state")

# Words that may go with a value and add nothing to it, as in "rainy weather".
_CARRIERS = ("weather", "condition", "conditions", "time", "colored", "coloured")


def own_event(name: str) -> Action:
    return Action(name, "event", events=(name,), default_class="any")


def events(tokens: Sequence[Token], context: Context, vocabulary: Vocabulary) -> list[Found]:
    """Return the places where a query says the name of a user's event."""
    names = {name: _stems(name, vocabulary) for name, _ in context.events}
    return [
        Found(Match(span.start, span.stop, tuple(span)), own_event(name))
        for span, name in _spans(tokens, names, range(len(tokens)))
    ]


def values(
    tokens: Sequence[Token], free: Collection[int], context: Context, vocabulary: Vocabulary
) -> Iterator[Lexeme]:
    """Yield a test for each value that the free tokens spell."""
    named = {(ATTRIBUTE, value): _stems(value.value, vocabulary) for value in context.attributes}
    named |= {(METADATA, value): _stems(value.value, vocabulary) for value in context.metadata}
    meanings: dict[range, list[tuple[Action, Value]]] = defaultdict(list)
    for span, meaning in _spans(tokens, named, free):
        meanings[span].append(meaning)
    end = 0
    for span in sorted(meanings, key=lambda span: (span.start, -span.stop)):
        if span.start < end:
            continue
        # A value of both kinds is the attribute's if it stands before a noun.
        is_adjective = span.stop < len(tokens) and bool(tokens[span.stop].classes)
        action = meanings[span][0 if is_adjective else -1][0]
        found = [value for its_action, value in meanings[span] if its_action is action]
        end = span.stop
        if end in free and tokens[end].form in (*_CARRIERS, *(value.key for value in found)):
            end += 1
        yield _lexeme(action, found, range(span.start, end))


def _lexeme(action: Action, found: list[Value], span: range) -> Lexeme:
    key = "key" if action is METADATA else "name"
    tests = [call(action.name, **{key: value.key}, value=value.value) for value in found]
    test: Rule = any_of(*tests) if len(tests) > 1 else tests[0]
    covers = set(span)
    if action is METADATA and not any(value.is_complete for value in found):
        # Logs that lack the key may still fit. So they are kept, and captions decide.
        test, covers = call("unless", signal=call("none_of", signals=tests)), set()
    return Lexeme("ACTION", span.start, span.stop, covers, action, test=test)


def _spans(
    tokens: Sequence[Token], named: dict[Key, tuple[str, ...]], free: Collection[int]
) -> Iterable[tuple[range, Key]]:
    by_first = defaultdict(list)
    for key, stems in named.items():
        if stems:
            by_first[stems[0]].append(key)
    for start in free if by_first else ():
        for key in by_first.get(stem(tokens[start].words[0].form), ()):
            typed: tuple[str, ...] = ()
            end = start
            while end in free and len(typed) < len(named[key]):
                typed += tuple(stem(word.form) for word in tokens[end].words)
                end += 1
            if typed == named[key]:
                yield range(start, end), key


@lru_cache(4096)
def _stems(text: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    forms = (word.form for word in words.split(text[:200]))
    return tuple(stem(form) for form in forms if form not in vocabulary.words["skipped"])


def stem(form: str) -> str:
    """Make one of "fog" and "foggy", "night" and "nighttime", "brakes" and "braking"."""
    base = re.sub("(?<=...)(ing|ed|es|time|[esy])$", "", form)
    return re.sub(r"(.)\1$", r"\1", base)
