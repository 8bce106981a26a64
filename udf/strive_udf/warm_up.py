"""Compile every kernel into Numba's cache, so that no user's query waits for that."""

import numpy as np

from strive_udf import engine, mining, packing, rules, similarity
from strive_udf.batch import Batch, Blocks, Columns, Logs
from strive_udf.calls import all_of, call, gate
from strive_udf.evaluation import Evaluation
from strive_udf.fitting import loops


def warm_up() -> None:
    """Run a rule that uses every kernel on three tracks, in each precision."""
    starts, t_ns = np.arange(4) * 2, np.tile([0, 10**9], 3)
    zero, anyone = np.zeros(1, np.int64), call("objects", classes=["any"])
    blocks = Blocks(zero, zero, starts[-1:], packing.pack_layout(t_ns, starts, starts))
    logs = Logs(zero + 10**10, zero + 1, zero > 0, lambda: [None], lambda: [{}])
    pair = all_of(*(gate(name, ">=", 0) for name in ("gap_m", "ttc_s", "pet_s")))
    steps = (
        call("change", field="x_m", window_s=1, scale=1),
        call("lasting", signal=call("ever", signal=call("while_ego", signal=anyone)), scale_s=1),
        call("rescaled", signal=call("windowed", field="x_m", zero=0, one=1), zero=0, one=1),
        call("relation", subject=anyone, others=anyone, condition=pair),
        call("between", subject=anyone, others=anyone),
    )
    rule = rules.parse(call("any_of", signals=list(steps)), rules.Vocabulary())
    for encoding, kind in (packing.Encoding.FLOAT32, "<f4"), (packing.Encoding.FLOAT64, "<f8"):
        column = Columns(zero, zero + encoding, np.arange(6, dtype=kind).tobytes())
        run = Evaluation(Batch.unpack(blocks, logs, lambda _, column=column: column))  # type: ignore[misc]
        engine.hits(run, rule)
        mining.mine(run, rule, 0)
    loops.warm_up()
    profiles = np.zeros((1, 2, similarity.POINTS), np.float32)
    similarity.nearest(profiles[0], [(zero, profiles)], np.ones(2), 1)
