"""Turn one packed block back into rows."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from strive_udf import packing
from strive_udf.fields import FIELDS, SCENE_FIELDS

_ROWS_AT_ONCE = 4096
_DERIVED_DECIMALS = 6  # Hides the digits that single precision makes up.


def unpack_block(
    sample_count: int,
    layout: bytes,
    track_ids: bytes,
    labels: list[str],
    fields: list[str],
    encodings: list[int],
    data: list[bytes],
) -> Iterator[dict[str, Any]]:
    """Yield a dict for each sample, with the keys that the view strive.samples reads."""
    t_ns, _, track_starts, block_tracks = packing.unpack_layouts(layout, np.array([sample_count]))
    ids = np.repeat(np.array(track_ids.decode().split("\0"), object), np.diff(track_starts))
    label_of = {packing.label_code(label): label for label in labels}
    columns = {}
    for field, encoding, column in zip(fields, encodings, data, strict=True):
        values = packing.unpack_columns(
            column, np.array([0]), np.array([encoding]), block_tracks, track_starts
        ).astype(np.float64)
        columns[field] = (
            values.round(_DERIVED_DECIMALS) if encoding == packing.Encoding.FLOAT32 else values
        )
    prefix = packing.attribute_field("")
    texts = [field for field in fields if field.startswith(prefix)]
    extras = [field for field in fields if field not in (*FIELDS, *SCENE_FIELDS, *texts)]
    blank = dict.fromkeys(FIELDS)

    for first in range(0, sample_count, _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        table = np.column_stack([values[part] for values in columns.values()]).tolist()
        for track_id, time_ns, cells in zip(ids[part], t_ns[part].tolist(), table, strict=True):
            known = {
                field: cell for field, cell in zip(columns, cells, strict=True) if cell == cell
            }
            attributes = {f.removeprefix(prefix): label_of[known[f]] for f in texts if f in known}
            yield (
                blank
                | known
                | {
                    "track_id": track_id,
                    "t_ns": time_ns,
                    "source_category": attributes.pop("source_category", None),
                    "subclass": attributes.pop("subclass", None),
                    "fields": json.dumps({f: known[f] for f in extras if f in known})
                    if extras
                    else "{}",
                    "attributes": json.dumps(attributes) if attributes else "{}",
                }
            )
