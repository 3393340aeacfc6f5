"""Files that a released perflaw stored open whole, and reading leaves them as they were."""
import re
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest
from conftest import ROOT
from subjects import functions, rows

DATA = ROOT / "tests/data"
METRIC, NUMBER, LABEL, REFERENCE_LOOP = 0, 1, 2, 7
# The calls made and the calls stored.
PROFILES = {"version-1.perflaw": (11005, 45), "version-1-sampled.perflaw": (12451, 321),
            "version-1-corrected.perflaw": (803, 803), "version-2.perflaw": (124, 124),
            "version-2-simulated.perflaw": (18, 18)}
LAWS = {
    "version-1.laws": ["lookup.time", "store::Index::rebuild(int, char const*).alloc", "query.latency", "insert.alloc",
                       "insert.time", "sort.time", "operator<.blocks", "join.time"],
    "version-2.laws": ["mysql_insert.cpu"],
    "version-3-totals.laws": ["close_books.time", "[ledger].time"],
    "version-3.laws": ["solve.time", "merge.time", "step.time", "multiply.blocks", "subsets.blocks", "compare.blocks"],
}


def unpacked(data):
    """A second reader of the rows that src/data/profile/packing.h describes."""
    while data:
        varint = re.match(rb"[\x80-\xff]*.", data, re.S).group()
        code, data = sum((byte & 0x7f) << 7 * i for i, byte in enumerate(varint)), data[len(varint):]
        if code == 1:
            yield struct.unpack("<d", data[:8])[0]
            data = data[8:]
        else:
            yield None if not code else (code - 2) >> 1 ^ -(code & 1)


def stored_calls(path):
    """Each function's metrics and features, straight from the file."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        def query(sql, *keys):
            return database.execute(sql, keys).fetchall()

        labels = {row[:3]: row[3] for row in query("SELECT * FROM labels")}
        for key, function in query("SELECT id, name FROM functions"):
            columns = query("SELECT position, name, iif(was_read OR role = 0, role, -1) FROM columns"
                            " WHERE function = ? ORDER BY position", key)
            yield function, [
                {name: labels[key, position, value] if role == LABEL else value
                 for (position, name, role), value in zip(columns, unpacked(packed))
                 if value is not None and role in (METRIC, NUMBER, LABEL, REFERENCE_LOOP)}
                for packed, in query("SELECT packed FROM calls WHERE function = ? ORDER BY start_ns, slot", key)]


def test_every_sample_is_tested():
    assert {path.name for path in DATA.glob("version-*")} == {*PROFILES, *LAWS}


@pytest.mark.parametrize("name", PROFILES)
def test_a_stored_profile_gives_every_call(perflaw, name):
    made, stored, known = 0, 0, functions(perflaw, DATA / name)
    for function, calls in stored_calls(DATA / name):
        found = rows(perflaw, function, DATA / name)
        assert sum(row.pop("weight") for row in found) == pytest.approx(known[function]["calls"], rel=1e-4)
        assert [{key: row[key] for key in call} for row, call in zip(found, calls, strict=True)] == calls
        made, stored = made + known[function]["calls"], stored + len(found)
    assert (made, stored) == PROFILES[name]


@pytest.mark.parametrize("name", LAWS)
def test_a_stored_law_file_gives_every_law(perflaw, name):
    report = perflaw("check", DATA / name, DATA / "version-1.perflaw", status=2).stdout
    names = re.findall(r"^untested +(.+?\.(?:time|alloc|latency|blocks|cpu))\b", report, re.M)
    assert sorted(names) == sorted(LAWS[name])


def test_format_1_is_one_run(perflaw):
    [run] = perflaw.json("info", DATA / "version-1-sampled.perflaw")["runs"]
    assert (run["program"], run["argv"], run["labels"], run["status"]) == ("service", ["./service", "60"], {}, 0)


def test_format_1_keeps_what_lets_samples_correct_the_probes(perflaw):
    assert perflaw.json("graph", DATA / "version-1-corrected.perflaw")["is_corrected_by_samples"]


def test_format_2_keeps_its_runs(perflaw):
    runs = perflaw.json("info", DATA / "version-2.perflaw")["runs"]
    assert [(run["argv"], run["status"], run["labels"], run["host"]) for run in runs[1:]] == \
        [(["./batch", "10"], 0, {"build": "7"}, "builder"), (["./batch", "20"], 3, {"build": "7"}, "builder")]


def test_format_2_keeps_what_the_simulator_measured(perflaw):
    first = perflaw.json("infer", DATA / "version-2-simulated.perflaw")["findings"][0]
    assert (first["function"], first["passes"]) == ("count_pairs", pytest.approx(1000, rel=0.1))


@pytest.mark.parametrize("name", PROFILES)
def test_reading_leaves_a_profile_as_it_was(perflaw, tmp_path, name):
    path = tmp_path / name
    shutil.copy(DATA / name, path)
    before = path.stat().st_mtime_ns
    for command in "info", "infer", "graph", "export":
        perflaw(command, name)
    assert (path.read_bytes(), path.stat().st_mtime_ns) == ((DATA / name).read_bytes(), before)
    assert list(tmp_path.iterdir()) == [path]


def test_a_newer_format_is_refused(perflaw, tmp_path):
    with closing(sqlite3.connect(shutil.copy(DATA / "version-2.perflaw", tmp_path / "new.perflaw"))) as database:
        database.execute("PRAGMA user_version = 3")
    assert re.search("new.perflaw has format version 3.*upgrade", perflaw("info", "new.perflaw", status=2).stderr)


@pytest.mark.parametrize("stored, present", [
    ("__model_MOD_smooth", "model::smooth"), ("dgemm_", "dgemm"), ("<shop::Cart>::add", "shop::Cart::add")])
def test_a_law_under_a_name_of_an_earlier_release_still_finds_its_function(perflaw, tmp_path, stored, present):
    (tmp_path / "old.laws").write_text(f'"{stored}".time <= 100ns\n')
    (tmp_path / "new.csv").write_text("function,time\n" + f"{present},500\n" * 40)
    assert f" {present}.time <= 100ns" in perflaw("check", "old.laws", "new.csv", status=1).stdout
