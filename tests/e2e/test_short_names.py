"""Long C++ names are shown short, and the short ones are accepted. The costs are bytes, which never vary."""
import csv
import io
import re
import subprocess

import pytest
from conftest import Perflaw

SCOPE = "a_library_with_a_long_name::version_3_11_2::detail::"
SOURCE = """
#include <cstdlib>
#define KEPT __attribute__((noipa))
void *volatile last;
static inline void take(int n) { free(last = malloc(n)); }
namespace x { struct Row; }
namespace y { struct Row; }
namespace a_library_with_a_long_name::version_3_11_2::detail {
template <class T> struct table { KEPT static void grow(int n) { take(8 * n); } };
template <class T> struct reader {
    KEPT static void read(int n) {
        table<int>::grow(n), table<x::Row>::grow(n), table<y::Row>::grow(n);
        [](int n) KEPT { take(n); }(n);
    }
};
}
int main() {
    for (int n = 1; n <= 60; n++)
        a_library_with_a_long_name::version_3_11_2::detail::reader<long>::read(100 * n);
}
"""
READ, GROW = SCOPE + "reader<long>::read", SCOPE + "table<int>::grow"


@pytest.fixture(scope="module")
def perflaw(tmp_path_factory):
    perflaw = Perflaw(tmp_path_factory.mktemp("names"))
    subprocess.run(["g++", "-std=c++17", "-O1", "-g", "-xc++", "-", "-o", "app"], input=SOURCE, text=True,
                   cwd=perflaw.folder, check=True)
    perflaw.first_run = perflaw("run", "-f", "*::detail::*", "-m", "alloc", "--laws", "app.laws", "--", "./app")
    return perflaw


def write(perflaw, name, text):
    (perflaw.folder / name).write_text(text)
    return name


def test_text_is_short_and_what_scripts_read_is_not(perflaw):
    assert "reader::read.alloc" in perflaw.first_run.stderr and SCOPE not in perflaw.first_run.stderr
    for words in (["infer"], ["info"], ["graph"], ["explain", "reader::read"], ["check", "app.laws"],
                  ["diff", "app.laws", "app.laws"], ["predict", "app.laws", "reader::read.alloc", "n=500"]):
        done = perflaw(*words, status=None)
        assert "reader::read" in done.stdout and SCOPE not in done.stdout + done.stderr, words
        assert READ in perflaw(*words, "--json", status=None).stdout, words
    perflaw("check", "app.laws", "--markdown", "out.md", "--junit", "out.xml", status=None)
    assert "`reader::read.alloc`" in (perflaw.folder / "out.md").read_text()
    assert all(SCOPE in (perflaw.folder / name).read_text() for name in ("out.xml", "app.laws"))


def test_each_name_shown_chooses_one_function_and_stays_the_same(perflaw):
    shown = re.findall(r"^(.*::grow.*)\.alloc ", perflaw("infer", "-m", "alloc").stdout, re.MULTILINE)
    assert sorted(re.sub("~[0-9a-f]{4}", "~", name) for name in shown) == ["table::grow~"] * 2 + ["table<int>::grow"]
    for name in shown:
        [full] = perflaw("list", "app", name).stdout.splitlines()
        for pattern in (name, full):
            text = perflaw("infer", "-m", "alloc", "-f", pattern).stdout
            assert re.findall(r"^(\S+)\.alloc ", text, re.MULTILINE) == [name]


@pytest.mark.parametrize("calls", [["calls.perflaw"], ["--", "./app"]])
def test_a_law_file_may_use_short_names(perflaw, calls):
    laws = write(perflaw, "own.laws", "table<int>::grow.alloc <= 7B * n\n"
                                      "reader::read::{lambda#1}::operator().alloc <= 1MB\n")
    broken, holds = perflaw.json("check", laws, *calls, status=1)["verdicts"]
    assert (broken["function"], broken["status"], holds["status"]) == (GROW, "broken", "holds")


def test_a_name_that_fits_several_functions_is_reported(perflaw):
    done = perflaw("check", write(perflaw, "vague.laws", "table::grow.alloc <= 1MB\n"), status=2)
    assert "'table::grow' in the law file fits 3 functions" in done.stderr
    assert "\n  table<int>::grow\n" in done.stderr and done.stdout.startswith("untested")


def test_diff_report_and_predict_pair_short_names_with_full_ones(perflaw):
    laws = write(perflaw, "short.laws", "table<int>::grow.alloc = 8B * n exactly\n  seen n in 100..6000\n")
    for pair in ([laws, "app.laws"], ["app.laws", laws], [laws, "calls.perflaw"]):
        assert re.match(r"same +table<int>::grow.alloc", perflaw("diff", "-m", "alloc", "-f", GROW, *pair).stdout)
    assert "1 hold" in perflaw("report", "--against", laws).stderr
    assert "table<int>::grow.alloc" in perflaw("predict", laws, GROW, "n=1000").stdout
    for file, name in ((laws, GROW), ("app.laws", "table<int>::grow")):
        table = write(perflaw, "inputs.csv", f"function,n\n{name},1000\n")
        [row] = csv.DictReader(io.StringIO(perflaw("predict", file, "-m", "alloc", "--table", table).stdout))
        assert [float(row[key]) for key in row if "p50" in key] == [pytest.approx(8000, rel=0.01)]


def test_predict_takes_a_short_name_as_a_label(perflaw):
    laws = write(perflaw, "callers.laws", f'f.time\n  when caller == "{READ}": 7ms\n  otherwise: 1ns\n')
    assert "7ms" in perflaw("predict", laws, "f", "caller=reader::read").stdout


def test_the_report_shows_short_names_and_finds_them(page):
    page.report("-m", "alloc", "calls.perflaw", view="functions")
    page.type("input[type=search]", "reader::read")
    page.follow("reader::read")
    assert page.text("h1") == "reader::read.alloc" and page.find("h1").get_attribute("title") == READ
