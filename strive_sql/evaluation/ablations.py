"""STRIVE-D's ablations, each as an edit of a query's plan. Nothing is written to the database."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from strive_sql.client import Client
from strive_sql.evaluation.retrieval_runs import PlanRow, json_of
from strive_udf import rules
from strive_udf.calls import Rule, all_of, call
from strive_udf.node import Node

_WEIGHTS = {branch: f"{branch}_weight" for branch in ("rule", "dense", "text")}


class Ablations:
    """`edits` maps each ablation's name to a function of a query and its plan."""

    def __init__(self, client: Client, collection: str) -> None:
        self._client, self._collection = client, collection
        self._library = rules.Vocabulary(**json_of(client, "strive.vocabulary", collection))
        shipped = json_of(client, "strive.vocabulary", None)
        self._uncalibrated = rules.Vocabulary(**shipped)
        self.edits: dict[str, Callable[[str, PlanRow], PlanRow]] = {
            **{f"{branch} alone": partial(_alone, branch) for branch in _WEIGHTS},
            **{f"no {branch}": partial(_removed, branch) for branch in _WEIGHTS},
            "binary scores": _binary,
            "no gates": partial(self._rewritten, _without_gates),
            "no selector": partial(self._rewritten, _without_selector),
            "no calibration": self._without_calibration,
        }

    def _rewritten(self, edit: Callable[[Rule], Rule], _query: str, plan: PlanRow) -> PlanRow:
        library = replace(
            self._library,
            events=edit(self._library.events),
            mining_rules=edit(self._library.mining_rules),
        )
        return self._with_rule(plan, edit(plan["rule"]), library)

    def _without_calibration(self, query: str, plan: PlanRow) -> PlanRow:
        unfitted = json_of(self._client, "strive.consult_planner", query, self._collection)
        weights = {name: unfitted["plan"][name] for name in _WEIGHTS.values()}
        return self._with_rule(plan | weights, plan["rule"], self._uncalibrated)

    def _with_rule(self, plan: PlanRow, rule: Rule, library: rules.Vocabulary) -> PlanRow:
        """Write the rule's events out, since by name the server would take the collection's."""
        if rule is None:
            return plan
        tree = rules.parse(rule, library)
        if tree == rules.parse(plan["rule"], self._library):
            return plan
        return plan | {"rule": _as_json(tree), "targets": None}


def _alone(branch: str, _query: str, plan: PlanRow) -> PlanRow:
    return plan | dict.fromkeys(_WEIGHTS.values(), 0) | {_WEIGHTS[branch]: 1}


def _removed(branch: str, _query: str, plan: PlanRow) -> PlanRow:
    return plan | {_WEIGHTS[branch]: 0}


def _binary(_query: str, plan: PlanRow) -> PlanRow:
    """A rule with no scores gives 1 wherever its subject holds."""
    return plan | {"rule": plan["rule"] and call("rule", subject=plan["rule"]), "targets": None}


def _without_gates(rule: Rule) -> Rule:
    if isinstance(rule, list):
        return [_without_gates(part) for part in rule]
    if not isinstance(rule, dict):
        return rule
    is_flat = rule.get("op") == "rule"
    return {k: _without_gates(v) for k, v in rule.items() if not (is_flat and k == "gates")}


def _without_selector(rule: Rule, is_subject: bool = False) -> Rule:
    if isinstance(rule, list):
        return [_without_selector(part, is_subject) for part in rule]
    if not isinstance(rule, dict):
        return rule
    if rule.get("op") == "objects" and is_subject:
        return call("objects", classes=["any"])
    if rule.get("op") == "closest":
        return _without_selector(rule.get("subject") or call("objects", classes=["any"]), True)
    return {
        name: _without_selector(part, name == "subject" or (is_subject and name == "signals"))
        for name, part in rule.items()
    }


def _as_json(value: Any) -> Rule:
    if isinstance(value, tuple):
        return [_as_json(item) for item in value]
    if not isinstance(value, Node):
        return value
    arguments = {name: _as_json(part) for name, part in value.arguments.items()}
    if value.op == "event":
        return all_of(arguments["subject"], call("during", signal=arguments["definition"]))
    return call(value.op, **arguments)
