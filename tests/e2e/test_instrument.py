"""`perflaw instrument`: programs and builds behave as they do without it, and regions have the right features."""
import os
import re
import shlex
import shutil
import subprocess

import pytest
from conftest import Perflaw

from subjects import PROGRAMS, functions, rows

STRICT = "-O2 -g -Wall -Wextra -Werror -pedantic -Wshadow -Wcast-qual".split()
SUM = """static inline __attribute__((always_inline)) long total(const int *items, long size)
{
    long sum = 0;
    for (long i = 0; i < size; i++)
        sum += items[i] * 3 + (sum >> 5) + items[size - 1 - i];
    return sum;
}
"""
MAIN = """int main(int argc, char **argv)
{
    static int items[99];
    items[0] = **argv;
    for (int size = 1; size < 99; size++)
        items[size] = (int)total(items, size + argc);
    return items[98] == 1;
}
"""


def shell(folder, *words):
    return subprocess.run(list(map(str, words)), cwd=folder, capture_output=True, text=True)


class Subject:
    """A file of programs/instrumented, built both ways and recorded."""

    def __init__(self, folder, source, *compiler):
        shutil.copytree(PROGRAMS / "instrumented", folder, dirs_exist_ok=True)
        self.perflaw, self.lines = Perflaw(folder), (folder / source).read_text().splitlines()
        before = {path: path.read_bytes() for path in folder.rglob("*.*")}
        subprocess.run([*compiler, *STRICT, source, "-o", "plain"], cwd=folder, check=True)
        self.messages = self.perflaw("instrument", "--loops", "--", *compiler, *STRICT, source, "-o", "marked").stderr
        assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
        self.outputs = [shell(folder, program).stdout for program in ("./plain", "./marked")]
        self.recording = self.perflaw("record", "--no-sample", "-f", "*", "--every", "1", "--", "./marked")
        self.functions = functions(self.perflaw)

    def left_alone(self):
        return set(re.findall(r"^perflaw: \S+ (\S+) is left alone", self.messages, re.MULTILINE))

    def loop(self, function, text):
        return f"{function}:{next(number for number, line in enumerate(self.lines, 1) if text in line)}"

    def calls(self, function):
        """Their own features, and turns."""
        return [{name: value for name, value in row.items()
                 if not re.match(r"function$|time$|weight$|yardstick$|sys\.|call", name)}
                for row in rows(self.perflaw, function)]


@pytest.fixture(scope="module", params=["gcc", "clang"])
def shapes(request, tmp_path_factory):
    return Subject(tmp_path_factory.mktemp("shapes"), "shapes.c", request.param, "-Iinclude", "-DDEPTH=600000")


@pytest.fixture(scope="module", params=["g++", "clang++ -stdlib=libc++"])
def classes(request, tmp_path_factory):
    return Subject(tmp_path_factory.mktemp("classes"), "classes.cc", *request.param.split(), "-std=c++17")


def test_c_behaves_alike_though_it_recurses_past_the_stack(shapes):
    assert "shapes.c include/table.h" in shapes.outputs[0]
    assert shapes.outputs == [shapes.recording.stdout] * 2
    assert shapes.functions["countdown"]["calls"] == shapes.functions["void_countdown"]["calls"] == 600001


def test_what_is_unsafe_is_named(shapes):
    assert shapes.left_alone() == {"made_by_macro", "catches", shapes.loop("odd_loops", "while (n < 9)"),
                                   shapes.loop("odd_loops", "Duff"), shapes.loop("odd_loops", "i < 4"),
                                   shapes.loop("odd_loops", "i < 3")}
    hidden = shapes.loop("odd_loops", "for (int i = 0; i < n; i++)")
    assert f"{hidden} has no count of turns" in shapes.messages and shapes.calls(hidden)[0] == {"n": 1}


def test_features_have_the_names_of_probes_and_bad_pointers_are_missing(shapes):
    whole, null, unmapped, unset = shapes.calls("scan")
    assert whole == {"is_used": 1, "table.rows": 70, "table.mode": "SCAN", "table.load": 0.5, "table.index.depth": 3,
                     "distance(table.begin,table.end)": 9, "len(table.begin)": 11, "len(table.end)": 2,
                     "len(table.index.title)": 4, "sum(table.index.used)": 11, "table.kind": 5, "table.slack": -300}
    assert null == unmapped == {"is_used": 0}
    assert unset == {"is_used": 0, "table.rows": 0, "table.load": 0, "table.kind": 0, "table.slack": 0}
    assert shapes.calls("by_value") == [{"len(text)": 11, "*count": 6, "index.depth": 3, "len(index.title)": 4,
                                         "sum(index.used)": 11}]
    assert "::spun" in shapes.functions["void_countdown"]["features"]
    assert shapes.functions["twice"]["calls"] == 40


def test_turns_are_exact(shapes):
    for start, turns in [("while (i++ < n)", lambda n: n + n * (n + 1) / 2), ("for (;;)", lambda n: n),
                         ("int k = n", lambda n: n)]:
        assert [(call["n"], call["loop_turns"]) for call in shapes.calls(shapes.loop("triangle", start))] == \
            [(n, turns(n)) for n in range(1, 41)]


def test_regions_left_by_longjmp_are_reclaimed(shapes):
    assert (shapes.functions["may_jump"]["calls"], shapes.functions["may_jump"]["measured"]) == (40000, 1000)


def test_cxx_behaves_alike_and_regions_end_on_exceptions(classes):
    assert classes.outputs[0] and classes.outputs == [classes.recording.stdout] * 2
    assert {name.split(":")[0] for name in classes.left_alone()} == {"square", "{lambda"}
    assert classes.calls("refuse") == [{"len(items)": 4, "len(why)": 3}] * 3
    assert [call["loop_turns"] for call in classes.calls(classes.loop("refuse", "for (int item"))] == [3] * 3


def test_methods_templates_and_lambdas_have_features(classes):
    state = {"len(this.nodes)": 17, "len(this.by_name)": 1, "len(this.queue)": 3, "len(this.title)": 40,
             "this.level": 2}
    assert classes.calls("store::Index::rebuild") == [{**state, "is_full": 1}]
    assert classes.calls("store::Index::find(int) const") == [{**state, "key": 1}]
    assert classes.calls("store::Index::find(const std::string&) const") == [{**state, "len(key)": 5}]
    assert classes.calls("store::Matrix::trace") == [{"this.rows": 3, "len(this.cells)": 5}]
    assert classes.calls("ranks") == [{"len(order)": 2}]
    assert classes.calls("area") == [{"matrix.rows": 3, "len(matrix.cells)": 5}]
    assert sorted(classes.calls("weigh"), key=len) == [{"is_used": 0}, {"is_used": 1, "job.weight": 8}]
    assert classes.calls("span")[0]["distance(first,last)"] == 4
    assert {item for call in classes.calls("same") for item in call.items()} == \
        {("value", 7), ("*value", 9), ("*value", 1), ("len(value)", 6), ("len(value)", 2)}
    assert classes.calls("main::biased") == [{"bias": 11, "len(values)": 4}]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_diagnostics_dependencies_and_debug_information_are_the_originals(perflaw, compiler):
    (perflaw.folder / "src").mkdir()
    (perflaw.folder / "src/sum.h").write_text(SUM + "static int spare(int n, int idle) { int one; return n; }\n")
    (perflaw.folder / "src/main.c").write_text(
        '#include "sum.h"\n#ifdef __clang__\nint own(int n) { return n; }\n#endif\n'
        "int late(unsigned n) {\tfor (int i = 0; i < n; i++) { int two; } return spare(1, 2); }\n" + MAIN)
    command = [compiler, "-O2", "-g", "-Wall", "-Wextra", "-MD", "-MP", "-c", "src/main.c"]
    results = []
    for words in command, [perflaw.path, "instrument", "--loops", "--", *command]:
        warnings = re.findall(r"^\S+ warning: .*", shell(perflaw.folder, *words).stderr, re.MULTILINE)
        lines = shell(perflaw.folder, "objdump", "-dl", "main.o").stdout
        results.append((sorted(warnings), (perflaw.folder / "main.d").read_text(),
                        re.search(r"<main>:\n.*\n(.*)", lines)[1]))
    assert len(results[0][0]) == 4 and results[0] == results[1]
    assert "perflaw_enter" in lines


def test_errors_are_the_compilers_own(perflaw):
    (perflaw.folder / "bad.c").write_text("int good(int n) { return n; }\nint bad(int n) { return n + missing; }\n")
    assert perflaw("instrument", "--", "gcc", "-c", "bad.c", status=1).stderr == \
        shell(perflaw.folder, "gcc", "-c", "bad.c").stderr
    assert "no-such-cc" in perflaw("instrument", "--", "no-such-cc", "-c", "bad.c", status=127).stderr
    assert "after --" in perflaw("instrument", "-f", "good", status=125).stderr


def test_other_commands_pass_through_and_leave_nothing(perflaw):
    (perflaw.folder / "main.c").write_text(SUM + MAIN)
    (perflaw.folder / "tmp").mkdir()
    plain = shell(perflaw.folder, "gcc", "-S", "-o", "-", "main.c").stdout
    assert perflaw("instrument", "-f", "other", "--", "gcc", "-S", "-o", "-", "main.c").stdout == plain
    assert perflaw("instrument", "--", "gcc", "-E", "main.c").stdout == \
        shell(perflaw.folder, "gcc", "-E", "main.c").stdout
    (perflaw.folder / "words").write_text("-S -o - main.c")
    assert "perflaw_enter" in perflaw("instrument", "--", "gcc", "@words", env={**os.environ, "TMPDIR": "tmp"}).stdout
    assert not list((perflaw.folder / "tmp").iterdir())


def test_any_warning_may_be_an_error_in_the_users_code_alone(perflaw):
    (perflaw.folder / "one.c").write_text("int one(int n);\nint one(int n) { return n; }\n")
    done = perflaw("instrument", "--", "clang", "-Weverything", "-Werror", "-S", "one.c")
    assert not done.stderr and "perflaw_enter" in (perflaw.folder / "one.s").read_text()


def test_source_that_cannot_take_regions_is_still_compiled(perflaw):
    (perflaw.folder / "main.cc").write_text("auto one = [](int n) { return n; };\nint row[one(2)];\nint main() {}\n")
    assert "main.cc got no regions" in perflaw("instrument", "--", "g++", "-std=c++17", "main.cc").stderr
    assert shell(perflaw.folder, "./a.out").returncode == 0


@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_fits_builds_and_gives_a_law(perflaw, tool):
    (perflaw.folder / "sum.h").write_text(SUM)
    (perflaw.folder / "main.c").write_text('#include "sum.h"\n' + MAIN)
    (perflaw.folder / "idle.c").write_text(
        '#include <perflaw.h>\n#include "sum.h"\nlong idle(int *n) { return total(n, 1); }\n')
    header = os.path.join(os.path.dirname(perflaw.path), "../include")
    launcher = [perflaw.path, "instrument", "-f", "tot*", "-f", "idle", "--loops", "--"]
    (perflaw.folder / "Makefile").write_text(f"CFLAGS = -O2 -I{header}\nmain: main.o idle.o\n")
    (perflaw.folder / "CMakeLists.txt").write_text(
        f"project(main C)\ninclude_directories({header})\nadd_executable(main main.c idle.c)\n")
    steps = [["make", f"CC={shlex.join(launcher)} cc"]] if tool == "make" else \
        [["cmake", "-GNinja", ".", f"-DCMAKE_C_COMPILER_LAUNCHER={';'.join(launcher)}"], ["ninja"]]
    for step in steps:
        subprocess.run(step, cwd=perflaw.folder, check=True)
    assert "idle was never called" in perflaw("record", "-f", "total", "-f", "idle", "--", "./main").stderr
    assert {name: each["calls"] for name, each in functions(perflaw).items()} == {"total": 98, "total:4": 98, "idle": 0}
    assert "1 * size exactly" in perflaw("infer", "-m", "loop_turns").stdout


def test_region_replaces_the_probe_of_a_function_that_is_not_inlined(perflaw):
    (perflaw.folder / "main.c").write_text(
        "int resort(int n) { return n; } int sort(int n) { return n; } int main(void) { return resort(sort(0)); }\n")
    perflaw("instrument", "-f", "*sort", "--", "gcc", "-g", "main.c")
    perflaw("record", "--", "./a.out")
    assert {name: each["calls"] for name, each in functions(perflaw).items()} == {"main": 1, "sort": 1, "resort": 1}


def test_message_for_an_inlined_function_gives_the_command(perflaw):
    (perflaw.folder / "main.c").write_text(SUM + MAIN)
    subprocess.run(["gcc", "-O2", "-g", "main.c"], cwd=perflaw.folder, check=True)
    assert "`perflaw instrument -f total -- cc" in perflaw("record", "-f", "total", "--", "./a.out", status=125).stderr
