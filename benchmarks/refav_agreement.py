"""Compare strive_mine with RefAV's outputs, by F1 over (track, timestamp).

    python benchmarks/refav_agreement.py AV2_FOLDER [--plot FILE.png]

The folder holds sensor/<log>/ and refav-outputs/<log>/<program>.json.
"""

import argparse
import json
import statistics
from collections import defaultdict
from pathlib import Path

from refav_programs import PROGRAMS, TRUSTED

import strive_sql

COLLECTION = "refav-agreement"
Frames = set[tuple[str, str, int]]


def compare(client: strive_sql.Client, folder: Path) -> dict[str, tuple[Frames, Frames]]:
    """Return, for each program, our (log, track, timestamp) and RefAV's."""
    client.ingest(folder / "sensor", COLLECTION, replace=True)
    times_ns = defaultdict(list)
    for log_id, track_id, t_ns in client.connection.execute(
        "SELECT log_id, track_id, timestamp_ns FROM strive.samples WHERE collection = %s",
        [COLLECTION],
    ):
        times_ns[log_id, track_id].append(t_ns)
    found = {}
    for name, rule_sql in PROGRAMS.items():
        ours = {
            (row.log_id, row.track_id, t_ns)
            for row in client.mine_rule(rule_sql, COLLECTION)
            for t_ns in times_ns[row.log_id, row.track_id]
            if row.role == "referred" and row.start_ns <= t_ns <= row.end_ns
        }
        theirs = {
            # The only track that we know under another id is the ego.
            (log, track if (log, track) in times_ns else "ego", t_ns)
            for path in folder.glob(f"refav-outputs/*/{name}.json")
            for log in [path.parent.name]
            for track, stamps_ns in json.loads(path.read_text())["referred"].items()
            for t_ns in stamps_ns
        }
        found[name] = ours, theirs
    return found


def f1(ours: Frames, theirs: Frames) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours or theirs else 1.0


def plot(found: dict[str, tuple[Frames, Frames]], path: Path) -> None:
    """Draw a line of time for each track on which the two differ."""
    from matplotlib import pyplot

    differing = {name: pair for name, pair in found.items() if pair[0] != pair[1]}
    starts_ns = {}
    for log, _, t_ns in found["category"][0]:
        starts_ns[log] = min(t_ns, starts_ns.get(log, t_ns))
    figure, axes = pyplot.subplots(-(-len(differing) // 5), 5, figsize=(25, 15), layout="tight")
    for axis, (name, (ours, theirs)) in zip(axes.flat, differing.items(), strict=False):
        tracks = sorted({frame[:2] for frame in ours ^ theirs})
        for frames, colour in (ours & theirs, "0.8"), (ours - theirs, "C0"), (theirs - ours, "C3"):
            shown = [frame for frame in frames if frame[:2] in tracks]
            times_s = [(t_ns - starts_ns[log]) / 1e9 for log, _, t_ns in shown]
            axis.scatter(
                times_s, [tracks.index(frame[:2]) for frame in shown], 9, colour, marker="s"
            )
        axis.set_yticks(
            range(len(tracks)), [f"{log[:4]} {track[:4]}" for log, track in tracks], size=7
        )
        axis.set_title(f"{name}: blue only ours, red only RefAV's")
    figure.savefig(path, dpi=70)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    with strive_sql.connect() as client:
        found = compare(client, options.folder)
    print(f"{'':22}{'ours':>7}{'RefAV':>7}{'F1':>7}")
    for name, (ours, theirs) in found.items():
        note = "" if name in TRUSTED else "  RefAV has a known defect here"
        print(f"{name:22}{len(ours):7}{len(theirs):7}{f1(ours, theirs):7.3f}{note}")
    print(f"Mean F1 of the trusted: {statistics.mean(f1(*found[name]) for name in TRUSTED):.3f}")
    if options.plot:
        plot(found, options.plot)


if __name__ == "__main__":
    main()
