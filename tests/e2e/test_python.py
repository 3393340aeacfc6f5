"""Python's functions, recorded through the extension that the agent loads. $PERFLAW_PYTHONS names more interpreters."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import ROOT
from subjects import text_rows

SCENES = ROOT / "tests/e2e/subjects/scenes.py"
DEBIAN = "/usr/bin/python3"


@pytest.fixture(params=[DEBIAN, *os.environ.get("PERFLAW_PYTHONS", "").split()])
def python(request):
    return request.param


def counts(perflaw):
    return {each["name"]: each["calls"] for each in perflaw.json("info")["functions"] if each["calls"]}


def has_monitoring(python):
    return subprocess.run([python, "-c", "import sys; sys.monitoring"], capture_output=True).returncode == 0


def known(row, *names):
    return {name: row.get(name) or None for name in names}


def slopes(perflaw, function):
    [law] = perflaw.json("infer", "-f", function)["annotations"]
    return {(factor["feature"], factor["power"]): term["coefficient"] for case in law["cases"]
            for term in case["components"][0]["terms"] for factor in term["factors"]}


def test_features_are_read_without_running_the_programs_code(perflaw, python):
    done = perflaw("record", "-f", "Parser.parse*", "-f", "shapes", "--", python, SCENES, "features")
    assert done.stdout == ""
    first, second = text_rows(perflaw, "scenes.Parser.parse")
    expected = {"len(text)": "5", "mode": "SQUARE", "len(touchy)": "2", "type(touchy)": "Touchy", "point.x": "7",
                "len(point.names)": "3", "len(rest)": "2", "scale": "1.5", "len(options)": "1", "len(self.rules)": "2",
                "self.settings.width": "80", "len(self.settings.tags)": "4", "self.gone": None}
    assert known(first, *expected) == expected
    assert known(second, "len(self.late)", "len(self.rules)", "len(touchy)", "mode") == {
        "len(self.late)": "5", "len(self.rules)": "2", "len(touchy)": None, "mode": "LINE"}
    expected = {"len(queue)": "3", "len(numbers)": "5", "view.shape[0]": "4", "view.shape[1]": "6", "view.size": "24",
                "len(span)": "10", "huge.bit_length": "101", "nothing": None, "len(keys)": "1", "len(::LIMITS)": "3"}
    assert known(text_rows(perflaw, "scenes.shapes")[0], *expected) == expected
    [closure] = [name for name in counts(perflaw) if name.startswith("scenes.Parser.parse.<lambda:")]
    assert text_rows(perflaw, closure)[0]["len(text)"] == "5"


def test_a_numpy_array_gives_its_shape(perflaw):
    perflaw("record", "-f", "scenes.matrix", "--", DEBIAN, SCENES, "arrays")
    expected = {"rows.shape[0]": "3", "rows.shape[1]": "5", "rows.size": "15"}
    assert known(text_rows(perflaw, "scenes.matrix")[0], *expected) == expected


def test_generators_and_coroutines_cost_the_sum_of_their_resumptions(perflaw, python):
    perflaw("record", "-f", "scenes.build", "-f", "chunks", "-f", "serve", "-m", "alloc", "--", python, SCENES, "laws")
    assert counts(perflaw) == {"scenes.build": 100, "scenes.chunks": 100, "scenes.serve": 100}
    # Each object has a header besides. What the consumer allocates between resumptions is not the generator's.
    assert 1133 <= slopes(perflaw, "build")["len(text)", 1] < 1300
    assert 5000 <= slopes(perflaw, "chunks")["count", 1] < 5200
    assert 3000 <= slopes(perflaw, "serve")["count", 1] < 3900


def test_a_generator_ends_when_it_is_dropped_or_in_another_thread(perflaw, python):
    perflaw("record", "-f", "chunks", "-m", "alloc", "--", python, SCENES, "abandons")
    assert sorted(int(row["alloc"]) // 5000 for row in text_rows(perflaw, "scenes.chunks")) == [1, 2, 3, 3, 4, 5]


def test_threads_and_child_processes_are_counted(perflaw, python):
    perflaw("record", "-f", "scenes.work*", "--", python, SCENES, "crowd")
    assert counts(perflaw) == {"scenes.work": 5000, "scenes.work_often": 6}


@pytest.mark.parametrize("options", [[], ["-f", "scenes.*", "--every", "1", "-m", "time,alloc"], ["-f", "fails"]])
def test_the_program_sees_what_it_sees_unrecorded(perflaw, python, options):
    plain = subprocess.run([python, SCENES, "introspects"], capture_output=True, text=True, check=True).stdout
    assert "freed: True" in plain and plain.endswith("300000\n5000\n")
    assert perflaw("record", *options, "--", python, SCENES, "introspects").stdout == plain
    assert counts(perflaw)["scenes.fails"] == 3


def test_greenlets_are_unharmed(perflaw):
    assert perflaw("record", "--", DEBIAN, SCENES, "greenlets").stdout == "[True, True, True]\n"
    assert counts(perflaw)["scenes.switches"] == 303


def test_coverage_under_pytest_in_a_virtual_environment_is_the_same(perflaw, tmp_path):
    subprocess.run([DEBIAN, "-m", "venv", "--without-pip", "--system-site-packages", tmp_path / "venv"], check=True)
    (tmp_path / "test_it.py").write_text("def half(n):\n    if n % 2:\n        return 0\n    return n // 2\n\n\n"
                                         "def test_half():\n    assert half(4) == 2\n")
    command = ["sh", "-c", "venv/bin/python -m coverage run --branch --source=. -m pytest -q -p no:xdist >&2 &&"
                           "venv/bin/python -m coverage report -m --include=test_it.py"]
    plain = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "75%" in plain
    assert perflaw("record", "-f", "test_it.half", "--", *command).stdout == plain
    assert counts(perflaw) == {"test_it.half": 1}


def test_with_no_function_named_the_first_screen_is_of_the_script(perflaw, python):
    screen = perflaw("run", "--", python, SCENES, "quadratic", "12000").stderr
    assert screen.startswith("1. scenes.is_listed  scenes.py:") and "PyEval" not in screen
    assert counts(perflaw)["scenes.is_listed"] == 12000
    assert all("." in name for name in counts(perflaw))
    assert "scenes.<module>;scenes.quadratic;scenes.is_listed " in perflaw("export", "--format", "folded").stdout


def test_a_script_is_not_taken_for_its_own_input(perflaw, tmp_path):
    (tmp_path / "spin.py").write_text("sum(range(5_000_000))\n")
    assert "--each n=1k.. -- /usr/bin/python3 spin.py" in perflaw("run", "--", DEBIAN, "spin.py").stderr
    assert perflaw.json("info")["runs"][0]["features"] == {"size(run.argv[1])": "22"}


def test_the_advice_repeats_the_command_that_handed_its_input_on(perflaw, tmp_path):
    (tmp_path / "drive.sh").write_text(f"{DEBIAN} -c 'sum(range(9_000_000))' $1; true")
    (tmp_path / "in.txt").write_text("x" * 100)
    assert "-- sh drive.sh {file}" in perflaw("run", "--", "sh", "drive.sh", "in.txt").stderr


def test_an_output_is_not_taken_for_the_input(perflaw, tmp_path):
    (tmp_path / "grow.py").write_text("import sys\nsum(range(5_000_000))\nopen(sys.argv[2], 'w').write('x' * 9000)\n")
    (tmp_path / "in.txt").write_text("x" * 100)
    (tmp_path / "out.html").write_text("x" * 9000)
    assert "grow.py {file} out.html" in perflaw("run", "--", DEBIAN, "grow.py", "in.txt", "out.html").stderr


def test_a_tiny_hot_function_is_retired_unless_counts_must_be_exact(perflaw, python):
    warning = perflaw("record", "--", python, SCENES, "hot").stderr
    assert ("work_often includes that of short functions, such as scenes.work," in warning) == has_monitoring(python)
    [work] = [each for each in perflaw.json("graph")["functions"] if each["name"] == "scenes.work"]
    assert work["total_is_lower_bound"] == has_monitoring(python)
    assert counts(perflaw)["scenes.work"] < 3_000_000 and ">=" in perflaw("graph").stdout
    perflaw("record", "--exact-counts", "--", python, SCENES, "hot")
    assert counts(perflaw)["scenes.work"] == 3_000_000


def test_a_wrapper_is_retired_but_stays_on_the_stacks_of_the_function_that_works(perflaw, python):
    perflaw("record", "--", python, SCENES, "wrapped")
    assert counts(perflaw)["scenes.add_up"] == 40000 > counts(perflaw)["scenes.passes_on"]
    stacks = [line for line in perflaw("export", "--format", "folded").stdout.splitlines() if "add_up" in line]
    assert stacks and all("scenes.wrapped;scenes.passes_on;scenes.add_up" in line for line in stacks)
    assert [(arc["caller"], arc["calls"]) for arc in perflaw.json("graph")["arcs"]
            if arc["callee"] == "scenes.add_up"] == [("scenes.passes_on", 40000)]


def test_a_function_that_only_small_runs_retire_does_not_pass_for_quadratic(perflaw, python):
    if not has_monitoring(python):
        pytest.skip("before 3.12, samples see retired functions")
    perflaw("record", "--each", "n=100..1000", "--", python, SCENES, "scans", "{n}")
    [scan] = [each for each in perflaw.json("infer")["findings"] if each["function"] == "scenes.is_listed"]
    assert scan.get("power") in (1, None)


def test_processes_that_meet_many_functions_at_once_count_each_under_its_name(perflaw, python):
    perflaw("record", "--", python, SCENES, "multitude")
    made = {name: calls for name, calls in counts(perflaw).items() if name.startswith("made.") and "<" not in name}
    assert made == {f"made.{prefix}{number}": 3 if prefix == "shared" else 1
                    for prefix in ("shared", "a", "b", "c") for number in range(600)}


def test_the_import_system_is_recorded_only_by_name(perflaw, python):
    perflaw("record", "--", python, "-c", "import json")
    assert "json.<module>" in counts(perflaw) and not any("_bootstrap" in name for name in counts(perflaw))
    perflaw("record", "-f", "_find_and_load", "--", python, "-c", "import json")
    assert counts(perflaw)["importlib._bootstrap._find_and_load"] > 1


def test_native_functions_are_probed_when_named_or_asked_for(perflaw):
    perflaw("record", "-f", "PyByteArray_Resize", "-f", "chunks", "--", DEBIAN, SCENES, "abandons")
    assert counts(perflaw).keys() == {"PyByteArray_Resize", "scenes.chunks"}
    perflaw("record", "--native", "--", DEBIAN, SCENES, "abandons")
    assert "_PyEval_EvalFrameDefault" in counts(perflaw) and "scenes.chunks" not in counts(perflaw)
    perflaw("record", "--simulate", "--no-sizes", "--", DEBIAN, "-S", "-c", "pass")
    assert "_PyEval_EvalFrameDefault" in counts(perflaw)


def test_a_mistyped_name_gets_a_suggestion(perflaw):
    done = perflaw("record", "-f", "chunkz", "--", DEBIAN, SCENES, "abandons", status=None)
    assert "did you mean chunks" in done.stderr


def build_old_python(tmp_path):
    """The extension asks the interpreter's library for its version, so a program that embeds it can tell a lie."""
    (tmp_path / "old.c").write_text('const char *Py_GetVersion(void) { return "3.9.2 (default)"; }\n'
                                    "int Py_BytesMain(int, char **);\n"
                                    "int main(int count, char **words) { return Py_BytesMain(count, words); }\n")
    version = "{}.{}".format(*sys.version_info)
    subprocess.run(["gcc", "old.c", "-rdynamic", f"-lpython{version}", "-o", "old"], cwd=tmp_path, check=True)


def test_another_version_is_named_and_runs_unharmed(perflaw, tmp_path):
    build_old_python(tmp_path)
    done = perflaw("record", "--", "./old", "-c", "print(sum(range(3_000_000)))")
    assert done.stdout == "4499998500000\n" and "this is Python 3.9.2; use 3.11 to 3.14" in done.stderr


def test_a_refused_interpreter_is_still_sampled(perflaw, tmp_path):
    build_old_python(tmp_path)
    perflaw("record", "--", "./old", "-c", "sum(range(30_000_000))")
    assert "_PyEval_EvalFrameDefault" in perflaw("export", "--format", "folded").stdout


def test_a_jit_compiler_is_left_to_work(perflaw, python):
    command = ["env", "PYTHON_JIT=1", python, "-c",
               "import sys; sum(range(3_000_000)); print(hasattr(sys, '_jit') and sys._jit.is_enabled())"]
    done = perflaw("record", "--", *command)
    assert ("set PYTHON_JIT=0" in done.stderr) == (done.stdout == "True\n") != ("__main__.<module>" in counts(perflaw))


def test_a_missing_extension_names_its_package(perflaw, tmp_path):
    built = Path(perflaw.path).parents[1]
    for part in "bin", "lib":
        shutil.copytree(built / part, tmp_path / "moved" / part, ignore=shutil.ignore_patterns("*python*", "simulator"))
    perflaw.path = tmp_path / "moved/bin/perflaw"
    done = perflaw("record", "--", DEBIAN, "-c", "print(6 * 7)")
    assert done.stdout == "42\n" and "install python3-dev" in done.stderr
