"""--each runs the command at many values, and keeps what succeeded."""
import json
import os
import pty
import signal
import subprocess
from collections import Counter

import pytest
from subjects import build, functions

COUNTER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
__attribute__((noipa)) void *step(long n) { return malloc(n * 8); }
int main(int argc, char **argv)
{
    char line[99] = "";
    long n = atol(argv[1]);
    free(step(n));
    printf("%s %s", argv[argc - 1], n == 5 && fgets(line, sizeof line, stdin) ? line : "\n");
    if (n == 99 && !fflush(stdout) && !access("seen", F_OK))
        pause();
    return n == 13 ? 7 : 0;
}
"""


@pytest.fixture
def counter(perflaw):
    return build(perflaw.folder, COUNTER)


def values(perflaw, name="run.n"):
    return [run["features"][name] for run in perflaw.json("info")["runs"]]


def test_lists_are_crossed_and_repeated_in_rounds(perflaw, counter):
    perflaw("record", "--each", "n=1,2k,3", "--each", "mode=a,b", "--", counter, "{n}", "{mode}")
    points = list(zip(values(perflaw), values(perflaw, "run.mode")))
    assert Counter(points) == {(n, mode): 3 for n in ("1", "2000", "3") for mode in "ab"}
    assert len(set(points[:6])) == 6 and points[:6] * 3 != points


def test_values_never_meet_a_shell(perflaw, counter):
    output = perflaw("record", "--each", "v=$(touch hit); {v}", "--", counter, 1, "<{v}>{other}").stdout
    assert set(output.splitlines()) == {"<$(touch hit); {v}>{other} "}
    assert not (perflaw.folder / "hit").exists()


def test_a_glob_gives_the_sizes_of_its_files(perflaw, counter):
    for size in 10, 200:
        (perflaw.folder / f"in {size}.txt").write_text("x" * size)
    perflaw("record", "--each", "f=*.txt", "--", counter, 1, "{f}")
    assert set(values(perflaw, "size(run.f)")) == {"10", "200"}


def test_a_run_that_fails_is_reported_and_left_out(perflaw, counter):
    done = perflaw("record", "-f", "step", "--each", "n=1,13,20", "--", counter, "{n}")
    assert done.stderr.count("n=13 ended with status 7, and is left out") == 1
    assert functions(perflaw)["step"]["stored"] == 6
    assert perflaw.json("infer")["annotations"][0]["calls"] == 6
    perflaw("record", "--each", "n=13", "--", counter, "{n}", status=7)


def test_every_run_reads_a_file_from_the_start(perflaw, counter):
    (perflaw.folder / "input").write_text("first\nsecond\n")
    with open(perflaw.folder / "input") as file:
        assert perflaw("record", "--each", "n=5", "--", counter, "{n}", stdin=file).stdout == "5 first\n" * 3


def test_check_sweeps_too(perflaw, counter):
    perflaw("run", "-f", "step", "-m", "alloc", "--laws", "a.laws", "--each", "n=100..6400", "--for", "2s",
            counter, "{n}")
    assert "8B * n exactly" in (perflaw.folder / "a.laws").read_text()
    assert {"100", "6400"} < set(values(perflaw))
    perflaw("check", "--strict", "a.laws", "--each", "n=200,300,500,900", "--", counter, "{n}")
    (perflaw.folder / "a.laws").write_text("step.alloc <= 5kB\n")
    perflaw("check", "a.laws", "--each", "n=200,300,500,900", "--", counter, "{n}", status=1)


def test_ctrl_c_keeps_what_is_done(perflaw, counter):
    script = f"{counter} $0 && touch seen"
    with subprocess.Popen([perflaw.path, "record", "-f", "step", "--each", "n=99", "--", "sh", "-c", script, "{n}"],
                          cwd=perflaw.folder, stdout=subprocess.PIPE, start_new_session=True) as sweep:
        assert [sweep.stdout.readline() for _ in range(2)] == [b"99 \n"] * 2
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.wait(60) == 128 + signal.SIGINT
    assert json.loads(perflaw("infer", "--json").stdout)["annotations"][0]["calls"] == 1


def test_progress_shows_on_a_terminal_only(perflaw, counter):
    words = ["record", "--each", "n=1,2", "--", counter, "{n}"]
    assert perflaw(*words).stderr == ""
    ours, theirs = pty.openpty()
    subprocess.run([perflaw.path, *words], cwd=perflaw.folder, stdout=theirs, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    while b"run 6 of at least 6: n=" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)


@pytest.mark.parametrize("options, message", [
    (["--each", "n"], "NAME=VALUES"), (["--each", "n="], "has no values"), (["--each", "n=9..3"], "up to a larger"),
    (["--each", "m=1"], "has no {m}"), (["--each", "n=*.none"], "no file matches"),
    (["--each", "n=1", "--each", "n=2"], "given twice"), (["--each", "n=1", "--for", "soon"], "30s or 5m"),
    (["--for", "0s"], "30s or 5m")])
def test_mistakes_name_the_fix_and_run_nothing(perflaw, options, message):
    assert message in perflaw("record", *options, "--", "touch", "ran{n}", status=125).stderr
    assert not list(perflaw.folder.iterdir())
