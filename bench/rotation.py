#!/usr/bin/env python3
"""Records Redis with --rotate under a light load, and holds its memory and counts against Redis's own."""
import argparse
import json
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

COMMANDS = ["set", "get", "incr", "lpush", "rpop", "keys"]
BATCH, PAUSE_S = 50, 0.02
MOST_GROWTH_KB = 1024


class Client:
    def __init__(self, port: int) -> None:
        for _ in range(600):
            try:
                self.stream = socket.create_connection(("127.0.0.1", port)).makefile("rwb")
                return
            except ConnectionRefusedError:
                time.sleep(0.1)
        sys.exit("Redis did not start")

    def reply(self) -> str:
        line = self.stream.readline().decode()
        if line[:1] in ("", "-"):
            sys.exit(f"A request failed: {line}")
        if line[0] == "$" and int(line[1:]) >= 0:
            return self.stream.read(int(line[1:]) + 2).decode()
        return "".join(self.reply() for _ in range(int(line[1:]))) if line[0] == "*" else line

    def ask(self, *requests: str) -> list[str]:
        self.stream.write("".join(f"{request}\r\n" for request in requests).encode())
        self.stream.flush()
        return [self.reply() for _ in requests]


def batch(chance: random.Random) -> list[str]:
    """The data stay the same in size, so that any growth is the profiler's."""
    database = chance.randrange(8)
    requests = [f"SELECT {database}", "KEYS nothing*"]
    for key in chance.choices(range(16 << database), k=BATCH // 5):
        requests += [f"SET key{key} text", f"GET key{key}", "INCR counter", "LPUSH list item", "RPOP list"]
    return requests


def resident_kb(pid: int) -> int:
    """Without the pages of files, which the kernel drops as it likes."""
    return sum(map(int, re.findall(r"(?:RssAnon|RssShmem|VmSwap):\s*(\d+)", Path(f"/proc/{pid}/status").read_text())))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def load(client: Client, pids: dict[str, int], seconds: float) -> dict[str, list[int]]:
    """Returns each process's memory at every twentieth of the time."""
    chance, start = random.Random(1), time.monotonic()
    memory: dict[str, list[int]] = {name: [] for name in pids}
    for step in range(1, 21):
        while time.monotonic() < start + seconds * step / 20:
            client.ask(*batch(chance))
            time.sleep(PAUSE_S)
        for name, pid in pids.items():
            memory[name].append(resident_kb(pid))
    return memory


def measure(options: argparse.Namespace, folder: Path) -> bool:
    port = free_port()
    patterns = [] if options.whole else [f"-f{command}Command" for command in COMMANDS]
    with subprocess.Popen([options.perflaw, "record", "--rotate", options.rotate, *patterns, "-o",
                           folder / "redis.perflaw", "--", options.server, "--bind", "127.0.0.1", "--port", str(port),
                           "--save", "", "--dir", folder], stdout=subprocess.DEVNULL) as recorder:
        try:
            client = Client(port)
            server = int(client.ask("INFO server")[0].split("process_id:")[1].split()[0])
            memory = load(client, {"recorder": recorder.pid, "Redis and the agent": server}, 60 * options.minutes)
            own = dict(re.findall(r"cmdstat_(\w+):calls=(\d+)", client.ask("INFO commandstats")[0]))
        finally:
            recorder.terminate()
    profiles, counts = sorted(folder.glob("redis-*.perflaw")), Counter[str]()
    for profile in profiles:
        info = json.loads(subprocess.check_output([options.perflaw, "info", "--json", profile]))
        counts.update({function["name"]: function["calls"] for function in info["functions"]})
    print(f"{len(profiles)} profiles, {sum(each.stat().st_size for each in profiles) // len(profiles) // 1024} kB each")
    is_right = True
    for command in COMMANDS:
        print(f"{command:6} Redis {own[command]:>9}, perflaw {counts[command + 'Command']:>9}")
        is_right &= int(own[command]) == counts[command + "Command"]
    for name, readings in memory.items():
        growth = max(readings[15:]) - max(readings[5:10])
        print(f"{name}: {growth:+} kB from the second quarter to the last; resident kB: {readings}")
        is_right &= growth <= MOST_GROWTH_KB
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--perflaw", default="build/bin/perflaw")
    parser.add_argument("--server", default="redis-server", help="Debian's will do; studies/programs.py builds one")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rotate", default="1m")
    parser.add_argument("--whole", action="store_true", help="record all functions, not only the commands")
    parser.add_argument("--folder", type=Path, help="an empty folder to leave the profiles in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if measure(options, options.folder or Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
