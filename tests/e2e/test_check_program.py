"""Laws of recorded programs. They are about blocks, which no busy machine can change."""
import os
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

WORDS = ROOT / "bench/words.c"


def block_flags(perflaw):
    search = {**os.environ, "PKG_CONFIG_PATH": str(Path(perflaw.path).parents[1] / "lib/pkgconfig")}
    return subprocess.check_output(["pkg-config", "--cflags", "--libs", "perflaw-blocks"], env=search,
                                   text=True).split()


def build(perflaw, *words, compiler="gcc"):
    subprocess.run([compiler, "-O2", "-g", *block_flags(perflaw), *words, "-lm"], cwd=perflaw.folder, check=True)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_planted_quadratic_fails_the_build(perflaw, compiler):
    build(perflaw, WORDS, "-o", "good", compiler=compiler)
    build(perflaw, WORDS, "-DQUADRATIC", "-o", "bad", compiler=compiler)
    perflaw("run", "-f", "count_distinct", "-m", "blocks", "--laws", "app.laws", "--", "./good", 1, 20, 500, 200)
    [verdict] = perflaw.json("check", "app.laws", "--", "./good", 2, 30, 900, 100)["verdicts"]
    assert verdict["status"] == "holds" and verdict["calls"] > 90
    done = perflaw("check", "app.laws", "--", "./bad", 3, 600, 1500, 20, status=1)
    assert "grows faster with n" in done.stdout and "running again" not in done.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_blocks_count_in_a_library_and_after_strip(perflaw, tmp_path, compiler):
    (tmp_path / "spin.c").write_text("void spin(int n) { for (volatile int i = 0; i < n; i++); }")
    (tmp_path / "main.c").write_text("void spin(int); int main(void) { spin(1000); }")
    (tmp_path / "app.laws").write_text("spin.blocks <= 999\nspin.blocks <= 4000")
    build(perflaw, "spin.c", "-shared", "-fPIC", "-o", "libspin.so", compiler=compiler)
    build(perflaw, "main.c", "./libspin.so", "-s", "-o", "main", compiler=compiler)
    verdicts = perflaw.json("check", "app.laws", "--", "./main", status=1)["verdicts"]
    assert [verdict["status"] for verdict in verdicts] == ["broken", "holds"]


def test_overloads_and_casts_are_recorded_as_the_laws_name_them(perflaw, tmp_path):
    (tmp_path / "main.cc").write_text("""
        struct Node { long pad, size; };
        __attribute__((noinline)) void f(void *p) { for (volatile int i = 0; i < ((Node *)p)->size; i = i + 1); }
        __attribute__((noinline)) void f(int n) { for (volatile int i = 0; i < n; i = i + 1); }
        Node node;
        int main() { for (node.size = 1; node.size < 50; node.size++) f(&node), f(5000); }""")
    build(perflaw, "main.cc", "-o", "main", compiler="g++")
    (tmp_path / "app.laws").write_text("f(void*).blocks <= 10 + 3 * ((Node *)p).size")
    [verdict] = perflaw.json("check", "app.laws", "--", "./main")["verdicts"]
    assert (verdict["status"], verdict["calls"]) == ("holds", 49)


def test_an_unoptimised_build_against_an_optimised_one(perflaw):
    for level in "02":
        build(perflaw, WORDS, f"-O{level}", "-o", level)
        perflaw("record", "-f", "count_distinct", "-f", "hash", "-m", "blocks", "-o", f"{level}.perflaw", "--",
                f"./{level}", 1, 20, 500, 100)
    changes = perflaw.json("diff", "0.perflaw", "2.perflaw")["changes"]
    assert {change["function"]: change["change"] for change in changes} == {
        "count_distinct": "faster", "hash": "removed"}


def test_a_program_that_fails_is_not_checked(perflaw, tmp_path):
    build(perflaw, WORDS, "-o", "good")
    (tmp_path / "app.laws").write_text("count_distinct.blocks is O(n)")
    assert "ended with status 1" in perflaw("check", "app.laws", "--", "./good", status=2).stderr


def test_a_timing_gets_another_run_but_cannot_pass_by_doing_nothing(perflaw, tmp_path):
    (tmp_path / "nap.c").write_text("""
        #include <stdio.h>
        #include <unistd.h>
        __attribute__((noinline)) void nap(int ms) { if (ms) usleep(1000 * ms); }
        int main(void) { char ms; for (int i = 0; i < 3 && read(0, &ms, 1) == 1; i++) nap(500 * (ms - '0')); }""")
    build(perflaw, "nap.c", "-o", "nap")
    (tmp_path / "app.laws").write_text("nap.time <= 400ms")
    assert "running again" in perflaw("check", "app.laws", "--", "./nap", input="100000").stderr
    assert "BROKEN" in perflaw("check", "app.laws", "--", "./nap", input="100", status=1).stdout


def test_the_kept_profile_has_the_labels(perflaw, tmp_path):
    build(perflaw, WORDS, "-o", "words")
    (tmp_path / "app.laws").write_text("count_distinct.blocks <= 1e9")
    perflaw("check", "--label", "build=7", "-o", "kept.perflaw", "app.laws", "--", "./words", 1, 20, 500, 20)
    assert [run["labels"] for run in perflaw.json("info", "kept.perflaw")["runs"]] == [{"build": "7"}]
    assert "KEY=VALUE" in perflaw("check", "--label", "7", "app.laws", "--", "./words", status=2).stderr
    assert "need a program" in perflaw("check", "--label", "build=7", "app.laws", "kept.perflaw", status=2).stderr
