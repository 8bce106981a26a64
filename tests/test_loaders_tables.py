import datetime
import gzip
import json
import random
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from strive_loaders import _assembly
from strive_loaders.discovery import discover
from strive_loaders.errors import MalformedLogError
from strive_loaders.log import Caption

HEADER = "log_id,track_id,category,timestamp_s,x_m,y_m\n"
CLEAN = (
    "log_id,track_id,category,timestamp_s,x_m,y_m,score,colour\n"
    "a,1,ego,0.0,1200.5,-3.25,0.5,dark red\n"
    "a,1,ego,0.1,1201.5,-3.25,,dark red\n"
    "a,0007,Car,0.1,1.125,2,0.75,grün\n"
    "b,2,bus,5,7,8,,\n"
)


def read(path):
    found = discover([path])
    return [*found.errors, *(item for source in found.sources for item in source.read())]


@pytest.fixture
def load(tmp_path):
    def load(content, name="table.csv"):
        path = tmp_path / name
        if isinstance(content, pl.DataFrame):
            path = path.with_suffix(".parquet")
            content.write_parquet(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path)

    return load


def content(log):
    columns = {
        name: [None if value != value else value for value in values.tolist()]
        for name, values in (log.fields | log.attributes).items()
    }
    tracks = (log.track_ids, log.source_categories, log.track_starts.tolist())
    return log.log_id, *tracks, log.timestamp_ns.tolist(), columns


def message(item):
    assert isinstance(item, MalformedLogError)
    assert len(str(item).splitlines()) == 1
    return str(item)


def ego_frame(**columns):
    return pl.DataFrame(columns).with_columns(track_id=pl.lit("e"), category=pl.lit("ego"))


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_a_track_table_gives_sorted_logs_without_their_blank_columns(load):
    a, b = load(CLEAN)

    assert content(a) == (
        "a",
        ("0007", "ego"),
        ("Car", "ego"),
        [0, 1, 3],
        [100_000_000, 0, 100_000_000],
        {
            "x_m": [1.125, 1200.5, 1201.5],
            "y_m": [2, -3.25, -3.25],
            "score": [0.75, 0.5, None],
            "colour": ["grün", "dark red", "dark red"],
        },
    )
    assert list(a.attributes) == ["colour"]
    assert content(b) == ("b", ("2",), ("bus",), [0, 1], [5 * 10**9], {"x_m": [7], "y_m": [8]})


def each_line(change):
    return "".join(change(*line) + "\n" for line in enumerate(CLEAN.splitlines()))


DECIMAL_COMMAS = CLEAN.replace(",", ";").replace(".", ",")
SAVED_FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": DECIMAL_COMMAS,
    "quoted decimal commas": '"' + DECIMAL_COMMAS.replace(";", '","').replace("\n", '"\n"')[:-1],
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"'),
    "thousands points": DECIMAL_COMMAS.replace("1200,5", "1.200,5"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "styled headers": CLEAN.replace(HEADER[:-1], "Log ID, TrackId ,CATEGORY,Timestamp (s),X m,y-m"),
    "padded cells": CLEAN.replace(",", " , "),
    "space before a quote": CLEAN.replace("dark red", ' "dark red"'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,,,,\n  \n"),
    "title": 'Tracks; "May"\nCategory\n\n' + CLEAN,
    "index column": each_line(lambda number, line: f"{number or ''},{line}"),
    "spare separators": each_line(lambda number, line: line + ",," * bool(number)),
    "blanks left off": each_line(lambda _, line: line.rstrip(",")),
    "words for blanks": CLEAN.replace("25,,", "25,N/A,").replace("8,,", "8,null,"),
    "joined files": CLEAN + CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_equals_the_clean_file(load, form):
    name = "table.csv.gz" if form == "gzip" else "table.csv"
    assert list(map(content, load(SAVED_FORMS[form], name))) == list(map(content, load(CLEAN)))


def test_parquet_and_json_lines_equal_csv(load):
    frame = pl.read_csv(CLEAN.encode(), schema_overrides={"track_id": pl.String})
    expected = list(map(content, load(CLEAN)))

    assert list(map(content, load(frame))) == expected
    assert list(map(content, load(frame.cast({"category": pl.Categorical})))) == expected
    assert list(map(content, load(frame.write_ndjson(), "table.jsonl"))) == expected


def test_shuffled_and_repeated_rows_match_a_plain_sort_across_batches(load, monkeypatch):
    monkeypatch.setattr(_assembly, "_BATCH_ROWS", 64)
    rng = random.Random(0)
    x_m_at = {
        (f"log{rng.randrange(40)}", str(rng.randrange(12)), rng.randrange(30)): rng.random()
        for _ in range(1500)
    }
    rows = [f"{log},{track},car,{t},{x_m},0\n" for (log, track, t), x_m in x_m_at.items()]

    logs = load(HEADER + "".join(rows + rows[::7]))

    assert [
        ((log.log_id, track_id, log.timestamp_ns[row] // 10**9), log.fields["x_m"][row])
        for log in logs
        for track, track_id in enumerate(log.track_ids)
        for row in range(log.track_starts[track], log.track_starts[track + 1])
    ] == sorted(x_m_at.items())


def test_the_log_id_defaults_to_the_stem_and_signals_need_no_position(load):
    text = b"track_id,category,timestamp_s,speed_mps\n9,Ego Vehicle,0,3\n"
    [log] = load(gzip.compress(text), "drive [1].2.csv.gz")
    assert content(log) == (
        "drive [1].2",
        ("ego",),
        ("Ego Vehicle",),
        [0, 1],
        [0],
        {"speed_mps": [3]},
    )


def test_a_flickering_category_takes_the_commonest(load):
    names = ["van", "", "", "", "truck", "truck", "car"]
    [log] = load(HEADER + "".join(f"a,1,{name},{t},0,0\n" for t, name in enumerate(names)))
    assert log.source_categories == ("truck",)


@pytest.mark.parametrize("track_id", [7, 7.0])
def test_numeric_ids_become_whole_number_text(load, track_id):
    record = {"log_id": track_id, "track_id": track_id, "category": "car", "timestamp_s": 0}
    for [log] in (load(pl.DataFrame([record])), load(json_lines([record]), "t.jsonl")):
        assert (log.log_id, log.track_ids) == ("7", ("7",))


@pytest.mark.parametrize(
    ("column", "cell", "expected_ns"),
    [
        ("timestamp_ns", "1700000000123456789", 1700000000123456789),
        ("timestamp_ns", " 1700000000123456789.0", 1700000000123456789),
        ("timestamp_s", "1700000000.123456789", 1700000000123456789),
        ("timestamp_s", "0.30000000000000004", 300_000_000),
        ("timestamp_s", "-1e-1", -100_000_000),
        ("timestamp_s", "2023-11-14T22:13:20.1Z", 1700000000100000000),
        ("timestamp", "2023-11-15 00:13:20.123456789+02:00", 1700000000123456789),
        ("timestamp", "2023-11-14 22:13:20", 1700000000000000000),
    ],
)
def test_written_times_are_exact(load, column, cell, expected_ns):
    [log] = load(f"track_id,category,{column}\n1,car,{cell}\n")
    assert log.timestamp_ns.tolist() == [expected_ns]


@pytest.mark.parametrize(
    ("times", "expected_ns"),
    [
        (pl.Series([1700000000.1]), 1700000000100000000),
        (pl.Series([1700000000.123456]), 1700000000123456000),
        (pl.Series([315971916.960141]), 315971916960141000),
        (pl.Series([0.1], dtype=pl.Float32), 100_000_000),
        (pl.Series([Decimal("1700000000.123456789")]), 1700000000123456789),
        (pl.Series([3], dtype=pl.UInt8), 3 * 10**9),
        (pl.Series([datetime.datetime(2023, 11, 14, 22, 13, 20, 5)]), 1700000000000005000),
        (pl.Series([datetime.timedelta(seconds=1.5)]), 1_500_000_000),
    ],
)
def test_stored_times_have_no_float_jitter(load, times, expected_ns):
    [log] = load(ego_frame(timestamp_s=times))
    assert log.timestamp_ns.tolist() == [expected_ns]


@pytest.mark.parametrize("time", [1700000000123, 1700000000123.0, float("inf")])
def test_stored_seconds_that_are_too_large_are_refused(load, time):
    [error] = load(ego_frame(timestamp_s=[time]))
    assert "row 1" in message(error) and "too large for seconds" in message(error)


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("timestamp_ns", "0.1", "name it timestamp_s"),
        ("timestamp_ns", "1.70001E+18", "spreadsheet has rounded"),
        ("timestamp_s", "1700000000123", "too large for seconds"),
        ("timestamp_s", "9999-01-01T00:00:00", "cannot be read as a time"),
        ("timestamp_s", "01/02/2024 10:00:00", "ISO 8601"),
        ("timestamp", "12", "has no unit"),
    ],
)
def test_a_time_that_would_be_a_guess_is_refused(load, column, cell, cause):
    [error] = load(f"track_id,category,{column}\n1,car,{cell}\n")
    assert "row 2" in message(error) and cause in message(error)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,1,ego,1,fast,0", "x_m is 'fast', which is not a number"),
        ("a,1,ego,1,inf,0", "infinite"),
        ("a,1,ego,1,-1e39,0", "beyond"),
        ('a,1,ego,1,"1,234",0', "thousands separator"),
        ("a,1,ego,,0,0", "timestamp_s is blank"),
        ("a,,ego,1,0,0", "track_id is blank"),
        ("a,1,ego,0,9,0", "same time as in row 2 but another x_m"),
        ("a,2,EGO_VEHICLE,0,0,0", "second ego"),
        ("a,ego,car,0,0,0", "has the ego's id"),
        ("a,2,,0,0,0", "has no category"),
        ("a,1,ego,262800,0,0", "73.0 hours after row 2"),
        ("a,2,c\0r,0,0,0", "NUL"),
        (f"a,{'x' * 201},car,0,0,0", "longer than 200"),
    ],
)
def test_a_bad_row_fails_only_its_own_log(load, row, cause):
    error, log = load(f"{HEADER}a,1,ego,0,0.5,0\nb,1,ego,0,0.5,0\n{row}\n")

    assert "table.csv, row 4: " in message(error) and cause in message(error)
    assert log.log_id == "b"


def test_a_log_with_too_many_rows_fails_alone(load, monkeypatch):
    monkeypatch.setattr(_assembly, "MAX_LOG_SAMPLES", 2)
    error, log = load(CLEAN)
    assert "3 rows, and the limit is 2" in message(error)
    assert log.log_id == "b"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + ",1,ego,9,0,0,,\n", "row 6: log_id is blank"),
        (CLEAN + "a,1,ego,9,0,0,1,dark,red\n", "row 6: the row has 9 values"),
        (CLEAN + 'a,1,ego,9,0,0,1,"red\n', "row 6: the row's quotes do not pair up"),
        (CLEAN + "a,1,ego,9,12", "row 6: the file ends in the middle of a row"),
        (CLEAN.encode("latin-1"), "row 4: the text is not UTF-8"),
        (CLEAN.encode("utf-16"), "row 1: the text is not UTF-8"),
        (CLEAN.replace("score", "X (m)"), "both mean x_m"),
        (CLEAN.replace("score", ""), "row 2: column 7 holds '0.5' but has no name"),
        (CLEAN.replace("x_m,y_m", "x,y"), "no unit or frame"),
        (CLEAN.replace(",", " "), "cannot be told apart"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip"),
        (HEADER, "no rows"),
        ("", "empty"),
    ],
)
def test_a_fault_of_the_whole_file_gives_one_error(load, text, cause):
    [error] = load(text)
    assert cause in message(error)


def test_rows_are_numbered_as_lines_of_the_file(load):
    [error] = load(f'Title\n\n{HEADER}a,1,"two\nlines",0,0,0\n\na,1,car,1,oops,0\n')
    assert "row 7:" in message(error)

    record = {"track_id": 1, "category": "car", "timestamp_s": 0}
    [error] = load(f"\n{json.dumps(record)}\n\n{{}}\n" + '{"track_id": 1}\n', "t.jsonl")
    assert "row 5:" in message(error)


def test_a_stray_word_in_a_numeric_extra_column_is_an_error(load):
    rows = "a,1,car,0,0.5\na,1,car,1,high\nb,1,car,0,0.7\n"
    error, log = load("log_id,track_id,category,timestamp_s,score\n" + rows)
    assert "row 3: score is 'high'" in message(error)
    assert log.fields["score"].tolist() == [0.7]


def test_codes_and_booleans_are_attributes(load):
    [log] = load("track_id,category,timestamp_s,lane,parked\n1,car,0,007,TRUE\n1,car,1,12,\n")
    assert content(log)[-1] == {"lane": ["007", "12"], "parked": ["true", None]}

    [log] = load(ego_frame(timestamp_s=[0, 1], parked=[True, None]))
    assert content(log)[-1] == {"parked": ["true", None]}


def test_a_comma_that_nothing_in_the_file_explains_is_refused(load):
    [error] = load("track_id;category;timestamp_s;range_m\n1;car;0;1,234\n")
    assert "decimal mark or a thousands separator" in message(error)


@pytest.mark.parametrize("late", [{"score": 0.5}, {"speed_mps": 0.5}, {"accel_mps2": 0.5}])
def test_json_keys_and_types_that_appear_late_are_kept(load, late):
    first = {"track_id": "a:b", "category": "car", "speed_mps": 1, "accel_mps2": None}
    records = [first | {"timestamp_ns": 2**60 + t} for t in range(3000)]
    records[-1] |= late

    [log] = load(json_lines(records), "t.jsonl")

    assert log.fields[next(iter(late))][-1] == 0.5
    assert log.timestamp_ns[-1] == 2**60 + 2999


def test_json_lines_may_hold_the_nan_that_python_writes(load):
    record = {"track_id": 1, "category": "car", "timestamp_s": 0, "speed_mps": float("nan")}
    [log] = load(json_lines([record, record | {"timestamp_s": 1, "speed_mps": 2}]), "t.jsonl")
    np.testing.assert_array_equal(log.fields["speed_mps"], [np.nan, 2])


@pytest.mark.parametrize("line", ['{"log_id": "b", "capt', "[1]", "7"])
def test_a_broken_json_line_is_named(load, line):
    [error] = load('{"log_id": "a", "caption": "x"}\n' + line, "t.jsonl")
    assert "row 2:" in message(error)


def test_captions_are_grouped_by_log_without_repeats_or_blanks(load):
    [item] = load(
        'log_id,caption,start_s,end_s\n07,"Stop, go",1,2.5\n07,Rain,,\n07,Rain,,\n08,,,\n'
    )
    assert (item.log_id, item.captions) == ("07", (Caption("Stop, go", 1, 2.5), Caption("Rain")))


@pytest.mark.parametrize("bounds", ["3,2", "-1,2", "1700000000,1700000001", "soon,2"])
def test_bad_caption_bounds_fail_only_their_log(load, bounds):
    error, item = load(f"log_id,caption,start_s,end_s\na,x,{bounds}\nb,y,0,1\n")
    assert "row 2:" in message(error)
    assert item.log_id == "b"


def test_metadata_text_becomes_sensible_json(load):
    a, b = load(
        "log_id,Vehicle,km,trips,night,date,version,region\n"
        'a,0007,"12,500.5","1,200",TRUE,2024-03-17,1.1,NA\n'
        "b,12,n/a,many,false,,1.10,EU\n"
    )
    assert json.dumps(a.metadata) == (
        '{"vehicle": "0007", "km": 12500.5, "trips": 1200, "night": true, '
        '"date": "2024-03-17", "version": "1.1", "region": "NA"}'
    )
    assert b.metadata == {
        "vehicle": "12",
        "trips": "many",
        "night": False,
        "version": "1.10",
        "region": "EU",
    }


def test_metadata_keeps_the_types_that_its_file_states(load):
    stated = {"log_id": "a", "code": "12", "tags": ["x"], "rig": {"lidars": 2}}
    frame = pl.DataFrame([stated | {"day": datetime.date(2024, 3, 17), "km": float("nan")}])
    [item] = load(frame)
    assert item.metadata == {"code": "12", "tags": ["x"], "rig": {"lidars": 2}, "day": "2024-03-17"}

    a, b = load(json_lines([stated | {"km": 1.5}, {"log_id": "b", "km": "n/a"}]), "t.jsonl")
    assert a.metadata == {"code": "12", "tags": ["x"], "rig": {"lidars": 2}, "km": 1.5}
    assert b.metadata == {}


def test_a_log_id_twice_in_metadata_fails_that_log(load):
    error, item = load("log_id,city\na,Rome\nb,Oslo\na,Bern\n")
    assert "row 4: log_id 'a' is also in row 2" in message(error)
    assert item.metadata == {"city": "Oslo"}


def test_a_table_of_many_rows_per_log_never_passes_as_metadata(load):
    [error] = load("log_id,id,t\na,1,0\na,1,1\na,1,2\nb,1,0\n")
    assert "track_id" in message(error)
