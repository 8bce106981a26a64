"""Keeps account of the tokens that a rule expresses. All the others are left over."""

from collections.abc import Callable
from typing import Any

from strive_sql.planner.lexemes import Lexeme
from strive_udf.calls import Rule


class TooLargeError(Exception):
    """The query's alternatives multiply past what a rule may hold."""


class Coverage:
    def __init__(self) -> None:
        self.tokens: set[int] = set()

    def add(self, *lexemes: Lexeme | None) -> None:
        self.tokens.update(*(lexeme.covers for lexeme in lexemes if lexeme))

    def add_sides(self, verb: Lexeme, always: bool = False) -> None:
        """Add the words for a side, if the verb's events have sides."""
        if always or (verb.action and verb.action.by_side):
            self.tokens |= verb.side_tokens

    def attempt(self, build: Callable[..., Rule], *arguments: Any) -> Rule:
        """Return the rule that is built. If there is none, nothing new is covered."""
        before = set(self.tokens)
        rule = build(*arguments)
        if rule is None:
            self.tokens = before
        return rule
