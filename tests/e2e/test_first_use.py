"""The main job, and a message with the cause and the fix for each thing that a newcomer gets wrong."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from subjects import build, functions, rows

SOURCE = """
#include <stdio.h>
#include <stdlib.h>
static inline __attribute__((always_inline)) long helper(long n) { return n * n + rand(); }
__attribute__((noipa)) long reserve(long n) { void *volatile p = malloc(24 * n + 8); free(p); return helper(n); }
__attribute__((noipa)) long unused(long n) { return n * 1000; }
int main(int argc, char **argv) {
    for (long n = 1; n <= 200; n++) reserve(n);
    puts("done");
    return argc > 1 ? atoi(argv[1]) : 0;
}
"""
NOBODY = 65534


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("first_use"), SOURCE)


def test_run_prints_the_law_on_stderr_and_keeps_the_status(perflaw, program):
    done = perflaw("run", "-f", "reserve", "-m", "alloc", "--", program, 3, status=3)
    assert done.stdout == "done\n"
    assert "8B + 24B * n" in done.stderr and "200 calls" in done.stderr and "n in 1..200" in done.stderr


def test_exported_table_gives_the_same_law(perflaw, program):
    perflaw("record", "-f", "reserve", "-m", "alloc", "--", program)
    perflaw("export", "--format", "csv", "-o", "calls.csv")
    [from_profile] = perflaw.json("infer", "calls.perflaw")["annotations"]
    [from_table] = perflaw.json("infer", "calls.csv")["annotations"]
    assert from_profile["cases"] == from_table["cases"]


def test_debian_libc_through_its_separate_debug_file(perflaw, tmp_path):
    program = build(tmp_path, """#include <stdlib.h>
        #include <string.h>
        int main(void) { static char words[50][4]; qsort(words, 50, 4, (__compar_fn_t)strcmp); }""")
    perflaw("record", "-f", "qsort@libc.so*", "--", "sh", "-c", f"env -i {program}")
    assert rows(perflaw, "qsort")[-1]["n"] == 50


def test_list_shows_features_and_refusals(perflaw, program):
    assert "    n\n" in perflaw("list", program, "reserve", "--features").stdout
    assert "_start  cannot be probed: it is not entered by a call" in perflaw("list", program).stdout
    assert "did you mean reserve" in perflaw("list", program, "resevre", status=2).stderr


@pytest.mark.parametrize("options, status, message", [
    ("-f resevre", 125, "did you mean reserve"),
    ("-f helper", 125, "only inlined, into reserve"),
    ("-f reserve@libfoo", 125, "nothing called 'libfoo' was loaded"),
    ("-f reserve -m speed", 125, "choose from time, cpu"),
    ("-f reserve --every 0", 125, "--every takes 'auto' or a number"),
    ("-f reserve --frobnicate", 125, "--help"),
    ("reserve", 125, "-f reserve"),
    ("-f reserve -o no/such/folder", 125, "cannot write no/such/folder"),
])
def test_failed_recording_says_why_and_keeps_the_earlier_profile(perflaw, tmp_path, program, options, status, message):
    perflaw("record", "-f", "reserve", "--", program)
    earlier = (tmp_path / "calls.perflaw").read_bytes()
    assert message in perflaw("record", *options.split(), "--", program, status=status).stderr
    assert (tmp_path / "calls.perflaw").read_bytes() == earlier
    assert os.listdir(tmp_path) == ["calls.perflaw"]


def test_function_that_was_never_called(perflaw, program):
    perflaw("record", "-f", "reserve", "--", program)
    assert "unused was never called" in perflaw("run", "-f", "unused", "--", program).stderr
    assert functions(perflaw)["unused"]["calls"] == 0
    assert functions(perflaw, "calls.perflaw.old")["reserve"]["calls"] == 200


@pytest.mark.parametrize("command, status, message", [
    ("gcc -O0 -g", 0, "without optimisation"),
    ("clang -w -O0 -g", 0, "without optimisation"),
    ("gcc -O2", 0, "build it with -g"),
    ("gcc -O2 -s", 125, "build it with -g"),
    ("gcc -O2 -g -static", 125, "without -static"),
    ("gcc -O2 -g -static-pie", 125, "without -static"),
])
def test_unsuitable_build(perflaw, tmp_path, command, status, message):
    assert message in perflaw("record", "-f", "reserve", "--", build(tmp_path, SOURCE, command), status=status).stderr


def test_commands_that_cannot_run(perflaw, tmp_path, program):
    assert "command not found" in perflaw("record", "--", "no-such-command", status=127).stderr
    foreign = bytearray(Path(program).read_bytes())
    foreign[18] = 183  # AArch64
    (tmp_path / "foreign").write_bytes(foreign)
    assert "Permission denied" in perflaw("record", "--", "./foreign", status=126).stderr
    (tmp_path / "foreign").chmod(0o755)
    assert "another processor" in perflaw("record", "--", "./foreign", status=125).stderr


def test_other_files_are_neither_read_as_profiles_nor_overwritten(perflaw, tmp_path, program):
    (tmp_path / "notes.txt").write_text("precious")
    assert "is not a profile" in perflaw("info", "notes.txt", status=2).stderr
    assert "perflaw record" in perflaw("info", status=2).stderr
    assert "is no profile" in perflaw("record", "-o", "notes.txt", "--", program, status=125).stderr
    assert (tmp_path / "notes.txt").read_text() == "precious"


def test_moved_tree_works_for_an_ordinary_user(perflaw, program):
    with tempfile.TemporaryDirectory(prefix="per flaw:") as folder:
        home = Path(folder)
        built = Path(perflaw.path).parents[1]
        for part in ("bin", "lib/perflaw"):
            shutil.copytree(built / part, home / part)
        shutil.copy(program, home)
        home.chmod(0o777)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        done = subprocess.run(["bin/perflaw", "run", "-f", "reserve", "-m", "alloc", "--", "./program"], cwd=home,
                              capture_output=True, text=True, **user)
        assert done.returncode == 0 and "24B * n" in done.stderr, done.stderr
        assert (home / "calls.perflaw").stat().st_mode & 0o077 == 0
        if user:
            (home / "program").chmod(0o4755)
            done = subprocess.run(["bin/perflaw", "record", "-f", "reserve", "--", "./program"], cwd=home,
                                  capture_output=True, text=True, **user)
            assert done.returncode == 125 and "setuid" in done.stderr


def test_a_law_file_does_not_say_where_the_checkout_lies(perflaw, tmp_path):
    program = build(tmp_path, "__attribute__((noipa)) int work(void) { return 0; }\nint main(void) { return work(); }")
    perflaw("run", "--laws", "work.laws", "-f", "work", "--", program)
    assert "  source program.c:1\n" in (tmp_path / "work.laws").read_text()


def test_stripped_program_whose_few_symbols_are_never_called(perflaw, tmp_path):
    stripped = build(tmp_path, SOURCE, "gcc -O2 -s -Wl,--export-dynamic-symbol=unused")
    assert "none of the functions that program has symbols for" in perflaw("record", "--", stripped).stderr
