"""Lists the words that a rule does not cover, and says how far the rule can be trusted."""

from collections.abc import Collection, Sequence

from strive_sql.planner import nouns, vocabulary, words
from strive_sql.planner.plan import Leftover
from strive_sql.planner.tokens import EGO, NUMBER, Token
from strive_udf.calls import Rule

QUALIFIED_CONFIDENCE = 0.55

_TRUSTED_CONFIDENCE = 0.6
_COST_PER_LEFTOVER = 0.05
_UNSEARCHABLE = ("relations", "directions", "subordinators", "negators", "numbers", "hedges")


def leftovers(
    tokens: Sequence[Token], covered: Collection[int], negated: Collection[int]
) -> tuple[Leftover, ...]:
    lists = vocabulary.load().words
    found = []
    for at, token in enumerate(tokens):
        # A caption that names the ego says nothing about its part in the event.
        lost = at in negated or NUMBER in token.keys or (EGO in token.keys and at > 0)
        for word in token.narrower if at in covered else token.words:
            form = token.form if len(token.words) == 1 else word.form
            is_filler = form in lists["filler"] or form in lists["skipped"]
            is_particle = form == "in" and at > 0 and "cut" in tokens[at - 1].keys
            if is_filler and not is_particle:
                continue
            has_letters = any(character.isalpha() for character in form)
            is_structure = is_particle or any(form in lists[name] for name in _UNSEARCHABLE)
            found.append(Leftover(word.text, has_letters and not lost and not is_structure))
    return tuple(found)


def confidence(
    rule: Rule,
    at_best: float,
    tokens: Sequence[Token],
    covered: Collection[int],
    leftover: Sequence[Leftover],
) -> float:
    score = max(at_best - _COST_PER_LEFTOVER * len(leftover), min(at_best, _TRUSTED_CONFIDENCE))
    rest = [token for at, token in enumerate(tokens) if at not in covered]
    is_presence = rule is not None and rule.get("name") == "present"
    asks_more = any(token.classes for token in rest) or not all(w.searchable for w in leftover)
    is_doubtful = _has_any(rest, "weather", "hedges") or (is_presence and asks_more)
    if is_doubtful or vocabulary.load().causes.find(tokens):
        score = min(score, QUALIFIED_CONFIDENCE)
    return round(score, 2)


def is_qualified(query: str) -> bool:
    """Whether a query gives weather or a cause, of which the library's rules know nothing."""
    tokens = nouns.tokenize(words.split(query), vocabulary.load())
    return _has_any(tokens, "weather") or bool(vocabulary.load().causes.find(tokens))


def _has_any(tokens: Sequence[Token], *lists: str) -> bool:
    known = vocabulary.load().words
    return any(
        word.form in known[name] for token in tokens for word in token.words for name in lists
    )
