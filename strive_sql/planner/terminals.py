"""Settles which terminal of the grammar each lexeme is, from its neighbours.

"Passing" is a verb in "a car passing buses", and an adjective in "a car near passing buses".
"""

from collections.abc import Iterator
from dataclasses import replace

from strive_sql.planner.ellipsis import DIRECTIONS
from strive_sql.planner.known import METADATA
from strive_sql.planner.lexemes import Lexeme
from strive_sql.planner.lexer import Lexer
from strive_sql.planner.tokens import Quantity
from strive_sql.planner.vocabulary import Action, Vocabulary

_TAKE_REACH = (
    "near close far ahead behind directly_ahead directly_behind left right either_side both_sides "
    "beside in_path"
)
_UNKNOWN = Action("unknown", "verb")
_UNKNOWN_DEED = Action("unknown", "state")
_NOBODY = {"nothing": "any", "nobody": "road_user"}
_SETTING_PREPOSITIONS = ("at", "in", "with")


def assign(lexer: Lexer, vocabulary: Vocabulary) -> list[Lexeme]:
    return _Reader(lexer, vocabulary).read()


class _Reader:
    def __init__(self, lexer: Lexer, vocabulary: Vocabulary) -> None:
        self._lexer = lexer
        self._tokens = lexer.tokens
        self._words = vocabulary.words
        self._actions = vocabulary.actions
        self._out: list[Lexeme] = []
        self._items = lexer.lexemes()
        self._items = list(self._with_negations_read())
        self._join_neighbours()

    def read(self) -> list[Lexeme]:
        for at, item in enumerate(self._items):
            if item.terminal == "JOINT":
                self._joint(at, item)
            elif item.terminal == "NOT":
                continue  # The phrase that it negates brings it in.
            elif self._starts_nominal(at, self._expects_noun(item)):
                self._nominal(at, item)
            elif item.action:
                self._phrase(at, item)
            elif item.terminal == "COUNT" and self._last().joint and len(self._out) > 1:
                self._out.append(Lexeme("NOUN", item.start, item.end))  # "And one on the left."
        return self._out

    def _with_negations_read(self) -> Iterator[Lexeme]:
        """Leave out all that a negation rules out, unless it is clear what it negates."""
        scopes = {each.words.start: each.scope for each in self._lexer.negations}
        skipped = range(0)
        for at, item in enumerate(self._items):
            if item.start in skipped:
                continue
            if item.terminal != "NOT":
                yield item
                continue
            form, after = self._tokens[item.start].form, self._at(at + 1)
            is_clear = self._lexer.unplaced.isdisjoint(range(item.end, after.start))
            is_nominal = is_clear and self._starts_nominal(at + 1, True)
            none = replace(item, terminal="COUNT", quantity=Quantity("count", 0, 0))
            if is_nominal and form == "no":
                yield none
            elif form in _NOBODY:
                anyone = replace(self._tokens[item.start], classes=(_NOBODY[form],))
                yield from (none, Lexeme("NOUN", item.end, item.end, noun=anyone))
            elif is_nominal and form in ("without", "w/o"):
                yield item
                yield Lexeme("RELATION", item.end, item.end, action=self._actions["with"])
            elif is_clear and after.action and form not in ("-", *self._words["cessations"]):
                yield item
            else:
                skipped = scopes[item.start]

    def _join_neighbours(self) -> None:
        """Make one lexeme of "at | night" and of ", | then", and put "group" before its noun."""
        joined: list[Lexeme] = []
        for at, item in enumerate(self._items):
            last = joined[-1] if joined and joined[-1].end == item.start else Lexeme("")
            is_setting = last.name in _SETTING_PREPOSITIONS or last.joint == "while"
            if (item.action is METADATA and is_setting) or (item.joint and last.joint == "and"):
                item.covers |= joined.pop().covers
                item.start = last.start
            if item.name == "lead" and last.noun and self._is_possessor(last, item):
                joined.pop()  # It is the ego that is led, so any other possessor is left over.
                item.covers |= last.covers if last.noun.classes == ("ego",) else set()
            is_group = item.quantity and item.quantity.kind == "group"
            if is_group and not self._starts_nominal(at, True):
                if last.name == "in":  # "Pedestrians in a group."
                    item.covers |= joined.pop().covers
                if joined and joined[-1].noun and last.terminal:
                    joined.insert(-1, item)
                elif (token := self._tokens[item.start]).form.startswith("crowd"):
                    people = replace(token, classes=("pedestrian",), lead=frozenset())
                    joined += [item, Lexeme("NOUN", item.end, item.end, noun=people)]
                continue
            joined.append(item)
        self._items = joined

    def _is_possessor(self, noun: Lexeme, after: Lexeme) -> bool:
        return "'s" in self._tokens[after.start].lead or self._tokens[noun.start].form == "our"

    def _joint(self, at: int, item: Lexeme) -> None:
        last = self._last()
        is_unknown = last.terminal == "NOUN" and last.end in self._lexer.unplaced
        if is_unknown and self._tokens[last.end].lead & self._words["relatives"]:
            # The bus turns in "near a bus that honks and turns".
            self._out += [Lexeme("_THAT"), Lexeme("ACTION", action=_UNKNOWN_DEED)]
        if item.joint in ("and", "or"):
            item.terminal = item.joint.upper()
            if self._last().terminal == "ADJECTIVE":
                self._out += [item] if item.joint == "or" else []
                return
            noun = self._noun_after(at + 1, self._last().terminal == "NOUN")
            if noun is not None:
                has_verb = any(each.action and each.terminal != "ADJECTIVE" for each in self._out)
                opens_clause = (has_verb and self._is_finite(noun + 1)) or self._is_setting(noun)
                # The car is no second object in "a bus behind us and a car ahead".
                sides = {self._relation().name, self._at(noun + 1).name}
                opens_clause |= last.terminal == "NOUN" and sides <= set(DIRECTIONS)
                item.terminal = "JOINT" if opens_clause else f"{item.terminal}_NOUN"
        if self._out or item.terminal == "JOINT":
            self._out.append(item)

    def _nominal(self, at: int, item: Lexeme) -> None:
        last, lead = self._last(), self._lead(at)
        if last.terminal not in ("COUNT", "ADJECTIVE", "OR") and not self._wants_object(last):
            noun = self._noun_after(at, True)
            if last.terminal and not last.joint and lead & self._words["possession"]:
                self._out.append(Lexeme("RELATION", action=self._actions["with"]))
            elif last.noun and noun is not None and self._is_setting(noun):
                self._out.append(Lexeme("JOINT", joint="and"))
            elif self._follows_unknown_verb(at):
                self._out.append(Lexeme("RELATION", action=_UNKNOWN))
            elif last.noun and noun is not None and self._at(noun + 1).terminal == "RELATION":
                self._out.append(Lexeme("_WHOM"))
            elif last.noun and noun is not None and lead & self._words["relatives"]:
                is_stranded = self._at(noun + 2).terminal == "RELATION"
                self._out += [Lexeme("_STRANDED")] if is_stranded else []
        if "the" in lead and (head := self._noun_after(at, True)) is not None:
            self._items[head].is_definite = True
        if item.action:
            item.terminal = "ADJECTIVE"
        self._add(at, item)

    def _phrase(self, at: int, item: Lexeme) -> None:
        assert item.action
        if item.kind in ("distance", "time", "duration"):
            takers = _TAKE_REACH.split() if item.kind == "distance" else ["headway"]
            takes_reach = self._at(at + 1).name in takers
            is_adjacent = self._at(at + 1).start == item.end
            item.terminal = "REACH" if takes_reach and is_adjacent else "ACTION"
        last = self._last()
        item.is_finite = self._is_finite(at)
        forms = [token.form for token in self._tokens[item.start : item.end]] or [""]
        item.wants_object = self._wants_object(item) and item.name != "oncoming"
        item.is_dangling = item.action.takes_object and forms[-1] in self._words["dangling"]
        item.is_origin = forms[0] == "from"
        item.is_reciprocal = forms[-1] in self._words["reciprocals"] or forms.count("side") == 2
        opener = self._relation()
        is_owned = opener.covers and self._tokens[opener.start].form == "whose"
        # No clause follows the bus in "on the bus's left that turns".
        is_free = last.terminal == "NOUN" and last.end >= opener.end
        if is_free and (is_owned or self._lead(at) & self._words["relatives"]):
            self._out.append(Lexeme("_THAT"))
        elif last.terminal != "REACH":
            if not last.terminal or (last.joint and item.is_finite):
                self._add_unknown_noun(range(last.end, item.start))
            self._out += [Lexeme("_FINITE")] if item.is_finite else []
        self._add(at, item)
        if self._wants_object(item) and self._noun_after(at + 1, True) is None:
            self._add_unknown_noun(range(item.end, item.end + 1))

    def _is_setting(self, noun: int) -> bool:
        """Whether this noun is the subject, after an opening such as "at a crosswalk"."""
        has_party = any(each.noun and each.noun.classes for each in self._out)
        token = self._at(noun).noun
        return not has_party and bool(token and token.classes) and self._last().terminal == "NOUN"

    def _follows_unknown_verb(self, at: int) -> bool:
        """As "a bus" does in "people boarding a bus that stops", where the people do not stop."""
        last, start = self._last(), self._at(at).start
        has_party = any(each.noun and each.noun.classes for each in self._out)
        unknown = self._lexer.unplaced.intersection(range(last.end, start))
        return has_party and not last.joint and bool(unknown)

    def _add(self, at: int, item: Lexeme) -> None:
        self._out += [self._at(at - 1), item] if self._at(at - 1).terminal == "NOT" else [item]

    def _add_unknown_noun(self, span: range) -> None:
        """Stand in for words such as "the tree", so that no default is taken in their place."""
        if not self._lexer.unplaced.isdisjoint(span):
            self._out.append(Lexeme("NOUN", span.start, span.stop))

    def _at(self, at: int) -> Lexeme:
        end = len(self._tokens)
        return self._items[at] if 0 <= at < len(self._items) else Lexeme("", end, end)

    def _last(self) -> Lexeme:
        return self._out[-1] if self._out else Lexeme("")

    def _relation(self) -> Lexeme:
        relations = (each for each in reversed(self._out) if each.terminal == "RELATION")
        return next(relations, Lexeme(""))

    def _lead(self, at: int) -> set[str]:
        """Return the articles and auxiliaries between a lexeme and the one before."""
        before = at - 2 if self._at(at - 1).terminal == "NOT" else at - 1
        start = self._at(at).start
        first = min(self._at(before).end, start) if before >= 0 else 0
        return {word for token in self._tokens[first : start + 1] for word in token.lead}

    def _wants_object(self, item: Lexeme) -> bool:
        """Tell "ahead of" from "ahead"."""
        if item.terminal != "RELATION" or item.is_closed:
            return False
        return (
            item.start == item.end or self._tokens[item.end - 1].form not in self._words["closers"]
        )

    def _expects_noun(self, item: Lexeme) -> bool:
        last = self._last()
        if item.name == "plain":
            return True
        if last.joint:  # "While passing buses" has the subject of the clause before.
            is_object = last.joint in ("and", "or") and len(self._out) > 1 and self._out[-2].noun
            return item.terminal != "RELATION" or bool(is_object) or item.name == "oncoming"
        return last.terminal in ("", "COUNT", "ADJECTIVE") or self._wants_object(last)

    def _starts_nominal(self, at: int, is_expected: bool) -> bool:
        return self._noun_after(at, is_expected) is not None

    def _noun_after(self, start: int, is_expected: bool) -> int | None:
        """Return the noun of the nominal that starts here, as in "two parked cars"."""
        has_adjective = False
        for at in range(start, len(self._items)):
            item = self._items[at]
            has_article = bool(self._lead(at) & self._words["articles"])
            if has_article and has_adjective and self._at(at - 1).name != "plain":
                return None
            if item.terminal == "NOUN":
                return None if has_adjective and item.noun and item.noun.place else at
            if item.terminal == "COUNT" and not has_adjective:
                is_expected = True
            elif self._may_be_adjective(item) and (is_expected or has_article):
                has_adjective = is_expected = True
            elif not (item.terminal == "NOT" and at > start) and not (
                has_adjective and item.joint in ("and", "or") and self._at(at + 1).action
            ):
                return None
        return None

    def _may_be_adjective(self, item: Lexeme) -> bool:
        if not item.action or item.quantity or item.start == item.end:
            return False
        own = sorted(item.covers | item.side_tokens) or [item.start]
        has_noun_inside = any(
            token.classes for token in self._tokens[item.start : min(own[-1], item.end - 1)]
        )
        if item.name == "closest" or has_noun_inside:  # "Waiting for a bus to pass."
            return item.name == "closest"
        last = self._tokens[min(own[-1], item.end - 1)]
        if item.action.kind == "preposition":
            return last.form in self._words["adjectives"] and item.end == item.start + 1
        return not last.has_s_ending and last.form not in self._words["prepositions"]

    def _is_finite(self, at: int) -> bool:
        """Tell "turns" and "is turning", which go with the subject, from "turning"."""
        at += self._at(at).terminal == "NOT"
        item = self._at(at)
        if not item.action or item.start == item.end:
            return False
        if self._lead(at) & self._words["auxiliaries"]:
            return True
        first = self._tokens[item.start]
        is_verb = item.action.kind != "preposition" and not item.quantity and not item.test
        is_bare = bool(item.action.events) and first.form in self._words["bare_verbs"]
        is_bare &= first.lead.isdisjoint(self._words["articles"])  # "Making a turn."
        return is_verb and (first.has_s_ending or is_bare)
