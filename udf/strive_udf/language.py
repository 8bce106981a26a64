"""The whole rule language. Importing a module of operators registers them."""

from strive_udf import operators, pair_shorthands, relations, temporal, track_shorthands, trends
from strive_udf.registry import OPERATORS

__all__ = ["OPERATORS", "TOPICS"]

TOPICS = {
    "Signals and logic": operators,
    "Time": temporal,
    "Trends and scales": trends,
    "Relations": relations,
    "Shorthands for one track": track_shorthands,
    "Shorthands for relations": pair_shorthands,
}
