#!/usr/bin/env python3
"""Attaching must not harm a process.

cycles  attaches to a busy threaded program that checks its own results, and leaves, many times
kills   kills the recorder at a random time, from its start to its end, and attaches again
steps   kills the tracer too, at each of its steps in turn
redis   attaches to Redis under redis-benchmark. It needs Debian's redis-tools, and a server with debug information,
        which `studies/programs.py redis` builds
"""
import argparse
import contextlib
import json
import os
import random
import re
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / "tests/e2e/programs/attach"
WAYS: list[list[str]] = [["-f", "probed_*", "-f", "probed_*@plugin*"], [],
                         ["-f", "probed_*", "--every", "1", "-m", "time,alloc,lock_hold,io"]]
WARM_UP = 10 * len(WAYS)
MOST_GROWTH_KB = 1024
MOST_PAUSE_MS = 50
MOST_STEPS = 900  # about how often the tracers of one attachment call ptrace or write to the process


def changed_code(pid: int) -> list[str]:
    """The files whose executable pages differ in the process from what they hold. A plug-in may come and go."""
    changed = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
            found = re.fullmatch(r"(\w+)-(\w+) ..x. (\w+) \S+ \S+ +(/(?!memfd:).*)", line)
            if found and "plugin" not in Path(found[4]).name:
                start, end, offset = (int(number, 16) for number in found.groups()[:3])
                on_disk = Path(found[4]).read_bytes()[offset:offset + end - start].ljust(end - start, b"\0")
                changed += [found[4]] * (os.pread(memory.fileno(), end - start, start) != on_disk)
    return changed


def memory_kb(pid: int) -> dict[str, int]:
    status = Path(f"/proc/{pid}/status").read_text()
    return {name: int(size) for name, size in re.findall(r"(VmSize|VmRSS):\s+(\d+)", status)}


def longest_pause_ms(perflaw: str, folder: Path) -> float:
    info = subprocess.check_output([perflaw, "info"], cwd=folder, text=True)
    return float(re.findall(r"paused for at most ([\d.]+) ms", info)[0])


def build_plugin(folder: Path) -> Path:
    subprocess.run(["gcc", "-O2", "-g", "-shared", "-fPIC", PROGRAMS / "plugin.c", "-o", "plugin.so"], cwd=folder,
                   check=True)
    return folder / "plugin.so"


class Busy:
    """The program of busy.cc, while it runs."""

    def __init__(self, folder: Path, *arguments: str) -> None:
        if not (folder / "busy").exists():
            build_plugin(folder)
            subprocess.run(["g++", "-O2", "-g", PROGRAMS / "busy.cc", "-o", folder / "busy"], check=True)
        self.process = subprocess.Popen([folder / "busy", folder / "plugin.so", *arguments], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True, bufsize=1)
        self.pid = self.process.pid
        self.check()

    def check(self) -> None:
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.write("\n")
        answer = self.process.stdout.readline()
        assert answer == "well\n", f"the program said {answer!r}, and ended with {self.process.wait()}"

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def attach_and_leave(perflaw: str, folder: Path, busy: Busy, way: list[str]) -> None:
    done = subprocess.run([perflaw, "record", "-p", str(busy.pid), "--for", "30ms", *way], cwd=folder,
                          capture_output=True, text=True, timeout=120)
    busy.check()
    assert done.returncode == 0 and "runs on with" not in done.stderr, done.stderr
    assert not changed_code(busy.pid)


def await_attachment(recorder: subprocess.Popen[str]) -> None:
    said = ""
    while "attached; Ctrl-C" not in said:
        assert recorder.stderr and (line := recorder.stderr.readline()), said
        said += line


def await_tracers(pid: int) -> None:
    """A tracer outlives its recorder by a moment."""
    def is_traced() -> bool:
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            statuses = Path(f"/proc/{pid}/task").glob("*/status")
            return any("TracerPid:\t0" not in status.read_text() for status in statuses)
        return Path(f"/proc/{pid}").exists()
    while is_traced():
        time.sleep(0.01)


def attach_and_kill(perflaw: str, folder: Path, busy: Busy, way: list[str], seconds: float | None) -> bool:
    """Kills the recorder after that long, or else once it has attached. Returns whether patches were left behind."""
    limit = ["--for", "200ms"] if seconds else []
    with subprocess.Popen([perflaw, "record", "-p", str(busy.pid), *limit, *way], cwd=folder,
                          stderr=subprocess.PIPE, text=True, start_new_session=True) as recorder:
        if seconds:
            time.sleep(seconds)
        else:
            await_attachment(recorder)
        os.killpg(recorder.pid, signal.SIGKILL)
    busy.check()
    await_tracers(busy.pid)
    return bool(changed_code(busy.pid))


def cycle(perflaw: str, folder: Path, count: int, kills: bool) -> bool:
    chance = random.Random(1)
    with contextlib.closing(Busy(folder)) as busy:
        for number in range(WARM_UP):
            began = time.monotonic()
            attach_and_leave(perflaw, folder, busy, WAYS[number % len(WAYS)])
        lifetime = time.monotonic() - began + 0.2
        before, done = memory_kb(busy.pid), 0
        pauses: list[float] = []
        while done < count:
            way = WAYS[len(pauses) % len(WAYS)]
            done += not kills or attach_and_kill(perflaw, folder, busy, way, chance.uniform(0, lifetime))
            attach_and_leave(perflaw, folder, busy, way)
            pauses.append(longest_pause_ms(perflaw, folder))
        after = memory_kb(busy.pid)
    what = f"kills while recording, and {len(pauses) - count} before or after" if kills else "cycles"
    print(f"{count} {what}: no fault")
    print(f"longest pause of an attachment: median {statistics.median(pauses):.1f} ms, most {max(pauses):.1f} ms")
    for name in before:
        print(f"{name}: {before[name]} kB after {WARM_UP} cycles, {after[name]} kB at the end")
    return after["VmRSS"] - before["VmRSS"] < MOST_GROWTH_KB


def kill_at_steps(perflaw: str, folder: Path, steps: Iterable[int]) -> int:
    """Returns how many of the steps were reached."""
    subprocess.run(["gcc", "-shared", "-fPIC", PROGRAMS / "dies_at_step.c", "-o", folder / "dies.so"], check=True)
    deaths = 0
    for step in steps:
        # Only a first attachment maps the agent, so each has a fresh program, and every other step is of a second.
        with contextlib.closing(Busy(folder, "lenient")) as busy:
            if step % 2:
                attach_and_kill(perflaw, folder, busy, WAYS[0], None)
            rigged = {"LD_PRELOAD": str(folder / "dies.so"), "STEP": str(step // 2),
                      "ASAN_OPTIONS": "verify_asan_link_order=0"}
            done = subprocess.run([perflaw, "record", "-p", str(busy.pid), "--for", "10ms", *WAYS[0]], cwd=folder,
                                  env=os.environ | rigged, capture_output=True, timeout=120)
            deaths += done.returncode == -signal.SIGKILL
            busy.check()
            attach_and_leave(perflaw, folder, busy, WAYS[0])
    return deaths


@contextlib.contextmanager
def redis_server(program: str, folder: Path) -> Iterator[tuple[int, list[str]]]:
    """Its id, and the options that lead a client to it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with subprocess.Popen([program, "--bind", "127.0.0.1", "--port", port, "--save", ""], cwd=folder,
                          stdout=subprocess.DEVNULL) as server:
        try:
            while subprocess.run(["redis-cli", "-p", port, "ping"], capture_output=True).stdout != b"PONG\n":
                assert server.poll() is None
                time.sleep(0.05)
            yield server.pid, ["-h", "127.0.0.1", "-p", port]
        finally:
            server.kill()


def benchmark(address: list[str], *words: str) -> float:
    """Requests a second. It fails on an error from the server, or a lost connection."""
    done = subprocess.run(["redis-benchmark", *address, "--csv", *words], capture_output=True, text=True, check=True)
    assert "rror" not in done.stderr, done.stderr
    return float(done.stdout.splitlines()[-1].split(",")[1].strip('"'))


def redis(perflaw: str, program: str, folder: Path) -> bool:
    with redis_server(program, folder) as (pid, address), redis_server(program, folder) as (_, untouched):
        recorder = subprocess.Popen([perflaw, "record", "-p", str(pid), "-f", "keysCommand", "-f", "processCommand"],
                                    cwd=folder, stderr=subprocess.PIPE, text=True)
        with subprocess.Popen(["redis-benchmark", *address, "-l", "-c", "4", "-t", "get"], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE) as load:
            await_attachment(recorder)
            for step in random.Random(1).sample(range(60), 60):  # or the machine's drift would pass for growth
                keys = str(int(30 * 1.11 ** step))
                subprocess.run(["redis-cli", *address, "flushall"], check=True, stdout=subprocess.DEVNULL)
                benchmark(address, "-n", keys, "-r", keys, "-t", "set")
                benchmark(address, "-n", "8", "-c", "1", "keys", "nothing*")
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0 and load.poll() is None
            load.terminate()
            assert load.stderr and b"rror" not in load.stderr.read()
        errors = subprocess.check_output(["redis-cli", *address, "info", "stats"], text=True)
        assert "total_error_replies:0" in errors and not changed_code(pid)
        subprocess.run(["redis-cli", *address, "flushall"], check=True, stdout=subprocess.DEVNULL)
        ratios = [benchmark(address, "-n", "300000", "-P", "16", "-t", "get") /
                  benchmark(untouched, "-n", "300000", "-P", "16", "-t", "get") for _ in range(15)]
    infer = [perflaw, "infer", "-f", "keysCommand", "calls.perflaw"]
    subprocess.run(infer, cwd=folder, check=True)
    [law] = json.loads(subprocess.check_output([*infer, "--json"], cwd=folder))["annotations"]
    features = {factor["feature"] for case in law["cases"] for component in case["components"]
                for term in component["terms"] for factor in term["factors"]}
    pause = longest_pause_ms(perflaw, folder)
    print(f"no failed request; longest pause {pause:.1f} ms")
    print(f"throughput afterwards, over that of an untouched server: median {statistics.median(ratios):.2f} "
          f"({min(ratios):.2f} to {max(ratios):.2f})")
    return pause < MOST_PAUSE_MS and bool(features) and all("ht_used" in feature for feature in features)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trial", choices=["cycles", "kills", "steps", "redis"])
    parser.add_argument("--count", type=int, help="of cycles (default: 1000), kills (100) or steps (300)")
    parser.add_argument("--server", type=Path, default=ROOT / "build/cases/redis/source/src/redis-server")
    parser.add_argument("--perflaw", type=Path, default=ROOT / "build/bin/perflaw")
    options = parser.parse_args()
    perflaw, kills = str(options.perflaw.resolve()), options.trial == "kills"
    with tempfile.TemporaryDirectory() as folder:
        if options.trial == "redis":
            return not redis(perflaw, str(options.server.resolve()), Path(folder))
        if options.trial == "steps":
            steps = random.Random(1).sample(range(2 * MOST_STEPS), options.count or 300)
            print(f"killed at {kill_at_steps(perflaw, Path(folder), steps)} steps: no fault")
            return 0
        return not cycle(perflaw, Path(folder), options.count or (100 if kills else 1000), kills)


if __name__ == "__main__":
    sys.exit(main())
