"""Groups a query's words into tokens: mentions of road users, scenery, and single words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from strive_sql.planner import quantities
from strive_sql.planner.patterns import mention_at
from strive_sql.planner.tokens import (
    ADVERB,
    BOUNDARY,
    EGO,
    FIRST,
    LANE,
    MENTION,
    NUMBER,
    PLACE,
    THING,
    VEHICLE,
    Token,
    words_of,
)
from strive_sql.planner.vocabulary import Noun, Vocabulary
from strive_sql.planner.words import Word
from strive_udf.taxonomy import CLASSES, SUBCLASSES, expand

_KEYS_BY_LIST = {
    "adverbs": (ADVERB,),
    "numbers": (NUMBER,),
    "conjunctions": (BOUNDARY,),
    "subordinators": (BOUNDARY,),
    "filler": (),
    "relations": (),
    "directions": (),
    "negators": (),
}
_EXCEPT = (("except", "for"), ("except",), ("excluding",), ("other", "than"), ("apart", "from"))
_ADJECTIVES = ("another", "other", "lead", "preceding")  # In those lists, yet before nouns.


def tokenize(words: Sequence[Word], vocabulary: Vocabulary) -> list[Token]:
    """Return the tokens that may carry meaning. Every word that is left out is filler."""
    singles = quantities.merge([_single(word, vocabulary) for word in words])
    tokens: list[Token] = []
    lead: set[str] = set()
    at = 0
    while at < len(singles):
        nouns = [(match.end, noun) for match, noun in vocabulary.nouns.at(singles, at)]
        end, noun = max(nouns, key=lambda found: found[0], default=(at + 1, None))
        token = _noun(singles[at:end], noun) if noun else singles[at]
        at = end
        if noun and noun.kind == "filler":
            continue
        if not noun and token.form in vocabulary.words["skipped"]:
            lead.add(token.form)
        elif tokens or token.quantity or not _is_opener(token, singles[at:], vocabulary):
            opens = (
                [FIRST] if token.quantity and token.quantity.kind == "count" and not tokens else []
            )
            keys = token.keys.union(opens, (f"^{word}" for word in lead))
            is_changed = lead or opens
            tokens.append(replace(token, lead=frozenset(lead), keys=keys) if is_changed else token)
            lead.clear()
    return _with_pronouns_read(_less_exceptions(_join_alternatives(tokens)))


def _is_opener(token: Token, rest: Sequence[Token], vocabulary: Vocabulary) -> bool:
    """Tell "when a bus turns" from "when a bus turns, a car stops", which is about the car."""
    starts = vocabulary.words["articles"] | {"ego", "we"}
    has_main_clause = token.form in ("when", "whenever", "with") and any(
        first.form == "," and second.form in starts for first, second in pairwise(rest)
    )
    return token.form in vocabulary.words["openers"] and not has_main_clause


def _with_pronouns_read(tokens: list[Token]) -> list[Token]:
    """Give "another" the subject's classes, as in "a bus following another"."""
    subject = None
    for at, token in enumerate(tokens):
        if subject and token.form in ("another", "others") and tokens[at - 1].form != "one":
            after = tokens[at + 1 : at + 2]
            is_adjective = mention_at(tokens, at + 1) is not None or any(
                not (each.lead or each.has_s_ending or each.keys.isdisjoint((THING, PLACE)))
                for each in after
            )
            if not is_adjective:
                classes = ("vehicle",) if EGO in subject.keys else subject.classes
                tokens[at] = replace(token, keys=frozenset([MENTION]), classes=classes)
        subject = subject or (token if token.classes else None)
    return tokens


def _single(word: Word, vocabulary: Vocabulary) -> Token:
    return Token((word,), *_form_and_keys(word.form, vocabulary))


@lru_cache(4096)
def _form_and_keys(typed: str, vocabulary: Vocabulary) -> tuple[str, frozenset[str]]:
    form = vocabulary.speller.correct(typed)
    lists = [name for name in _KEYS_BY_LIST if form in vocabulary.words[name]]
    kinds = [key for name in lists for key in _KEYS_BY_LIST[name]]
    if any(character.isdigit() for character in form):
        kinds = [NUMBER]
    elif form.endswith("n't"):
        form = "not"
    elif not lists or form in _ADJECTIVES:
        kinds = [ADVERB if form.endswith("ly") else THING]
    return form, vocabulary.speller.bases(form).union([f"={form}"], kinds)


def _noun(singles: Sequence[Token], noun: Noun) -> Token:
    words, last = words_of(singles), singles[-1]
    kinds = {
        MENTION if noun.classes else THING: True,
        EGO: noun.classes == ("ego",),
        VEHICLE: noun.classes in (("car",), ("vehicle",)),
        PLACE: noun.place is not None,
        LANE: noun.kind == "lane" or (noun.place or "").endswith("lane"),
        "traffic": last.form == "traffic",
        "stopsign": noun.classes == ("stop_sign",),
    }
    keys = {key for key, holds in kinds.items() if holds}
    if noun.place:
        keys |= last.keys if len(singles) == 1 else {noun.place}
    narrower = words if noun.kind == "narrower" else ()
    return Token(words, last.form, frozenset(keys), noun.classes, narrower, place=noun.place)


def _less_exceptions(tokens: list[Token]) -> list[Token]:
    """Make one mention of "vehicles other than buses"."""
    for at, token in enumerate(tokens):
        forms = tuple(each.form for each in tokens[at + 1 : at + 3]) if token.classes else ()
        last = next((at + len(each) + 1 for each in _EXCEPT if forms[: len(each)] == each), 0)
        if not 0 < last < len(tokens) or not tokens[last].classes or tokens[last].narrower:
            continue
        is_listed = any(each.form in ("and", ",") for each in tokens[last + 1 : last + 2])
        if is_listed or not SUBCLASSES.keys().isdisjoint(token.classes + tokens[last].classes):
            continue
        kept = expand(token.classes) - expand(tokens[last].classes)
        if kept:
            classes = tuple(name for name in CLASSES if name in kept)
            words = words_of(tokens[at : last + 1])
            tokens[at : last + 1] = [replace(token, words=words, classes=classes)]
    return tokens


def _join_alternatives(tokens: list[Token]) -> list[Token]:
    """Make one mention of "car, van or truck". From the right, as a comma needs a later "or"."""
    open_list = None
    for at in reversed(range(len(tokens) - 2)):
        if at + 2 >= len(tokens) or not tokens[at].classes:
            continue
        last = at + 3 if [t.form for t in tokens[at + 1 : at + 3]] == [",", "or"] else at + 2
        if last == len(tokens) or not tokens[last].classes:
            continue
        link = tokens[last - 1].form
        if link in ("or", "/") or (link == "," and tokens[last] is open_list):
            parts = tokens[at : last + 1]
            open_list = Token(
                words=words_of(parts),
                form=parts[-1].form,
                keys=frozenset([MENTION]),
                classes=tuple(dict.fromkeys(parts[0].classes + parts[-1].classes)),
                narrower=parts[0].narrower + parts[-1].narrower,
                lead=parts[0].lead,
            )
            tokens[at : last + 1] = [open_list]
    return tokens
