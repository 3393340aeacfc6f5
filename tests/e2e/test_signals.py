"""A signal reaches the recorded program once, however it was sent."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from subjects import build


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("counter"), "signal_counter.c")


def start(perflaw, *command):
    recorder = subprocess.Popen([perflaw.path, "record", "-f", "work", "--", *command], cwd=perflaw.folder, text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    assert recorder.stdout.readline() == "0 0 0\n"
    return recorder


def counts_after_all_is_relayed(recorder):
    """Signals are dealt with in turn, so one that only the recorder gets marks the end."""
    recorder.send_signal(signal.SIGUSR2)
    for _ in range(1200):
        print(file=recorder.stdin, flush=True)
        *counts, mark = map(int, recorder.stdout.readline().split())
        if mark:
            return counts
        time.sleep(0.05)
    pytest.fail("the last signal was never passed on")


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("arguments", [[], ["in a group of its own"]])
def test_each_signal_arrives_once(perflaw, program, send, arguments):
    with start(perflaw, program, *arguments) as recorder:
        send(recorder.pid, signal.SIGTERM)
        send(recorder.pid, signal.SIGUSR1)
        assert counts_after_all_is_relayed(recorder) == [1, 1]
    assert recorder.returncode == 0


def test_the_sentinel_does_not_pass_for_perflaw_or_outlive_it(perflaw, program):
    with start(perflaw, program) as recorder:
        counts_after_all_is_relayed(recorder)
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()
        sentinel, = (Path("/proc", pid) for pid in children if "sentinel" in Path("/proc", pid, "comm").read_text())
        assert b"perflaw" not in (sentinel / "cmdline").read_bytes()
    assert not sentinel.exists()
