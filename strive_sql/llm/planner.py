"""Plans a query that the grammar does not cover: reuse an event, or adapt one."""

import json
from dataclasses import replace

from strive_sql.llm import adapter, coverage, matcher
from strive_sql.llm.client import Llm
from strive_sql.llm.memo import Memo
from strive_sql.planner import Plan, Target
from strive_sql.planner.plan import Weights, rule_of

# A word counts as checked by its branch, so no branch may be switched off.
_LEAST_WEIGHT = 0.05


class LlmPlanner:
    """Answers are kept by query and context, which has the library's stamp."""

    def __init__(self, llm: Llm) -> None:
        self.llm = llm
        self._matches: Memo[matcher.Match] = Memo()
        self._adaptations: Memo[adapter.Adaptation] = Memo()

    def plan(
        self, query: str, context_json: str, offline: Plan, details_json: str | None
    ) -> Plan | str:
        """Return the plan or, if the adapter needs strive.plan_details, the event to ask it for."""
        key = query, context_json
        context = json.loads(context_json)
        match = self._matches.get(key, lambda: self.llm.ask(matcher.question(query, context)))

        found: adapter.Adaptation | None
        if match.event and match.confidence >= matcher.REUSE_CONFIDENCE:
            rule = rule_of([Target(match.event, match.classes)])
            found = adapter.Adaptation(rule, match.expressed)
        elif not (match.event or match.weights.rule or offline.rule):
            found = adapter.Adaptation(None, frozenset())
        elif details_json is None:
            found = self._adaptations.find(key)
        else:
            question = adapter.question(query, context, offline, json.loads(details_json))
            found = self._adaptations.get(key, lambda: self.llm.ask(question))
        if found is None:
            return match.event or ""

        plan = offline if offline.rule else replace(offline, author="llm")
        if found.rule:
            leftover = coverage.unchecked(query, found.rule, found.expressed, offline)
            every_word = coverage.unchecked(query, found.rule, frozenset(), offline)
            # A weak model must not bring a rule about nothing, or cover less than the grammar.
            if leftover != every_word and len(leftover) <= len(offline.leftover):
                plan = Plan(found.rule, match.confidence, offline.text, leftover, "llm")
        return replace(plan, routed=_normalised(match.weights, bool(plan.rule)))


def _normalised(weights: Weights, has_rule: bool) -> Weights:
    rule, dense, text = (max(weight, _LEAST_WEIGHT) for weight in weights)
    rule *= has_rule
    return Weights(*(round(weight / (rule + dense + text), 6) for weight in (rule, dense, text)))
