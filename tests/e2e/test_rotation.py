"""`record --rotate`. Tests wait for intervals to close, and never assume how many there are."""
import resource
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing, contextmanager
from itertools import accumulate

import pytest

from subjects import build, functions, rows

SERVICE = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
static long passes = 1;
static void *volatile last;
__attribute__((noipa)) long reserve(long n) { free(last = malloc(n * passes)); return n; }
__attribute__((noipa)) long even(long n) { return reserve(n); }
__attribute__((noipa)) long odd(long n) { return reserve(n); }
__attribute__((noipa)) long work(long n) { return (n % 3 ? odd : even)(n) + 1; }
int main(int argc, char **argv)
{
    long count, most;
    char order;
    if (argc > 1 && *argv[1] == 'd' && fork()) /* as a daemon does */
        return 0;
    if (argc > 1 && *argv[1] == 'o')
        return work(1) - 2;
    for (; scanf(" %c %ld %ld", &order, &count, &most) == 3; puts("ok"), fflush(stdout)) {
        passes = order == 'p' ? most : passes;
        for (long i = 0; i < count; i++) {
            if (order == 'c')
                work(100 + random() % most);
            else if (fork() == 0)
                _exit(execl(argv[0], argv[0], "once", NULL));
            else
                wait(NULL);
        }
    }
    return 7;
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("service"), SERVICE)


def closed(perflaw):
    return sorted(perflaw.folder.glob("calls-*Z*.perflaw"))


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


class Service:
    def __init__(self, perflaw, recorder):
        self.perflaw, self.recorder, self.errors = perflaw, recorder, None

    def do(self, order):
        print(order, file=self.recorder.stdin, flush=True)
        assert self.recorder.stdout.readline() == "ok\n"

    def turn(self):
        """Waits until all calls so far are in closed profiles: one interval may be closing already."""
        for _ in range(2):
            before = set(closed(self.perflaw))
            wait_until(lambda: set(closed(self.perflaw)) - before)


@contextmanager
def serving(perflaw, *words, status=7, **how):
    with subprocess.Popen([perflaw.path, "record", "--rotate", "1s", *words], cwd=perflaw.folder, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **how) as recorder:
        service = Service(perflaw, recorder)
        yield service
        service.errors = recorder.communicate()[1]
        assert recorder.returncode == status, service.errors


def counts(perflaw, profiles):
    """Those of functions, and of arcs."""
    total = Counter()
    for profile in profiles:
        total.update({name: function["calls"] for name, function in functions(perflaw, profile).items()})
        total.update({(arc["caller"], arc["callee"]): arc["calls"] for arc in perflaw.json("graph", profile)["arcs"]
                      if arc["callee"] in ("work", "even", "odd", "reserve") and arc["calls"]})
    return +total


def test_intervals_add_up_to_one_recording(perflaw, program):
    orders = ["c 3000 50", "x 3 0", "c 2000 50"]
    options = ["--exact-counts", "--every", "1", "--keep", "all", "--", program]
    with serving(perflaw, *options) as service:
        for order in orders[:2]:
            service.do(order)
        service.turn()
        service.do(orders[2])
    perflaw("record", "-o", "one.perflaw", *options, input="\n".join(orders), status=7)
    profiles = closed(perflaw)
    pooled = counts(perflaw, profiles)
    assert pooled["work"] == 5003 and pooled == counts(perflaw, ["one.perflaw"])
    assert sorted(row["n"] for each in profiles for row in rows(perflaw, "work", each)) == \
        sorted(row["n"] for row in rows(perflaw, "work", "one.perflaw"))
    assert sorted(path.name for path in perflaw.folder.iterdir()) == [each.name for each in profiles] + ["one.perflaw"]

    infos = [perflaw.json("info", each) for each in profiles]
    assert [info["state"] for info in infos] == ["rotated"] * (len(infos) - 1) + ["complete"]
    assert all(each.name.startswith(f"calls-{info['started'].replace('-', '').replace(':', '')}")
               for each, info in zip(profiles, infos))
    assert [(run["status"], run["argv"]) for run in infos[-1]["runs"]] == [(7, [program])]
    assert "interval 1 of" in perflaw("info", profiles[0]).stdout


def test_runs_are_cut_at_the_intervals(perflaw, program):
    start = time.monotonic()
    with serving(perflaw, "-f", "work", "--", program) as service:
        service.do("c 10 10")
        service.turn()
    elapsed, end = time.monotonic() - start, None
    slices = []
    for profile in closed(perflaw):
        with closing(sqlite3.connect(profile)) as database:
            slices += database.execute("SELECT start_ns, wall_ns, cpu_ns FROM runs WHERE wall_ns").fetchall()
    for start_ns, wall_ns, cpu_ns in slices:
        assert cpu_ns >= 0 and (end is None or start_ns == pytest.approx(end, abs=1e6))
        end = start_ns + wall_ns
    assert 1e9 < sum(wall_ns for _, wall_ns, _ in slices) < elapsed * 1e9


def test_daemon_outlives_its_run(perflaw, program):
    with serving(perflaw, "-f", "work", "--", "sh", "-c", f"{program} daemon; true", status=0) as service:
        service.do("c 500 50")
        service.turn()
        earlier = len(closed(perflaw))
        service.do("c 700 50")
    assert counts(perflaw, closed(perflaw))["work"] == 1200
    assert [run["program"] for run in perflaw.json("info", closed(perflaw)[-1])["runs"]][-1] == "program"
    assert any(rows(perflaw, "work", each) for each in closed(perflaw)[earlier:])


def test_only_the_oldest_profiles_of_this_name_are_removed(perflaw, program):
    perflaw("record", "-f", "work", "-o", "mine.perflaw", "--", program, "once")
    profile = (perflaw.folder / "mine.perflaw").read_bytes()
    old, others = "calls-20200101T000000Z.perflaw", ["calls-best.perflaw", "other-20200101T000000Z.perflaw"]
    for name in old, *others:
        (perflaw.folder / name).write_bytes(profile)
    (perflaw.folder / "calls-20190101T000000Z.perflaw").write_text("no profile")
    with serving(perflaw, "--max-profiles", "2", "-f", "work", "--", program) as service:
        service.turn()
    stranger, *kept = closed(perflaw)
    assert stranger.read_text() == "no profile" and all((perflaw.folder / name).exists() for name in others)
    assert [perflaw.json("info", each)["state"] for each in kept] == ["rotated", "complete"]


def test_full_disk_loses_only_its_intervals(perflaw, program):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    with serving(perflaw, "-f", "work", "--every", "1", "--keep", "all", "--", program, preexec_fn=limit) as service:
        service.do("c 100 50")
        service.turn()
        service.do("c 100000 50")
        service.turn()
        service.do("c 23 50")
    assert "is lost: cannot write" in service.errors and "make room" in service.errors
    calls = [functions(perflaw, each).get("work", {}).get("calls", 0) for each in closed(perflaw)]
    assert 100 in accumulate(calls) and 23 in accumulate(reversed(calls)) and sum(calls) < 100_123
    assert any("before this one could not be written" in perflaw("info", each).stdout for each in closed(perflaw))
    assert sorted(perflaw.folder.iterdir()) == closed(perflaw)


@pytest.mark.parametrize("scope", [["-f", "work"], []])
def test_two_intervals_are_compared_at_equal_inputs(perflaw, program, scope):
    """Yesterday, then more and larger requests, and then dearer ones."""
    phases = []
    with serving(perflaw, *scope, "-m", "alloc", "--every", "1", "--exact-counts", "--", program) as service:
        for orders in ["c 600 1000"], ["c 2500 3000"], ["p 0 3", "c 600 1000"]:
            for order in orders:
                service.do(order)
            service.turn()
            phases.append([each for each in closed(perflaw) if not any(each in phase for phase in phases)])
    old, busier, dearer = (max(phase, key=lambda each: functions(perflaw, each).get("work", {}).get("calls", 0))
                           for phase in phases)
    perflaw("infer", "-o", "old.laws", old)
    assert "holds" in perflaw("check", "old.laws", busier).stdout
    assert "work.alloc" in perflaw("check", "old.laws", dearer, status=1).stdout
    assert "slower" not in perflaw("diff", old, busier).stdout
    assert "slower" in perflaw("diff", old, dearer, status=None).stdout


@pytest.mark.parametrize("words, message", [
    ("--rotate soon", "such as 30s"), ("--rotate 10ms", "from 1s"), ("--max-profiles 3", "goes with --rotate"),
    ("--rotate 1m --max-profiles 0", "from 1 to"), ("--rotate 1m --each n=1,2", "--each"),
    ("--rotate 1m -o missing/calls.perflaw", "No such file")])
def test_bad_options_are_refused_before_the_program_runs(perflaw, words, message):
    assert message in perflaw("record", *words.split(), "--", "touch", "ran{n}", status=125).stderr
    assert not list(perflaw.folder.iterdir())
