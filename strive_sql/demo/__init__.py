"""Seeded synthetic traffic with known events, for the demo, the tests and the benchmarks."""

from strive_sql.demo.drive import Drive, KnownEvent, items
from strive_sql.demo.generate import traffic
from strive_sql.demo.scenarios import BUS_DECOYS, SCENARIOS

__all__ = ["BUS_DECOYS", "SCENARIOS", "Drive", "KnownEvent", "items", "traffic"]
