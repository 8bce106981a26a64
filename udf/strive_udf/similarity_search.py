"""The body of strive_similar: read the stored profiles a batch at a time, and keep the nearest."""

from collections.abc import Iterator

import numpy as np
import plpy

from strive_udf import similarity, store
from strive_udf.arrays import Ints
from strive_udf.similarity import Profiles
from strive_udf.sql_errors import sql_error

_MOST_ROWS = 10_000
_BATCH_CLIPS = 500  # Under 128 KiB. For more, malloc maps fresh pages each time, which is slower.

_QUERY_CLIP = f"""
    SELECT
        max(l.log_id) AS log_id,
        (SELECT profile FROM strive.motion_profiles WHERE clip_id = $1) AS profile,
        string_agg(drawn.profile, '') AS sample
    FROM strive.clips c
    JOIN strive.logs l USING (log_key)
    LEFT JOIN LATERAL (
        SELECT profile FROM strive.motion_profiles
        WHERE collection = l.collection
        ORDER BY draw
        LIMIT {similarity.SCALE_CLIPS}
    ) drawn ON true
    WHERE c.clip_id = $1
"""
_CLIPS_OF_LOGS = """
    SELECT coalesce(string_agg(int8send(clip_id), ''), '') AS clip_ids
    FROM strive.logs JOIN strive.clips USING (log_key)
    WHERE log_id = ANY ($2) AND collection = coalesce($1, collection)
"""
_PROFILES = f"""
    SELECT
        coalesce(string_agg(int8send(clip_id), ''), '') AS clip_ids,
        coalesce(string_agg(profile, ''), '') AS profiles
    FROM (
        SELECT clip_id, profile FROM strive.motion_profiles
        WHERE clip_id <> $1 AND {{scope}}
        ORDER BY clip_id
        LIMIT {_BATCH_CLIPS}
    ) page
"""


def similar(
    clip_id: int | None, k: int, by: str | None, collection: str | None, log_ids: list[str] | None
) -> tuple[list[int], list[float]]:
    """Return the clips and their scores, best first."""
    _check(k, by, collection)
    if clip_id is None:
        return [], []
    query, sample = _query_clip(clip_id)
    batches = (
        _in_collection(clip_id, collection)
        if log_ids is None
        else _in_logs(clip_id, collection, log_ids)
    )
    clip_ids, distances = similarity.nearest(query, batches, similarity.scales_of(sample), k)
    return clip_ids.tolist(), (1 / (1 + distances)).tolist()


def _check(k: int, by: str | None, collection: str | None) -> None:
    store.query("SELECT strive.check_arguments($1, $2)", ("text", "integer"), collection, k)
    if k > _MOST_ROWS:
        raise sql_error(f"k is {k}, and the limit is {_MOST_ROWS}. Ask for fewer clips.")
    if by == "appearance":
        raise sql_error(
            "Comparing by appearance needs video embeddings, and the collection has none. "
            "Compare by 'motion'.",
            "0A000",  # feature_not_supported
        )
    if by != "motion":
        raise sql_error(f"Clips cannot be compared by {by or ''!r:.80}. Compare by 'motion'.")


def _query_clip(clip_id: int) -> tuple[Profiles, Profiles]:
    """Return the clip's profile, and a sample of those in its collection."""
    row = store.query(_QUERY_CLIP, ("bigint",), clip_id)
    if row["log_id"] is None:
        raise sql_error(
            f"There is no clip {clip_id}. Take a clip_id from a search or from strive.clips. "
            "Replacing a log gives it new ones."
        )
    name = f"Clip {clip_id}, of log {row['log_id']!r},"
    if row["profile"] is None:
        raise sql_error(
            f"{name} has no motion to compare. It needs an ego track with positions or speeds "
            "for three quarters of the clip. Choose another clip."
        )
    [query] = _profiles(row["profile"])
    if np.isnan(query).any():
        plpy.warning(f"{name} does not say how the ego turned, so only speed is compared.")
    return query, _profiles(row["sample"])


def _in_collection(but: int, collection: str | None) -> Iterator[tuple[Ints, Profiles]]:
    scope = "clip_id > $2" if collection is None else "clip_id > $2 AND collection = $3"
    last_id = 0
    while True:
        clip_ids, profiles = _read(scope, ("bigint", "text"), but, last_id, collection)
        yield clip_ids, profiles
        if len(clip_ids) < _BATCH_CLIPS:
            return
        last_id = int(clip_ids.max())


def _in_logs(
    but: int, collection: str | None, log_ids: list[str]
) -> Iterator[tuple[Ints, Profiles]]:
    wanted = _ids(store.query(_CLIPS_OF_LOGS, ("text", "text[]"), collection, log_ids)["clip_ids"])
    for first in range(0, len(wanted), _BATCH_CLIPS):
        listed = store.array_text(wanted[first : first + _BATCH_CLIPS])
        yield _read("clip_id = ANY ($2::bigint[])", ("text",), but, listed)


def _read(scope: str, types: tuple[str, ...], *arguments: object) -> tuple[Ints, Profiles]:
    row = store.query(_PROFILES.format(scope=scope), ("bigint", *types), *arguments)
    return _ids(row["clip_ids"]), _profiles(row["profiles"])


def _ids(data: bytes) -> Ints:
    return np.frombuffer(data, ">i8").astype(np.int64)


def _profiles(data: bytes) -> Profiles:
    # A copy is writable, like the arrays that Numba has compiled the kernels for.
    return np.frombuffer(data, "<f4").reshape(-1, 2, similarity.POINTS).copy()
