"""perflaw.h, as a program outside this tree uses it."""
import os
import subprocess
from pathlib import Path

import pytest

from conftest import ROOT, Perflaw
from subjects import text_rows

SOURCE = ROOT / "tests/e2e/subjects/regions.c"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]


def output(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree, moved after it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    output("cmake", "--install", Path(Perflaw(folder).path).parents[1], "--prefix", folder / "first")
    return (folder / "first").rename(folder / "second")


def build(prefix, program, *words):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = output("pkg-config", "--cflags", "--libs", "perflaw", env=environment).split()
    output(*words, *STRICT, *flags, "-pthread", "-o", program)
    return program


@pytest.fixture(scope="module")
def program(prefix):
    return build(prefix, prefix / "regions", "gcc", "-O2", "-g", SOURCE)


def counts(perflaw):
    return {each["name"]: (each["calls"], each["measured"]) for each in perflaw.json("info")["functions"]}


def terms(case):
    [component] = case["components"]
    return [(round(term["coefficient"], 2), [(each["feature"], each["power"], each["log"]) for each in term["factors"]])
            for term in component["terms"]]


@pytest.mark.parametrize("compiler", [
    "gcc -O2", "clang -O2", "g++ -O2 -x c++", "clang++ -O2 -x c++ -std=c++11", "gcc -O0 -std=gnu99 -no-pie -fno-pic",
    "gcc -O2 -flto -s -ffunction-sections -fdata-sections -Wl,--gc-sections",
])
def test_a_program_builds_runs_alone_and_gives_its_law(perflaw, prefix, tmp_path, compiler):
    program = build(prefix, tmp_path / "program", *compiler.split(), SOURCE)
    assert output(program, "laws") == "done\n"
    assert "perflaw" not in output("ldd", program)
    perflaw.path = str(prefix / "bin/perflaw")
    done = perflaw("run", "-f", "loop body", "-m", "alloc", "--", program, "laws")
    assert done.stdout == "done\n" and "n^2" in done.stderr
    [law] = perflaw.json("infer")["annotations"]
    assert sorted(terms(case) for case in law["cases"]) == [[(1, [("n", 2, 0)])], [(24, [("n", 1, 0)])]]
    assert {condition["feature"] for case in law["cases"] for condition in case["when"]} == {"shape"}


def test_cmake_finds_the_package_for_a_library_with_scopes(perflaw, prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.22)
        project(user CXX)
        find_package(perflaw 0.1 REQUIRED)
        add_library(work MODULE work.cc other.cc)
        target_link_libraries(work PRIVATE perflaw::perflaw)
        add_executable(user main.cc)""")
    (tmp_path / "other.cc").write_text('#include <perflaw.h>\nvoid fail() { perflaw_scope s("fail"); throw 1; }')
    (tmp_path / "work.cc").write_text("""#include <perflaw.h>
        void fail();
        static struct Early { Early() {
            perflaw_scope scope("early");
            perflaw_number(scope, "n", 7);
            try { fail(); } catch (int) {}
        } } early;""")
    (tmp_path / "main.cc").write_text('#include <dlfcn.h>\nint main() { return !dlopen("./libwork.so", RTLD_NOW); }')
    output("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=tmp_path)
    output("ninja", cwd=tmp_path)
    perflaw("record", "-f", "early", "-f", "fail", "--", "./user")
    assert counts(perflaw)["early"] == (1, 1)
    assert (counts(perflaw)["fail"], counts(perflaw)["fail.region"]) == ((1, 0), (1, 1))
    assert text_rows(perflaw, "early")[0]["n"] == "7"


def test_a_disabled_header_leaves_no_trace(perflaw, prefix, tmp_path):
    program = build(prefix, tmp_path / "program", "gcc", "-O2", "-DPERFLAW_DISABLE", SOURCE)
    assert b"perflaw_gate" not in program.read_bytes()
    assert output(program, "computed") == "computed 0\ndone\n"


def test_with_no_pattern_regions_are_recorded_beside_functions(perflaw, program):
    perflaw("record", "--", program, "laws")
    found = counts(perflaw)
    assert found["pairs"] == found["loop body"] == (400, 400) and found["main"] == (1, 1)


def test_explain_goes_into_a_region(perflaw, program):
    perflaw("record", "-f", "pairs", "-f", "spin", "--every", "1", "--", program, "laws")
    assert perflaw.json("explain", "pairs", "calls.perflaw")["path"] == ["pairs", "spin"]


def test_a_mistyped_region_gets_a_suggestion(perflaw, program):
    assert "did you mean pairs" in perflaw("record", "-f", "piars", "--", program, "laws", status=125).stderr


def test_a_computed_feature_is_charged_to_no_region(perflaw, program):
    assert output(program, "computed") == "computed 0\ndone\n"
    done = perflaw("record", "-f", "inner", "-f", "outer", "-f", "nested", "-m", "alloc", "--", program, "computed")
    assert done.stdout == "computed 400\ndone\n"
    inner = text_rows(perflaw, "inner")
    assert [(row["round"], row["alloc"]) for row in inner] == [(str(n),) * 2 for n in range(1, 401)]
    assert [int(row["alloc"]) for row in text_rows(perflaw, "outer")] == list(range(1, 401))
    assert [row["alloc"] for row in text_rows(perflaw, "nested")] == ["1024"] * 400


@pytest.mark.parametrize("every", ["1", "3"])
def test_features_go_to_the_very_call_that_gives_them(perflaw, program, every):
    perflaw("record", "-f", "descend", "-f", "allocate", "--every", every, "--", program, "attached")
    calls = text_rows(perflaw, "descend")
    assert len(calls) > 400
    for row in calls:
        assert (int(row["twice"]), row["parity"]) == (2 * int(row["depth"]), ["even", "odd"][int(row["depth"]) % 2])


def test_a_region_may_end_in_another_thread(perflaw, program):
    perflaw("record", "-f", "request", "-m", "time,cpu", "--", program, "threads")
    calls = text_rows(perflaw, "request")
    assert sorted(int(row["place"]) for row in calls) == list(range(1, 21))
    assert all(float(row["time"]) > 1.9e6 * int(row["place"]) and not row["cpu"] for row in calls)


def test_counts_are_exact_under_signals_and_forks(perflaw, program):
    perflaw("record", "-f", "busy", "-f", "alarm", "--every", "2", "--", program, "signals")
    assert counts(perflaw)["busy"][0] == 400000
    assert {row["one"] for row in text_rows(perflaw, "busy")} == {"1"}
    perflaw("record", "-f", "both", "-f", "each", "--", program, "forks")
    assert counts(perflaw) == {"both": (1, 1), "each": (2, 2)}


def test_misuse_loses_only_measurements(perflaw, program):
    done = perflaw("record", "--", program, "misuse")
    assert done.stdout == "errno kept\ndone\n" and "a region takes 64" in done.stderr
    found = counts(perflaw)
    assert [found[name] for name in ("outer", "abandoned", "cancelled", "x" * 255)] == [(1, 1), (1, 0), (1, 0), (1, 1)]
    [odd] = text_rows(perflaw, "odd \ufffd")
    assert (odd["arg.time"], odd["f50"]) == ("1", "50")
    assert not {"infinite", "nothing", "late", "f99"} & set(odd)
