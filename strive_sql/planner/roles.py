"""Works out who does a phrase's action, to whom, and on which side."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from strive_sql.planner.patterns import Match, mention_at, previous, size
from strive_sql.planner.phrases import Phrase, described
from strive_sql.planner.tokens import BOUNDARY, Token
from strive_sql.planner.vocabulary import Vocabulary

_OPPOSITE = {"left": "right", "right": "left"}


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
    roles = Roles(patient=match.object, covered=set(match.matched) - set(match.unchecked))
    if action.by_side:
        _take_sides(roles, tokens, [at for at in roles.covered if tokens[at].form in _OPPOSITE])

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
        elif tokens[agent].form.endswith("s") and tokens[agent].form != "bus":
            roles.agents.insert(0, agent - 2)  # "Cars and trucks turning" asks for either.
    return roles


_RELATIVE = frozenset(["that", "which", "the"])


def _subject(
    tokens: Sequence[Token], start: int, blocked: frozenset[int], vocabulary: Vocabulary
) -> int | None:
    mentions = [at for at in range(start) if tokens[at].classes and at not in blocked]
    free = [at for at in mentions if not _follows_preposition(tokens, at, vocabulary)]
    before = previous(tokens, start)
    if not free:
        return before if before in mentions else None
    # A second verb shares the first one's subject: "we see a truck and brake".
    shares_subject = before is not None and BOUNDARY in tokens[before].keys
    return free[0] if shares_subject else free[-1]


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
        if at >= match.end and tokens[at].classes and at not in (subject, roles.patient):
            is_free = not any(action.details.at(tokens, at))
            if is_free:
                break  # What follows is about someone else.
        details = [
            (detail, kind)
            for detail, kind in action.details.at(tokens, at)
            if blocked.union(match.matched).isdisjoint(detail.matched)
            and (detail.object is None or roles.patient in (None, detail.object))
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
            roles.covered.update(set(detail.matched) - set(detail.unchecked))
        else:
            _take_sides(roles, tokens, detail.matched, flip=kind == "opposite_side")
        roles.patient = roles.patient if detail.object is None else detail.object
        agent = agent if detail.subject is None else detail.subject
        at = detail.end
    return agent


def _take_sides(
    roles: Roles, tokens: Sequence[Token], positions: Sequence[int], flip: bool = False
) -> None:
    sides = [tokens[at].form for at in positions if tokens[at].form in _OPPOSITE]
    roles.sides.update(_OPPOSITE[side] if flip else side for side in sides)
    roles.side_tokens.update(positions)
    roles.covered.difference_update(positions)
