"""Simulate a winding three-lane road with SUMO. Its drivers decide when to change lanes.

The road is straight in SUMO, and is bent afterwards. SUMO's drivers ignore bends anyway, and on a
bent road it moves a vehicle forwards or back by a metre or two as it crosses a lane line.
"""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from sumo import SUMO_HOME

RATE_HZ = 10
ROAD_M = 3000
_WARM_UP_S, _END_S = 150, 450
_TIGHTEST_RADIUS_M = 300
_BEND_M = 150  # The curvature passes evenly from one random value to the next over this length.
# Share of the traffic, length_m, width_m, SUMO's class, and desired speed over the limit.
VEHICLES = {
    "car": (0.8, 4.6, 1.8, "passenger", "normc(1.05,0.15,0.7,1.4)"),
    "truck": (0.13, 10.0, 2.4, "truck", "normc(0.85,0.1,0.6,1.1)"),
    "bus": (0.07, 12.0, 2.5, "bus", "normc(0.9,0.1,0.6,1.1)"),
}


@dataclass(frozen=True)
class Traffic:
    poses: pl.DataFrame  # frame, vehicle, category, x_m, y_m, yaw_rad, sizes, lane, station_m
    changes: pl.DataFrame  # frame, vehicle, from_lane, to_lane. Lanes count from the right.


def simulate(rng: np.random.Generator) -> Traffic:
    """Return five minutes of traffic, with a random road, speed limit and density."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _build_road(folder, rng)
        (folder / "routes.xml").write_text(_routes(rng))
        _run(
            folder,
            f"sumo -n road.xml -r routes.xml --seed {rng.integers(2**31)} --end {_END_S} "
            f"--step-length {1 / RATE_HZ} --lateral-resolution 0.875 --precision 4 "
            f"--fcd-output poses.csv --device.fcd.begin {_WARM_UP_S} "
            "--fcd-output.attributes x,y,angle,type,lane --lanechange-output changes.csv "
            "--output.column-header plain --no-step-log --no-warnings",
        )
        poses = _bent(_poses(folder / "poses.csv"), rng).rechunk()
        return Traffic(poses, _changes(folder / "changes.csv"))


def _run(folder: Path, command: str) -> None:
    program, *arguments = command.split()
    executable = Path(SUMO_HOME, "bin", program)
    subprocess.run([executable, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def _build_road(folder: Path, rng: np.random.Generator) -> None:
    (folder / "nodes.xml").write_text(
        f'<nodes><node id="a" x="0" y="0"/><node id="b" x="{ROAD_M}" y="0"/></nodes>'
    )
    (folder / "edges.xml").write_text(
        '<edges><edge id="road" from="a" to="b" numLanes="3" width="3.5" spreadType="center" '
        f'speed="{rng.uniform(16, 28):.1f}"/></edges>'
    )
    _run(folder, "netconvert -n nodes.xml -e edges.xml -o road.xml")


def _bent(poses: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    knots_m, metres = np.arange(0, ROAD_M + 1, _BEND_M), np.arange(ROAD_M)
    bends = rng.uniform(-1, 1, len(knots_m)) * (rng.random(len(knots_m)) < 0.6)
    direction_rad = np.cumsum(np.interp(metres, knots_m, bends / _TIGHTEST_RADIUS_M))
    centre_m = np.interp(poses["x_m"], metres, np.cumsum(np.exp(1j * direction_rad)))
    ahead = np.exp(1j * np.interp(poses["x_m"], metres, direction_rad))
    place_m = centre_m + 1j * ahead * poses["y_m"].to_numpy()
    yaw_rad = np.angle(ahead * np.exp(1j * poses["yaw_rad"].to_numpy()))
    return poses.with_columns(station_m="x_m", x_m=place_m.real, y_m=place_m.imag, yaw_rad=yaw_rad)


def _routes(rng: np.random.Generator) -> str:
    types = "".join(
        f'<vType id="{name}" probability="{share}" length="{length_m}" width="{width_m}" '
        f'vClass="{kind}" speedFactor="{speed}" carFollowModel="IDM" '
        'lcSigma="0.1" lcSpeedGain="2" lcKeepRight="2" lcAssertive="1.5"/>'
        for name, (share, length_m, width_m, kind, speed) in VEHICLES.items()
    )
    return (
        f'<routes><vTypeDistribution id="mix">{types}</vTypeDistribution>'
        f'<flow id="v" type="mix" from="road" to="road" end="{_END_S}" '
        f'period="exp({rng.uniform(0.6, 1.0):.2f})" departLane="random" departSpeed="avg"/>'
        "</routes>"
    )


def _number(column: str) -> pl.Expr:
    """Return the number that ends an id, such as v.12 or road_2."""
    return pl.col(column).str.extract(r"(\d+)$").cast(pl.Int64)


def _frame() -> pl.Expr:
    return (pl.col("time") * RATE_HZ).round().cast(pl.Int64).alias("frame")


def _poses(path: Path) -> pl.DataFrame:
    rows = pl.read_csv(path, separator=";", infer_schema_length=10_000).drop_nulls("id")
    length_m, width_m = (
        pl.col("type").replace_strict({name: kind[i] for name, kind in VEHICLES.items()})
        for i in (1, 2)
    )
    # SUMO gives the front bumper, and degrees clockwise from north.
    yaw_rad = (90 - pl.col("angle")).radians()
    return rows.select(
        _frame(),
        vehicle=_number("id"),
        category="type",
        x_m=pl.col("x") - length_m / 2 * yaw_rad.cos(),
        y_m=pl.col("y") - length_m / 2 * yaw_rad.sin(),
        yaw_rad=yaw_rad,
        length_m=length_m,
        width_m=width_m,
        lane=_number("lane"),
    )


def _changes(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator=";", infer_schema_length=None).select(
        _frame(), vehicle=_number("id"), from_lane=_number("from"), to_lane=_number("to")
    )
