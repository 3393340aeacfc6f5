"""Java methods, recorded through the extension that rewrites classes. $PERFLAW_JAVA names another JDK's `java`."""
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from conftest import ROOT, Perflaw
from subjects import text_rows

JAVA = os.environ.get("PERFLAW_JAVA", "java")
PACKAGE = "shop.text."


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    sources = (ROOT / "tests/e2e/subjects/java").rglob("*.java")
    subprocess.run(["javac", "-g", "--release", "17", "-d", folder, *sources], check=True)
    return folder


@pytest.fixture
def java(classes):
    return lambda main, *arguments, options=(): [JAVA, *options, "-cp", str(classes), PACKAGE + main, *arguments]


def methods(perflaw):
    return {each["name"].removeprefix(PACKAGE): each for each in perflaw.json("info")["functions"] if each["calls"]}


def counts(perflaw):
    return {name: each["calls"] for name, each in methods(perflaw).items()}


def arcs(perflaw):
    return {(arc["caller"].removeprefix(PACKAGE), arc["callee"].removeprefix(PACKAGE)): arc["calls"]
            for arc in perflaw.json("graph")["arcs"]}


def terms(law):
    return sorted((round(term["coefficient"]), factor["feature"], factor["power"]) for case in law["cases"]
                  for component in case["components"] for term in component["terms"] for factor in term["factors"])


def test_a_method_gives_its_law_of_memory(perflaw, java):
    perflaw("record", "-f", "Work.table", "-m", "alloc", "--", *java("Work", "tables"))
    assert counts(perflaw) == {"Work.table": 400}
    assert methods(perflaw)["Work.table"]["location"] == "Work.java:11"
    [law] = perflaw.json("infer", "-f", PACKAGE + "Work.table")["annotations"]
    assert terms(law) == [(8, "rows", 2), (16, "rows", 1)]


def test_features_are_read_without_running_the_programs_code(perflaw, java):
    command = java("Features", options=["-Xcheck:jni"])
    done = perflaw("record", "-f", "mixed", "-f", "Features#container", "--", *command)
    assert [row["len(items)"] for row in text_rows(perflaw, PACKAGE + "Features.container")] == done.stdout.split()
    [row] = text_rows(perflaw, PACKAGE + "Features.mixed")
    numbers = {"small": -3, "large": 2**50, "half": 0.5, "scale": 1.5, "letter": 65, "strict": 1, "boxed": 7,
               "len(maybe)": 4, "len(rest)": 2, "len(this.trap)": 1, "this.page.width": 80, "len(this.page.title)": 5}
    assert {name: float(row[name]) for name in numbers} == numbers
    assert (row["mode"], row["type(this)"]) == ("SQUARE", "Features")
    assert not [name for name in row if re.search(r"nothing|loop|len\(wrapped|self\.|next\.", name)]


@pytest.mark.parametrize("options", [[], ["-f", "shop.*", "--every", "1"]], ids=["whole", "every call"])
@pytest.mark.parametrize("as_module", [False, True], ids=["class path", "module"])
def test_the_program_cannot_tell(perflaw, classes, java, options, as_module):
    command = [JAVA, "-p", str(classes), "-m", f"shop/{PACKAGE}Flow"] if as_module else java("Flow")
    alone = subprocess.run(command, capture_output=True, text=True)
    assert 'because "rows[0]" is null' in alone.stderr and "isolated" in alone.stdout
    done = perflaw("record", *options, "--", *command, status=3)
    assert done.stdout == alone.stdout
    assert re.sub(r"(?m)^perflaw: .*\n", "", done.stderr) == alone.stderr
    found = counts(perflaw)
    expected = {"Flow.fail": 3, "Flow.Base.<init>": 2, "Flow.Derived.<init>(long, boolean)": 2, "Flow.Plugin.run": 1,
                "Flow.length(String, List)": 1, "Flow.countDown": 1}
    assert {name: found[name] for name in expected} == expected
    assert arcs(perflaw)["Flow.main", "Flow.countDown"] == 1  # The exceptions before it left no caller behind.
    assert methods(perflaw)["Flow.main"]["measured"] == 1  # It ends in System.exit().


def test_a_real_library_still_verifies(perflaw, java):
    command = java("Verify", "/usr/share/java/commons-collections4.jar")
    done = perflaw("record", "-f", "*", "--", *command)
    assert done.stdout == subprocess.check_output(command, text=True) and int(done.stdout.split()[-1]) > 400


def test_counts_are_exact_over_threads(perflaw, java):
    perflaw("record", "-f", "step", "-f", "Work.steps", "-f", "getter", "--", *java("Work", "threads"))
    assert counts(perflaw) == {"Work.steps": 8, "Work.step": 4_000_000, "Work.getter": 4_000_000}
    assert arcs(perflaw)["Work.steps", "Work.step"] == 4_000_000


def test_a_whole_program_loses_its_hot_small_methods_unless_counts_must_be_exact(perflaw, java):
    command = java("Work", "threads")
    assert perflaw("record", "--", *command).stdout == subprocess.check_output(command, text=True)
    found = methods(perflaw)
    assert found["Work.step"]["calls_is_lower_bound"] and found["Work.step"]["calls"] < 4_000_000
    assert found["Work.steps"]["calls"] == 8 and "Work.getter" not in found
    assert all(name.startswith(("Work.", "{collector}")) for name in found)
    perflaw("record", "--exact-counts", "--", *command)
    assert counts(perflaw)["Work.step"] == 4_000_000


def test_virtual_threads_keep_their_own_callers_and_times(perflaw, java):
    version = subprocess.run([JAVA, "--version"], capture_output=True, text=True, check=True).stdout
    if int(re.search(r"\d+", version)[0]) < 21:
        pytest.skip("virtual threads came with JDK 21")
    assert perflaw("record", "-f", "Work.*", "--", *java("Work", "virtual")).stdout == "8100\n"
    found = arcs(perflaw)
    assert (found["Work.nap", "Work.steps"], found["Work.steps", "Work.step"]) == (300, 3000)
    assert all(float(row["time"]) > 1e6 for row in text_rows(perflaw, PACKAGE + "Work.nap"))


def test_a_collectors_pause_is_counted_once_and_not_as_the_methods(perflaw, java):
    done = perflaw("record", "-f", "collect", "-f", "{collector}", "--", *java("Work", "pauses"))
    own = [float(row["time"]) for row in text_rows(perflaw, PACKAGE + "Work.collect")]
    pauses = [float(row["time"]) for row in text_rows(perflaw, "{collector}")][-3:]
    assert len(own) == len(pauses) == 3
    assert sum(own) + sum(pauses) < 1.05 * int(done.stdout)


def test_a_mistyped_method_gets_a_suggestion(perflaw, java):
    assert "did you mean table" in perflaw("record", "-f", "tabel", "--", *java("Work", "tables"), status=None).stderr


def test_alloc_without_its_module_names_the_fix_and_the_program_runs(perflaw, java):
    command = java("Work", "threads", options=["--limit-modules", "java.base"])
    done = perflaw("record", "-m", "alloc", "--", *command, status=None)
    assert "--add-modules jdk.management" in done.stderr and int(done.stdout) > 0


def write_calls(path, seed, slow_calls, compiled_from, rate=10):
    """2,000 calls that cost `rate` ns an item, or five times that at first."""
    chance = random.Random(seed)
    lines = ["function,n,sys.compiled,time"]
    for index in range(2000):
        n = int(100 * 50 ** chance.random())
        cost = rate * n * (5 if index < slow_calls else 1) * chance.lognormvariate(0, 0.03)
        lines.append(f"scan,{n},{int(index >= compiled_from)},{cost:.0f}")
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize("compiled_from", [400, 100, 2000], ids=["itself", "callee later", "only callee"])
def test_warm_up_is_left_out_of_the_law_and_priced(perflaw, compiled_from):
    table = write_calls(perflaw.folder / "calls.csv", 1, 400, compiled_from)
    [law] = perflaw.json("infer", table)["annotations"]
    assert terms(law) == [(10, "n", 1)]
    notes = " ".join(law["notes"])
    share = re.search(r"warm-up is left out: 20% of the calls, which cost an extra \S+, or (\d+)%", notes)
    assert 40 <= int(share[1]) <= 49  # 4 * 400 of 5 * 400 + 1,600
    assert ("fully compiled" in notes) == (compiled_from == 2000)


def test_check_allows_a_longer_warm_up_but_no_slower_code(perflaw):
    perflaw("infer", "-o", "scan.laws", write_calls(perflaw.folder / "old.csv", 1, 200, 100))
    perflaw("check", "scan.laws", write_calls(perflaw.folder / "longer.csv", 2, 900, 600))
    perflaw("check", "scan.laws", write_calls(perflaw.folder / "slower.csv", 3, 200, 100, rate=14), status=1)


@pytest.fixture(scope="module")
def swept(classes, tmp_path_factory):
    """A sweep in which each run has one call, whose time the tests then set."""
    perflaw = Perflaw(tmp_path_factory.mktemp("swept"))
    perflaw("record", "--each", "n=1000,2000,4000,8000,16000,32000", "--",
            JAVA, "-cp", classes, PACKAGE + "Work", "once", "{n}")
    return perflaw.folder / "calls.perflaw"


@pytest.mark.parametrize("compiled_ms, power", [
    (lambda n: 1.5e-6 * n * n, 2), (lambda n: 0.03 * n, 1), (lambda n: 5e-8 * n * n, None)],
    ids=["square", "line", "too short to tell"])
def test_warm_up_does_not_hide_a_square_in_a_sweep(perflaw, swept, compiled_ms, power):
    """The first 4 ms of compiled work take ten times as long."""
    chance = random.Random(4)
    with closing(sqlite3.connect(shutil.copy(swept, perflaw.folder))) as profile, profile:
        for run, features in profile.execute("SELECT id, features FROM runs").fetchall():
            ms = compiled_ms(int(json.loads(features)["run.n"]))
            ns = 1e6 * (ms + 9 * min(ms, 4)) * chance.lognormvariate(0, 0.05)
            profile.execute("UPDATE run_totals SET total_ns = ? WHERE run = ?", (ns, run))
            profile.execute("UPDATE runs SET wall_ns = ?1, cpu_ns = ?1 WHERE id = ?2", (ns + 1e8, run))
    powers = {finding["function"]: finding.get("power") for finding in perflaw.json("infer")["findings"]}
    assert powers[PACKAGE + "Work.rest"] == power
