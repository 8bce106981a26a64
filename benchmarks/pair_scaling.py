"""Show that a relation's time follows the nearby pairs, on synthetic scenes of equal density.

python benchmarks/pair_scaling.py
"""

import numpy as np
import psycopg
from harness import database, machine, median_ms, pin_to_one_core

from strive_loaders.log import Log

_USUAL_TRACKS, _USUAL_SIDE_M, _FRAMES = 100, 400.0, 150
_SCALES = (1, 10, 100)
_CARS = "strive.objects('car')"
_RULES = {
    "near": f"strive.near({_CARS}, {_CARS})",
    "following": f"strive.following({_CARS}, {_CARS})",
    "time_to_collision": f"strive.time_to_collision({_CARS}, {_CARS}, within_m => 30)",
}


def scene(scale: int) -> Log:
    """Return cars that drive straight, `scale` times the usual number in that times the area."""
    rng, count = np.random.default_rng(scale), _USUAL_TRACKS * scale
    t_s, yaw_rad = np.arange(_FRAMES) / 10, rng.uniform(-np.pi, np.pi, (count, 1))
    x_m, y_m = rng.uniform(0, _USUAL_SIDE_M * scale**0.5, (2, count, 1))
    travel_m = rng.uniform(0, 10, (count, 1)) * (t_s - t_s.mean())
    fields = {
        "x_m": x_m + travel_m * np.cos(yaw_rad),
        "y_m": y_m + travel_m * np.sin(yaw_rad),
        "yaw_rad": yaw_rad + 0 * t_s,
    }
    return Log(
        f"synthetic-{scale}",
        "benchmark",
        tuple(map(str, range(count))),
        ("car",) * count,
        np.arange(count + 1) * _FRAMES,
        np.tile(np.arange(_FRAMES) * 10**8, count),
        {name: values.ravel() for name, values in fields.items()},
    )


def main() -> None:
    with psycopg.connect(database("benchmark_pairs", map(scene, _SCALES))) as server:
        pin_to_one_core(server)
        print(f"{machine()}; ms, by number of cars")
        print(f"{'':20}", *(f"{_USUAL_TRACKS * scale:9,}" for scale in _SCALES))
        for name, rule_sql in _RULES.items():
            statement = f"SELECT count(*) FROM strive_mine({rule_sql}, log_ids => %s)"
            times_ms = [
                median_ms(lambda s=statement, n=n: server.execute(s, [[f"synthetic-{n}"]]), 5)
                for n in _SCALES
            ]
            print(f"{name:20}", *(f"{time_ms:9.1f}" for time_ms in times_ms))


if __name__ == "__main__":
    main()
