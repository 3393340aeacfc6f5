"""What the profile holds when the program, the recorder or the disk fails, and how it stays small."""
import os
import random
import re
import resource
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from subjects import build, functions, rows

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("server"), "server.c")


@pytest.fixture
def start(perflaw, program):
    """Starts recording server.c, and ends whatever is left of it afterwards."""
    started = []

    class Server:
        def __init__(self, *options, **how):
            self.recorder = subprocess.Popen([perflaw.path, "record", "-f", "work", *options, "--", program],
                                             cwd=perflaw.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                             stderr=subprocess.PIPE, text=True, start_new_session=True, **how)
            started.append(self.recorder)
            self.pid = int(self.recorder.stdout.readline())

        def do(self, order):
            print(order, file=self.recorder.stdin, flush=True)
            assert self.recorder.stdout.readline() == "ok\n"

        def memory(self):
            return int(re.search(r"VmSize:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1])

    yield Server
    for recorder in started:
        recorder.kill()
        with recorder:
            pass


def wait_for_calls(perflaw, count):
    for _ in range(1200):
        if (perflaw.folder / "calls.perflaw").exists() and functions(perflaw)["work"]["calls"] == count:
            return
        time.sleep(0.05)
    pytest.fail("the calls were never committed")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_killed_program_leaves_every_finished_call(perflaw, start, number):
    server = start("--every", "1", "--keep", "all")
    server.do("c 60000")
    os.kill(server.pid, number)
    assert server.recorder.wait() == 128 + number
    assert [row["n"] for row in rows(perflaw, "work")] == list(range(60000))


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_interrupt_ends_the_program_and_the_recording(perflaw, start, send):
    server = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    server.do("c 500")
    send(server.recorder.pid, signal.SIGINT)
    assert server.recorder.wait() == 130
    assert len(rows(perflaw, "work")) == 500


def test_profile_is_readable_while_recording_and_after_the_recorder_is_killed(perflaw, start):
    server = start("--every", "1", "--keep", "all")
    server.do("c 100")
    wait_for_calls(perflaw, 100)
    server.recorder.kill()
    server.recorder.wait()
    server.do("c 1000000")
    assert server.recorder.communicate()[0] == "made 1000100 calls\n"
    assert perflaw.json("info")["state"] == "unfinished"
    assert len(rows(perflaw, "work")) == 100


def test_full_disk_harms_neither_the_program_nor_what_was_committed(perflaw, start):
    server = start("--every", "1", "--keep", "all",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    server.do("c 100")
    wait_for_calls(perflaw, 100)
    server.do("c 200000")
    output, errors = server.recorder.communicate()
    assert output == "made 200100 calls\n"
    assert server.recorder.returncode == 125 and "make room" in errors
    assert len(rows(perflaw, "work")) >= 100


@pytest.mark.parametrize("stride", [3, 40, 1000])
def test_recorder_survives_a_program_that_writes_over_the_shared_memory(perflaw, start, stride):
    server = start()
    server.do("c 5000")
    errors = server.recorder.communicate(f"x {stride}\n")[1]
    assert server.recorder.returncode == 0, errors
    assert "work" in functions(perflaw)


def test_bounded_sample_keeps_weights_extremes_and_the_slowest(perflaw, start):
    server = start("--every", "1", "--keep", "400")
    for order in ("c 100000", "s 1", "c 99999"):
        server.do(order)
    server.recorder.communicate()
    kept = rows(perflaw, "work")
    assert len(kept) == 400 and {0, 100000, 199999} <= {row["n"] for row in kept}
    assert sum(row["weight"] for row in kept) == pytest.approx(200000, rel=0.25)
    assert [row["weight"] for row in kept if row["cost"]] == [1]


def test_slow_calls_are_measured_after_a_flood_of_fast_ones(perflaw, start):
    server = start()
    server.do("c 20000000")
    server.do("s 30")
    server.recorder.communicate()
    work = functions(perflaw)["work"]
    assert work["calls"] == 20000030 and work["measured"] < 2000000
    assert any(row["cost"] for row in rows(perflaw, "work"))


def test_every_n_measures_one_call_in_n(perflaw, start):
    server = start("--every", "50000")
    server.do("c 50000000")
    server.recorder.communicate()
    work = functions(perflaw)["work"]
    assert work["calls"] == 50000000 and work["measured"] == pytest.approx(1000, rel=0.2)


def test_memory_grows_with_neither_calls_nor_finished_threads(perflaw, start):
    server = start("--every", "1")
    server.do("c 10")
    server.do("t 10")
    before = server.memory()
    server.do("t 3000")
    server.do("c 1000000")
    assert server.memory() == before


@pytest.mark.parametrize("mode", ["plain", "killed"])
def test_each_of_a_crowd_of_processes_is_probed(perflaw, tmp_path, mode):
    perflaw("record", "-f", "work", "--", build(tmp_path, "crowd.c"), mode)
    assert functions(perflaw)["work"]["calls"] == 80


def test_a_profile_replaces_a_profile_but_no_other_database(perflaw, tmp_path):
    database = sqlite3.connect(tmp_path / "shop.db")
    database.execute("CREATE TABLE orders (id)")
    database.close()
    before = (tmp_path / "shop.db").read_bytes()
    command = ["-f", "malloc", "--", "ls"]
    assert "is no profile" in perflaw("record", "-o", "shop.db", *command, status=125).stderr
    assert (tmp_path / "shop.db").read_bytes() == before
    for _ in range(2):
        perflaw("record", "-o", "calls.db", *command)


def damaged(original, rng, start=0):
    data = bytearray(original)
    if rng.random() < 0.1:
        return data[:rng.randrange(start, len(data))]
    for _ in range(rng.choice([3, 30, 300])):
        data[rng.randrange(start, len(data))] = rng.choice([0, 0xff, rng.randrange(256)])
    return data


def test_damaged_profiles_and_binaries_get_an_error_not_a_crash(perflaw, tmp_path, program):
    rng = random.Random(1)
    for _ in range(25):
        (tmp_path / "bad.perflaw").write_bytes(damaged((DATA / "version-1.perflaw").read_bytes(), rng, start=100))
        (tmp_path / "bad").write_bytes(damaged(Path(program).read_bytes(), rng))
        for command in (["export", "bad.perflaw"], ["list", "--features", "bad"]):
            done = perflaw(*command, status=None, errors="replace")
            assert done.returncode == 0 or (done.returncode == 2 and "perflaw: " in done.stderr), done.stderr


def test_program_that_survives_ctrl_c_keeps_its_terminal(perflaw, program):
    controller, terminal = os.openpty()
    with subprocess.Popen(["setsid", "--ctty", "--wait", perflaw.path, "record", "-f", "work", "--", program],
                          cwd=perflaw.folder, stdin=terminal, stdout=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN)) as recorder:
        recorder.stdout.readline()
        for count in (1, 2, 3):
            os.write(controller, b"\x03c 1\n")
            wait_for_calls(perflaw, count)
        os.write(controller, b"\x04")
        assert recorder.wait() == 0
    os.close(controller)
    os.close(terminal)
