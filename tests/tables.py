"""Small input tables, and a way to run the command, for the end-to-end tests."""

import csv
import os
import subprocess
import sys

COMMAND = [sys.executable, "-P", "-c", "from strive_sql.cli.commands import main; main()"]

PAPER_RULE = """strive.rule(
    subject   => strive.objects('car', 'truck'),
    gates     => ARRAY[strive.gate('distance_m', '<', 40)],
    scores    => ARRAY[strive.change('lateral_m', window_s => 4, scale => 14)],
    aggregate => 'any')"""


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, dict.fromkeys(name for row in rows for name in row))
        writer.writeheader()
        writer.writerows(rows)
    return path


def sidestep(log_id, shift_m=7.0, forward_m=20.0, category="car", start_s=3, end_s=10, **extra):
    """Rows of an object ahead that moves shift_m to the right, over 3 s from start_s."""
    return [
        {
            "log_id": log_id,
            "track_id": "0007",
            "category": category,
            "timestamp_s": tick / 4,
            "forward_m": forward_m,
            "left_m": shift_m * (1 - min(max((tick / 4 - start_s) / 3, 0), 1)),
            **extra,
        }
        for tick in range(4 * end_s + 1)
    ]


def captions(path, **by_log_id):
    return write_csv(path, [{"log_id": name, "caption": text} for name, text in by_log_id.items()])


def rows(client, statement, *arguments):
    return client.connection.execute(statement, arguments or None).fetchall()


def column(client, statement, *arguments):
    return [value for (value,) in rows(client, statement, *arguments)]


def run(database_url, *arguments):
    """Run strive-sql on this database. Whatever happens, it must print no traceback."""
    done = subprocess.run(
        [*COMMAND, *arguments],
        env=os.environ | {"STRIVE_DATABASE_URL": database_url},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    assert "Traceback" not in done.stderr
    return done
