"""Works out who does a phrase's action, to whom, and on which side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from strive_sql.planner.patterns import Match, mention_at, previous, size
from strive_sql.planner.phrases import Phrase, described
from strive_sql.planner.tokens import BOUNDARY, EGO, Token
from strive_sql.planner.vocabulary import Vocabulary

_OPPOSITE = {"left": "right", "right": "left"}
_RELATIVE = frozenset(["that", "which", "the"])


@dataclass
class Roles:
    """Positions of tokens, but for the sides."""

    agents: list[int] = field(default_factory=list)
    patient: int | None = None
    sides: set[str] = field(default_factory=set)
    side_tokens: set[int] = field(default_factory=set)
    covered: set[int] = field(default_factory=set)  # Without the agents, patient and sides.


def assign(
    tokens: Sequence[Token], phrase: Phrase, blocked: frozenset[int], vocabulary: Vocabulary
) -> Roles:
    """Return the phrase's roles. Blocked tokens are negated, or belong to another phrase."""
    match, action = phrase
    has_two_parties = action.by_ego is not None
    roles = Roles(patient=match.object, covered=match.checked)
    if action.by_side:
        own = roles.covered if match.matched else _guessed_side(tokens, match)
        sides = [at for at in own if tokens[at].form in _OPPOSITE]
        _take_sides(roles, tokens, [at for at in sides if not _is_emphasis(tokens, at, own)])

    subject = described(tokens, match)
    if subject is not None:
        roles.patient = None
    else:
        subject = _subject(tokens, match.start, blocked, vocabulary)
        if has_two_parties and roles.patient is None:
            roles.patient = mention_at(tokens, match.end)

    agent = _read_details(roles, tokens, phrase, subject, blocked)
    agent = match.subject if agent is None else agent
    if has_two_parties and roles.patient is None:
        if agent is not None or _is_passive(tokens, match, vocabulary):
            subject, roles.patient = None, subject
        elif subject and tokens[subject - 1].classes and not tokens[subject].lead - _RELATIVE:
            roles.patient = subject - 1  # "A truck that we overtake."
    agent = subject if agent is None else agent
    if agent is None:
        return roles

    roles.agents = [agent]
    if agent >= 2 and tokens[agent - 1].form == "and" and tokens[agent - 2].classes:
        if action.is_mutual and roles.patient is None:
            roles.patient = agent - 2  # "The ego and a truck collide."
        elif tokens[agent].has_s_ending:
            roles.agents.insert(0, agent - 2)  # "Cars and trucks turning" asks for either.
    return roles


def _is_emphasis(tokens: Sequence[Token], at: int, phrase: set[int]) -> bool:
    """The "right" of "cuts right in front" is no side."""
    return at + 1 in phrase and tokens[at + 1].form in ("in", "infront", "ahead")


def _guessed_side(tokens: Sequence[Token], span: Match) -> set[int]:
    """A guess matches no token, but a side at its end can only be the action's."""
    is_origin = any(token.form == "from" for token in tokens[span.start : span.end])
    return set() if is_origin else {span.end - 1}


def _subject(
    tokens: Sequence[Token], start: int, blocked: frozenset[int], vocabulary: Vocabulary
) -> int | None:
    mentions = [at for at in range(start) if tokens[at].classes and at not in blocked]
    free = [at for at in mentions if not _follows_preposition(tokens, at, vocabulary)]
    before = previous(tokens, start)
    if not free:
        return before if before in mentions else None
    last = free[-1]
    if last - 1 in free and before is not None and before > last:
        return last - 1  # "The truck we are following turns."
    # A second verb shares the first one's subject: "we see a truck and brake".
    shares_subject = before is not None and BOUNDARY in tokens[before].keys
    return free[0] if shares_subject else last


def _follows_preposition(tokens: Sequence[Token], mention: int, vocabulary: Vocabulary) -> bool:
    for at in reversed(range(max(mention - 4, 0), mention)):
        if tokens[at].form in vocabulary.words["prepositions"]:
            # "With" and "of" also open a query: "scenes with a bus ahead that turns".
            opens_query = at == 0 and tokens[at].form in vocabulary.words["filler"]
            return not opens_query and mention_at(tokens, at + 1) == mention
    return False


def _is_passive(tokens: Sequence[Token], match: Match, vocabulary: Vocabulary) -> bool:
    forms = [tokens[at].form for at in match.matched]
    if not any(form.endswith("ed") or form in vocabulary.words["participles"] for form in forms):
        return False
    before = previous(tokens, match.start)
    helpers = {w for t in tokens[(before or 0) + 1 : match.start + 1] for w in t.lead}
    helpers.update(tokens[match.start].lead, [] if before is None else [tokens[before].form])
    is_noun = not helpers.isdisjoint(("a", "an", "the"))  # "There is a cut-in."
    return "overtaken" in forms or (bool(helpers & vocabulary.words["passive"]) and not is_noun)


def _read_details(
    roles: Roles,
    tokens: Sequence[Token],
    phrase: Phrase,
    subject: int | None,
    blocked: frozenset[int],
) -> int | None:
    """Take in the details that the phrase's clause gives, and return any agent that they name."""
    match, action = phrase
    start = match.start
    while start > 0 and BOUNDARY not in tokens[start - 1].keys:
        start -= 1
    agent = None
    at = start
    while at < len(tokens) and (at < match.end or BOUNDARY not in tokens[at].keys):
        is_stranger = tokens[at].classes and at not in (subject, roles.patient, agent)
        if at >= match.end and is_stranger and not any(action.details.at(tokens, at)):
            break  # What follows is about someone else.
        details = [
            (detail, kind)
            for detail, kind in action.details.at(tokens, at)
            if blocked.union(match.matched).isdisjoint(detail.matched)
            and (detail.object is None or _may_be_patient(tokens, detail.object, roles))
            and (detail.object is None or detail.object != subject)
            and (detail.subject is None or (agent is None and at >= match.end))
            # "Ego turns by a bus" already has the only party that a turn takes.
            and (detail.subject is None or subject is None or action.by_ego is not None)
        ]
        if not details:
            at += 1
            continue
        detail, kind = max(details, key=lambda found: size(found[0]))
        if kind == "implied":
            roles.covered.update(detail.checked)
        else:
            _take_sides(roles, tokens, detail.matched, flip=kind == "opposite_side")
        if roles.patient is None:
            roles.patient = detail.object
        elif detail.object is not None and detail.object != roles.patient:
            roles.covered.add(detail.object)
        agent = agent if detail.subject is None else detail.subject
        at = detail.end
    return agent


def _may_be_patient(tokens: Sequence[Token], at: int, roles: Roles) -> bool:
    """Only the ego can be named twice: "the car ahead of us leaves our lane"."""
    if roles.patient is None or roles.patient == at:
        return True
    return EGO in tokens[at].keys & tokens[roles.patient].keys


def _take_sides(
    roles: Roles, tokens: Sequence[Token], positions: Sequence[int], flip: bool = False
) -> None:
    sides = [tokens[at].form for at in positions if tokens[at].form in _OPPOSITE]
    roles.sides.update(_OPPOSITE[side] if flip else side for side in sides)
    roles.side_tokens.update(positions)
    roles.covered.difference_update(positions)
