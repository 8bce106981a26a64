"""Turns a text query into a rule, fusion weights and the words that are left over."""

from strive_sql.planner.context import Context
from strive_sql.planner.leftovers import is_qualified
from strive_sql.planner.mentions import Mention
from strive_sql.planner.plan import Leftover, Plan, Target
from strive_sql.planner.planner import MAX_QUERY_CHARACTERS, Planner

__all__ = [
    "MAX_QUERY_CHARACTERS",
    "Context",
    "Leftover",
    "Mention",
    "Plan",
    "Planner",
    "Target",
    "is_qualified",
]
