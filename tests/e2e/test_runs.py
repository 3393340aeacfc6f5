"""Each program that is executed is a run, and each stored call knows its run, thread, start and index."""
import sqlite3
import subprocess
from contextlib import closing

import pytest
from subjects import build, rows

WORKERS = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
__attribute__((noipa)) long step(long index, long tid) { return index + tid; }
static void *work(void *count)
{
    for (long i = 0, tid = gettid(); i < (long)count; i++)
        step(i, tid);
    return NULL;
}
int main(int argc, char **argv)
{
    pthread_t thread;
    void *count = (void *)atol(argv[1]);
    work(count);
    if (argc > 2 && *argv[2] == 't')
        pthread_create(&thread, NULL, work, count), pthread_join(thread, NULL);
    if (argc > 2 && *argv[2] == 'f')
        fork() ? (void)wait(NULL) : (void)work(count);
    if (argc > 2 && *argv[2] == 'x')
        execl("/no/such/program", "none", NULL);
    return argc;
}
"""


@pytest.fixture
def workers(perflaw):
    return build(perflaw.folder, WORKERS, "gcc -O2 -g -D_GNU_SOURCE")


def recorded_runs(perflaw, *words, status=0):
    perflaw("record", *words, status=status)
    return perflaw.json("info")["runs"]


def stored_steps(perflaw):
    """The exported calls of step(), each with what the profile knows of its origin."""
    with closing(sqlite3.connect(perflaw.folder / "calls.perflaw")) as database:
        origins = database.execute(
            "SELECT runs.argv, tid, call_index, calls.start_ns - runs.start_ns, wall_ns FROM calls"
            " JOIN threads ON threads.id = thread JOIN runs ON runs.id = run ORDER BY calls.start_ns, slot").fetchall()
    return [{**row, **dict(zip(("argv", "thread", "call_index", "start", "run_ns"), origin))}
            for row, origin in zip(rows(perflaw, "step"), origins, strict=True)]


def test_runs_are_listed_in_order_with_arguments_labels_and_status(perflaw):
    script = "seq 10; seq 20; seq; true"
    runs = recorded_runs(perflaw, "--label", "build=7", "--label", "note=a=b c", "--", "sh", "-c", script)
    assert [(run["program"], run["argv"], run["status"]) for run in runs] == \
        [("sh", ["sh", "-c", script], 0), ("seq", ["seq", "10"], 0), ("seq", ["seq", "20"], 0), ("seq", ["seq"], 1)]
    assert all(run["labels"] == {"build": "7", "note": "a=b c"} for run in runs)
    assert runs[0]["time"] > sum(run["time"] for run in runs[1:]) > 0
    assert runs[1]["build_id"] in subprocess.check_output(["readelf", "-n", runs[1]["path"]], text=True).split()
    assert "build=7" in perflaw("info").stdout


@pytest.mark.parametrize("label", ["build", "=7", "build=\udcff"])
def test_a_malformed_label_is_refused_before_the_program_runs(perflaw, label):
    done = perflaw("record", "--label", label, "--", "echo", "ran", status=125, errors="replace")
    assert "--label" in done.stderr and not done.stdout


def test_a_program_that_replaces_another_is_a_run_of_its_own(perflaw, workers):
    runs = recorded_runs(perflaw, "-f", "step", "--", "env", workers, "5", "x", status=3)
    assert [(run["program"], run["status"]) for run in runs] == [("env", 3), ("program", 3)]


def test_a_killed_run_has_no_made_up_status(perflaw):
    runs = recorded_runs(perflaw, "--", "sh", "-c", "sh -c 'kill -9 $$'; kill $$", status=143)
    assert [run["status"] for run in runs] == [143, None]


def test_odd_arguments_are_kept_or_marked_as_cut(perflaw):
    runs = recorded_runs(perflaw, "--", "sh", "-c", "/bin/true '' 'a\"\nb' $(printf '\\377'); /bin/true $(seq 9999)")
    odd, long = [run["argv"] for run in runs if run["program"] == "true"]
    assert odd == ["/bin/true", "", 'a"\nb', "\ufffd"]
    assert long[1:2000] == [str(number) for number in range(1, 2000)] and long[-1] == "..."


def test_a_call_knows_its_run_thread_and_start(perflaw, workers):
    perflaw("record", "-f", "step", "--every", "1", "--", "sh", "-c", "./program 10 thread; ./program 20 fork; true")
    steps = stored_steps(perflaw)
    assert [step["argv"] for step in steps] == ['["./program","10","thread"]'] * 20 + ['["./program","20","fork"]'] * 40
    assert all(step["thread"] == step["tid"] for step in steps) and len({step["tid"] for step in steps}) == 4
    assert all(step["start"] > 0 for step in steps)
    assert all(step["start"] < step["run_ns"] for step in steps)
    assert [step["call_index"] for step in steps[:40]] == [*range(20), *range(20)]


def test_the_index_counts_the_calls_that_were_not_measured(perflaw, workers):
    perflaw("record", "-f", "step", "--", workers, "3000000", status=2)
    steps = stored_steps(perflaw)
    assert max(step["index"] for step in steps) > 100 * len(steps)
    assert all(step["call_index"] == step["index"] for step in steps)
