#!/usr/bin/env python3
"""Measures `perflaw record --simulate` on SQLite and on Debian's Python and x264.

  speed    CPU time, the recorder's included, and peak memory, beside callgrind and Valgrind with no tool.
  counts   Each function's inclusive instructions against callgrind's, and against a second recording.
  gate     `check --simulate` on a small regression in SQLite, and on the unchanged build under load.
  hazards  The programs in tests/e2e/programs/hazards, or in --hazards, must print what they do under
           Valgrind with no tool, or else natively.

CASES is where `studies/programs.py --cases CASES sqlite3` has built SQLite.
"""
import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from planting import Regression, planted_tree

ROOT = Path(__file__).resolve().parents[1]
WORK = ROOT / "bench/gate"
VALGRIND = [shutil.which("valgrind.bin") or "valgrind", "-q"]
CALLGRIND = [*VALGRIND, "--tool=callgrind", "--compress-strings=no", "--callgrind-out-file=callgrind.out"]
WIDTH, HEIGHT, FRAMES = 352, 288, 60
# A call of a library costs callgrind's caller the loader's look-up too, unless that is done at the start.
ENVIRONMENT = {**os.environ, "PYTHONHASHSEED": "0", "LD_BIND_NOW": "1"}
REGRESSION = Regression("a", "each insert checks a little of its page", "check_page sqlite3BtreeInsert", "sqlite3.c",
                        "  /* Save the positions of any other cursors open on this table.\n",
                        "  if( planted=='a' && pCur->iPage>=0 ) check_page(pCur->pPage->aData, 10);\n"
                        "  /* Save the positions of any other cursors open on this table.\n")


def write_clip(path: Path) -> None:
    """A texture that drifts, so that the encoder has motion to search for."""
    chance = random.Random(1)
    texture = bytes(value for _ in range(WIDTH * HEIGHT // 4) for value in [chance.randrange(256)] * 8)
    with path.open("wb") as clip:
        clip.write(f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F25:1 C420\n".encode())
        for frame in range(FRAMES):
            clip.write(b"FRAME\n" + texture[frame * (WIDTH + 3):][:WIDTH * HEIGHT * 3 // 2])


def workloads(args: argparse.Namespace) -> dict[str, list[str]]:
    write_clip(Path("clip.y4m"))
    every = {"python": ["/usr/bin/python3", f"{WORK}/work.py"],
             "sqlite": [str(args.cases / "sqlite3/source/sqlite3"), ":memory:", f".read {WORK}/work.sql"],
             "x264": ["x264", "--quiet", "--no-progress", "--threads=1", "-o", "/dev/null", "clip.y4m"]}
    return {name: command for name, command in every.items() if name in (args.only or every)}


def usage(command: list[str]) -> tuple[float, int]:
    """The CPU seconds of the command and its children, and the peak memory of the largest of them in MB."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL, env=ENVIRONMENT)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss // 1000


def speed(args: argparse.Namespace) -> bool:
    record = [args.perflaw, "record", "--simulate"]
    tools: dict[str, list[str]] = {
        "callgrind": CALLGRIND, "native": [], "none": [*VALGRIND, "--tool=none"],
        "counts": [*record, "--no-sizes", "--"], "sizes": [*record, "--"]}
    is_fast = True
    for name, command in workloads(args).items():
        rounds = [{tool: usage(words + command) for tool, words in tools.items()} for _ in range(args.rounds)]
        best = {tool: min(each[tool] for each in rounds) for tool in tools}
        for tool, (seconds, megabytes) in best.items():
            print(f"{name:7} {tool:10} {seconds:6.2f} s {seconds / best['callgrind'][0]:5.2f} of callgrind "
                  f"{megabytes:5} MB", flush=True)
        is_fast &= best["sizes"][0] <= best["callgrind"][0] / 2 and best["counts"][0] <= best["callgrind"][0] / 4
    return is_fast


def simulated(args: argparse.Namespace, command: list[str]) -> dict[str, Any]:
    usage([args.perflaw, "record", "--simulate", "--", *command])
    graph = json.loads(subprocess.check_output([args.perflaw, "graph", "--json", "--top", "all"]))
    return {function["name"]: function for function in graph["functions"] if function["is_probed"]}


def callgrind_totals(command: list[str]) -> Counter[str]:
    """Each function's inclusive count, with its clones. A recursive one also has a name that ends in '2."""
    usage(CALLGRIND + command)
    totals: Counter[str] = Counter()
    for callee, cost in re.findall(r"^cfn=(.*)\ncalls=.*\n\S+ (\d+)", Path("callgrind.out").read_text(), re.M):
        totals[re.sub(r"\.(isra|constprop|lto_priv)\.\d+", "", callee)] += int(cost)
    return totals


def counts(args: argparse.Namespace) -> bool:
    agrees = True
    for name, command in workloads(args).items():
        ours, again, theirs = simulated(args, command), simulated(args, command), callgrind_totals(command)
        moved = [function for function in ours if ours[function]["total_ns"] != again[function]["total_ns"]]
        recursive = {function.split("'")[0] for function in theirs if "'" in function}
        # Only the program's own, as callgrind adds the C library's calls of itself. Tiny ones differ by a stub.
        errors: dict[str, float] = {
            function: abs(node["total_ns"] / theirs[function] - 1) for function, node in ours.items()
            if theirs[function] > 100_000 and function not in recursive and (node.get("location") or name in function)}
        off = sorted((function for function in errors if errors[function] > 0.01), key=errors.__getitem__)
        print(f"{name}: {len(errors) - len(off)} of {len(errors)} functions within 1% of callgrind; "
              f"{len(ours) - len(moved)} of {len(ours)} the same in a second run", flush=True)
        for function in off:
            print(f"  {function}: {ours[function]['total_ns']} against {theirs[function]}")
        agrees &= not off
    return agrees


def gate(args: argparse.Namespace) -> bool:
    tree = planted_tree(args.cases / "sqlite3/source", args.cases / "simulate-gate", [REGRESSION],
                        "gcc -O2 -g shell.c sqlite3.c -lm -o new")
    command = ["--", str(tree / "new"), ":memory:", f".read {WORK}/work.sql"]

    def check(planted: str) -> Any:
        done = subprocess.run([args.perflaw, "check", "--simulate", "--strict", "--json", "sqlite.laws", *command],
                              capture_output=True, stdin=subprocess.DEVNULL, env={**ENVIRONMENT, "PLANTED": planted})
        [verdict] = [verdict for verdict in json.loads(done.stdout)["verdicts"] if verdict["kind"] == "totals"]
        return {**verdict, "exit": done.returncode}

    usage([args.perflaw, "run", "--simulate", "--laws", "sqlite.laws", *command])
    slower = check(REGRESSION.letter)
    print(f"planted: status {slower['exit']}, ratio {slower['ratio']}, path {slower['cause']['path'][-2:]}", flush=True)
    load = [subprocess.Popen(["sha1sum", "/dev/zero"]) for _ in range(os.cpu_count() or 1)]
    try:
        unchanged = [check("") for _ in range(args.checks)]
    finally:
        for process in load:
            process.kill()
    alarms = sum(verdict["exit"] != 0 for verdict in unchanged)
    print(f"unchanged: {alarms} alarms in {args.checks}; ratios {sorted({each['ratio'] for each in unchanged})}")
    return slower["exit"] == 1 and not alarms


def hazards(args: argparse.Namespace) -> bool:
    def outcome(words: list[str]) -> tuple[int, bytes]:
        done = subprocess.run(["timeout", "-k5", "30", *words, "./hazard"], capture_output=True,
                              stdin=subprocess.DEVNULL)
        return done.returncode if done.returncode >= 0 else 128 - done.returncode, done.stdout

    sources, alike = sorted(args.hazards.glob("*.c*")), 0
    for source in sources:
        build = re.search(r"^// build: (.*)", source.read_text(), re.M)
        assert build, f"{source} does not say how to build it"
        subprocess.run(build[1].replace("{src}", str(source)).replace("{out}", "./hazard"), shell=True, check=True)
        ours = outcome([args.perflaw, "record", "--simulate", "--"])
        peers = {"with no tool": outcome([*VALGRIND, "--tool=none", "--trace-children=yes", "--fair-sched=try"]),
                 "natively": outcome([])}
        same = [peer for peer in peers if peers[peer] == ours]
        alike += bool(same)
        print(f"{source.name}: status {ours[0]},", f"as {' and '.join(same)}" if same else f"{ours}, not {peers}",
              flush=True)
    print(f"alike: {alike}/{len(sources)}")
    return alike == len(sources)


def main() -> None:
    ways = {way.__name__: way for way in (speed, counts, gate, hazards)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("way", choices=ways)
    parser.add_argument("--perflaw", type=lambda path: str(Path(path).resolve()),
                        default=str(ROOT / "build/bin/perflaw"))
    parser.add_argument("--cases", type=lambda path: Path(path).resolve(), default=ROOT / "build/cases")
    parser.add_argument("--hazards", type=lambda path: Path(path).resolve(),
                        default=ROOT / "tests/e2e/programs/hazards")
    parser.add_argument("--only", nargs="+", metavar="PROGRAM")
    parser.add_argument("--rounds", type=int, default=2, help="of which the fastest counts")
    parser.add_argument("--checks", type=int, default=20)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(not ways[args.way](args))


if __name__ == "__main__":
    main()
