"""What an ingest did."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

Outcome = Literal["loaded", "replaced", "unchanged"]


@dataclass
class IngestReport:
    collection: str
    logs: Counter[Outcome] = field(default_factory=Counter)
    captions: Counter[Outcome] = field(default_factory=Counter)  # Counted by log.
    metadata: Counter[Outcome] = field(default_factory=Counter)
    expected_log_count: int | None = None  # An estimate, for progress bars.
    clip_count: int = 0
    track_count: int = 0
    sample_count: int = 0
    errors: list[str] = field(default_factory=list)
    skipped_files: list[str] = field(default_factory=list)
    unmapped_categories: set[str] = field(default_factory=set)  # Stored as class "other".
    own_fields: set[str] = field(default_factory=set)  # Which no built-in rule reads.
    waiting_log_ids: list[str] = field(default_factory=list)  # Captions or metadata, but no log.
