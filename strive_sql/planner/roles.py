"""Gathers what a clause says about one verb: its side, its voice, and who else takes part."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.patterns import Match, mention_at, previous, size
from strive_sql.planner.phrases import Found
from strive_sql.planner.tokens import BOUNDARY, EGO, Token
from strive_sql.planner.vocabulary import Action, Vocabulary

_OPPOSITE = {"left": "right", "right": "left"}


@dataclass
class Roles:
    verb: Lexeme
    # The tokens of a party that the grammar must read just before the verb, or just after it.
    before: range = range(0)
    after: range = range(0)


def assign(
    tokens: Sequence[Token],
    match: Match,
    action: Action,
    owners: Mapping[int, Found],
    vocabulary: Vocabulary,
) -> Roles:
    """Return the verb's roles. `owners` has the phrase that each token belongs to."""
    terminal = "RELATION" if action.takes_object else "ACTION"
    verb = Lexeme(terminal, match.start, match.end, match.checked, action)
    roles = Roles(verb)
    if action.details is None:
        return roles
    if action.by_side:
        own = verb.covers if match.matched else _guessed_side(tokens, match)
        sides = [at for at in own if tokens[at].form in _OPPOSITE]
        _take_sides(verb, tokens, [at for at in sides if not _is_emphasis(tokens, at, own)])

    start = match.start
    while start > 0 and BOUNDARY not in tokens[start - 1].keys:
        if tokens[start - 1].classes and EGO not in tokens[start - 1].keys:
            break  # What comes before the verb's own subject is about someone else.
        start -= 1
    has_subject = any(token.classes for token in tokens[: match.start])
    is_participle = _is_participle(tokens, match, vocabulary)
    other = match.object
    if other is None and action.takes_object:
        other = mention_at(tokens, match.end)
    if match.subject is not None and not has_subject:
        roles.before = range(match.subject, match.subject + 1)

    for detail, kind in _details(tokens, match, action, start, other, owners):
        if detail.subject is not None:
            party = range(detail.matched[0] + 1, detail.subject + 1)
            is_by = tokens[detail.start].form == "by"
            if not has_subject and not roles.before and (is_by or detail.start == match.end):
                roles.before = range(party.start, party.stop)
            elif is_by and is_participle and action.takes_object and other is None:
                roles.after, other = party, detail.subject
            else:
                continue
        if detail.object is not None and detail.object != other:
            is_ego = EGO in tokens[detail.object].keys
            if other is None and detail.start >= match.end:
                other = detail.object
            elif is_ego and (other is None or EGO in tokens[other].keys):
                verb.covers.add(detail.object)  # "The car ahead of us leaves our lane."
            else:
                continue
        if kind == "implied":
            verb.covers |= detail.checked
        else:
            # In "passes a bus on its left", the side is the passer's.
            is_own = action.name == "overtaking" and other is not None and not roles.after
            is_own = is_own and any("its" in tokens[at].lead for at in detail.matched)
            _take_sides(verb, tokens, detail.matched, flip=is_own or kind == "opposite_side")
    verb.is_passive = bool(roles.after) or (
        other is None and is_participle and _has_passive_helper(tokens, match, vocabulary)
    )
    if action.kind == "encounter" and has_subject and other is None:
        verb.is_passive |= _is_undergone(tokens, match, vocabulary)
    is_particle = action.kind == "encounter" and tokens[match.end - 1].form in ("in", "out")
    verb.is_closed = other is None and (verb.is_passive or is_particle)
    return roles


def _details(
    tokens: Sequence[Token],
    match: Match,
    action: Action,
    start: int,
    other: int | None,
    owners: Mapping[int, Found],
) -> Iterator[tuple[Match, str]]:
    """Yield the details in the verb's clause, up to the next verb or the next stranger."""
    assert action.details
    at = start
    while at < len(tokens):
        fitting = [
            (detail, kind)
            for detail, kind in action.details.at(tokens, at)
            if all(_may_take(owners.get(each), detail, match) for each in detail.matched)
        ]
        if fitting:
            detail, kind = max(fitting, key=lambda found: size(found[0]))
            yield detail, kind
            at = detail.end
            continue
        meaning = owners[at].meaning if at in owners else None
        is_verb = isinstance(meaning, Action) and meaning.kind != "preposition"
        is_past = at >= match.end and (other is None or at > other)
        if is_past and (is_verb or tokens[at].classes or BOUNDARY in tokens[at].keys):
            return
        at += 1


def _may_take(owner: Found | None, detail: Match, verb: Match) -> bool:
    """A detail may swallow a whole phrase, as "to the left", but not part of one, nor an event."""
    if owner is None:
        return True
    is_event = isinstance(owner.meaning, Action) and bool(owner.meaning.events)
    return owner.match != verb and not is_event and set(owner.match.matched) <= set(detail.matched)


def _is_emphasis(tokens: Sequence[Token], at: int, phrase: set[int]) -> bool:
    """The "right" of "cuts right in front" is no side."""
    return at + 1 in phrase and tokens[at + 1].form in ("in", "infront", "ahead")


def _guessed_side(tokens: Sequence[Token], span: Match) -> set[int]:
    """A guess matches no token, but a side at its end can only be the action's."""
    is_origin = any(token.form == "from" for token in tokens[span.start : span.end])
    return set() if is_origin else {span.end - 1}


def _is_participle(tokens: Sequence[Token], match: Match, vocabulary: Vocabulary) -> bool:
    forms = [tokens[at].form for at in match.matched]
    if forms and forms[-1] == "by":  # The phrase itself has the agent: "surrounded by".
        return False
    return any(form.endswith("ed") or form in vocabulary.words["participles"] for form in forms)


def _has_passive_helper(tokens: Sequence[Token], match: Match, vocabulary: Vocabulary) -> bool:
    before = previous(tokens, match.start)
    helpers = {w for t in tokens[(before or 0) + 1 : match.start + 1] for w in t.lead}
    helpers.update(tokens[match.start].lead, [] if before is None else [tokens[before].form])
    is_noun = not helpers.isdisjoint(vocabulary.words["articles"])  # "There is a cut-in."
    is_overtaken = tokens[match.start].form == "overtaken"
    return is_overtaken or (bool(helpers & vocabulary.words["passive"]) and not is_noun)


def _is_undergone(tokens: Sequence[Token], match: Match, vocabulary: Vocabulary) -> bool:
    """Someone else cuts in in "ego brakes after a cut-in", unlike in "ego makes a cut-in"."""
    is_noun = not tokens[match.start].lead.isdisjoint(vocabulary.words["articles"])
    return is_noun and tokens[match.start - 1].form in vocabulary.words["undergoing"]


def _take_sides(
    verb: Lexeme, tokens: Sequence[Token], positions: Sequence[int], flip: bool = False
) -> None:
    sides = [tokens[at].form for at in positions if tokens[at].form in _OPPOSITE]
    verb.sides.update(_OPPOSITE[side] if flip else side for side in sides)
    verb.side_tokens.update(positions)
    verb.covers.difference_update(positions)
