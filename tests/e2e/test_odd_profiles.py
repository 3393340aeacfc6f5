"""Profiles that are old, edited, extreme or very wide."""
import csv
import io
import json
import math
import os
import re
import resource
import shutil
import signal
import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from whole_programs import tool

SAMPLE = Path(__file__).resolve().parents[1] / "data/version-1-sampled.perflaw"
CALLS = {"main": 1, "handle": 300, "checksum": 300, "parse": 300, "find_key": 10050, "reply": 300, "flush": 300,
         "write_line": 600, "deduplicate": 300}
HANDLE = "(SELECT id FROM functions WHERE name = 'handle')"
READERS = [["info"], ["infer"], ["infer", "edited.perflaw"], ["graph"], ["explain"], ["diff", "edited.perflaw"],
           ["report"], *(["export", "--format", name] for name in ("csv", "folded", "callgrind"))]


def edited(perflaw, script):
    path = shutil.copy(SAMPLE, perflaw.folder / "edited.perflaw")
    with closing(sqlite3.connect(path)) as database:
        database.create_function("real", 1, lambda value: b"\1" + struct.pack("<d", value))
        database.executescript(script)
    return path.name


def with_own_features(perflaw, count, calls):
    """Each function gets features of its own. The first is a call's slot, and each other is always 1."""
    path = edited(perflaw, "DELETE FROM columns WHERE position > 0; DELETE FROM labels; DELETE FROM calls")
    with closing(sqlite3.connect(perflaw.folder / path)) as database, database:
        for key, name in database.execute("SELECT id, name FROM functions").fetchall():
            database.executemany("INSERT INTO columns VALUES (?, ?, ?, 1, 1)",
                                 [(key, 1 + i, f"{name}.f{i}") for i in range(count)])
            database.executemany("INSERT INTO calls VALUES (?, ?, ?, 1, 1, ?)", [
                (key, slot, slot, bytes([100, 2 + 2 * (slot % 50)] + [4] * (count - 1))) for slot in range(calls)])
    return path


def test_sampled_profile_of_format_version_1_opens_whole(perflaw):
    info = perflaw.json("info", SAMPLE)
    assert {each["name"]: each["calls"] for each in info["functions"]} == CALLS
    assert len(info["skipped"]) == 7
    rows = list(csv.DictReader(io.StringIO(perflaw("export", SAMPLE).stdout)))
    assert len(rows) == 1 + 8 * 40
    assert all(4 <= int(row["n"]) < 64 for row in rows if row["function"] == "parse")
    graph = perflaw.json("graph", "--no-laws", SAMPLE)
    assert {(arc["caller"], arc["callee"]): arc["calls"] for arc in graph["arcs"]}["parse", "find_key"] == 10050
    assert graph["sampled"]["samples"] == 142
    assert "main;handle;parse;find_key;spin 18\n" in perflaw("export", "--format", "folded", SAMPLE).stdout


@pytest.mark.parametrize("name, change", [
    ("n", "name = 'n'"), ("n", "name = 'n', role = 2"), ("time", "name = 'time', role = 0"),
    ("caller", "name = 'caller', role = 3"), ("sys.yardstick_ns", "name = 'sys.yardstick_ns'")])
def test_two_columns_of_one_name_are_refused(perflaw, name, change):
    path = edited(perflaw, f"UPDATE columns SET {change} WHERE function = {HANDLE} AND name = '::sink'")
    for words in READERS:
        assert f"handle has two columns called '{name}'" in perflaw(*words, path, status=2).stderr


def test_names_that_differ_only_in_bad_bytes_still_open(perflaw):
    path = edited(perflaw, f"""UPDATE columns SET name = iif(name = 'n', x'6ee8', x'6ee9')
                               WHERE function = {HANDLE} AND name IN ('n', '::sink')""")
    assert perflaw("export", "-f", "handle", path).stdout.count("n\ufffd") == 1


@pytest.mark.parametrize("script", [
    "UPDATE calls SET weight = 1e308; UPDATE functions SET least_weight = 9e999",
    "UPDATE arcs SET total_ns = 1e308, calls = 1e308; UPDATE functions SET total_ns = 1e308, calls = 1e308",
    "UPDATE calls SET packed = real(1e308), weight = 9 WHERE slot = 3; UPDATE functions SET total_ns = 0"])
def test_extreme_figures_stay_finite(perflaw, script):
    path = edited(perflaw, script)
    for words in READERS:
        assert not re.search(r"\b(inf|nan)\b", perflaw(*words, path).stdout), words
    assert all(each["calls"] > 0 for each in json.loads(perflaw("info", "--json", path).stdout)["functions"])


def test_change_in_a_function_that_only_the_new_run_probed(perflaw):
    old = edited(perflaw, """UPDATE functions SET calls = 0 WHERE name = 'handle'; DELETE FROM calls;
                             UPDATE arcs SET total_ns = total_ns / 9 WHERE callee != 'checksum';
                             UPDATE arcs SET total_ns = 0 WHERE callee = 'checksum'""")
    assert perflaw.json("explain", "main", old, SAMPLE)["path"][:2] == ["main", "handle"]


def test_small_profile_that_would_fill_the_memory_is_refused(perflaw):
    side = math.isqrt(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 8) + 100
    numbers = f"WITH RECURSIVE each(i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM each WHERE i < {side})"
    path = edited(perflaw, f"""{numbers} INSERT OR IGNORE INTO columns SELECT {HANDLE}, i, 'f' || i, 1, 1 FROM each;
                               {numbers} INSERT OR IGNORE INTO calls SELECT {HANDLE}, i, i, 1, 1, x'04' FROM each""")
    assert "need more memory than this machine has" in perflaw("infer", path, status=2).stderr


def test_sparse_table_keeps_its_shape_and_says_how_to_narrow_it(perflaw):
    path = with_own_features(perflaw, 400, 400)
    done = perflaw("export", path)
    assert "-f NAME" in done.stderr
    lines = done.stdout.splitlines()
    assert len(lines) == 1 + 9 * 400 and {line.count(",") for line in lines} == {2 + 9 * 400}
    last = {title: cell for title, cell in zip(lines[0].split(","), lines[-1].split(",")) if cell}
    assert last == {"function": "deduplicate", "weight": "1", "time": "49", "deduplicate.f0": "49",
                    **{f"deduplicate.f{i}": "1" for i in range(1, 400)}}
    narrow = perflaw("export", "-f", "parse", path)
    assert not narrow.stderr and narrow.stdout.partition("\n")[0].count(",") == 2 + 400


@pytest.mark.parametrize("count, labels", [(3, {"parse.f0", "parse.f1", "parse.f2"}), (40, {"parse.f0"})])
def test_pprof_gives_many_constant_features_only_once(perflaw, count, labels):
    perflaw("export", "--format", "pprof", "--from", "probes", "-o", "out.pb.gz", with_own_features(perflaw, count, 20))
    assert set(re.findall(r"parse\.f\d+", tool(perflaw, "go", "tool", "pprof", "-tags", "out.pb.gz"))) == labels
    assert ("parse.f2=1" in tool(perflaw, "go", "tool", "pprof", "-comments", "out.pb.gz")) == (count == 40)
    assert "parse.f2" not in tool(perflaw, "go", "tool", "pprof", "-top", "out.pb.gz")


def test_export_that_runs_out_of_room_leaves_the_old_file(perflaw):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    (perflaw.folder / "out.csv").write_text("old")
    done = perflaw("export", "-o", "out.csv", SAMPLE, status=2, preexec_fn=limit_files)
    assert "cannot write out.csv: File too large" in done.stderr
    assert os.listdir(perflaw.folder) == ["out.csv"] and (perflaw.folder / "out.csv").read_text() == "old"


def test_stalled_export_does_not_hold_up_a_recording(perflaw):
    path = with_own_features(perflaw, 100, 400)
    with closing(sqlite3.connect(perflaw.folder / path, timeout=0, isolation_level=None)) as recorder:
        recorder.execute("UPDATE facts SET value = 'unfinished' WHERE key = 'state'")
        with subprocess.Popen([perflaw.path, "export", path], cwd=perflaw.folder, stdout=subprocess.PIPE) as export:
            export.stdout.readline()
            recorder.execute("DELETE FROM calls")
            assert len(export.stdout.readlines()) == 9 * 400
