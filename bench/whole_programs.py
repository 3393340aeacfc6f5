#!/usr/bin/env python3
"""Records all the functions of SQLite, Redis, x264 and Python: their results must not change, and CPU time little.

FOLDER is where studies/programs.py has built the first three. CPU time includes the recorder's, and is a median of
ratios within interleaved rounds. The way called first has an empty cache, and the others a full one.
"""
import argparse
import hashlib
import json
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

MOST_SLOWDOWN, MOST_BYTES, LEAST_PROBED, JUMP_SIZE = 1.25, 50e6, 0.99, 5

# Runs a program under a prefix, such as `perflaw record --`, and returns what it computed.
Workload = Callable[[Path, list[str], Path], bytes]


def timed(prefix: list[str], program: Path, arguments: str) -> list[str]:
    command = shlex.join([*prefix, str(program)])
    return ["bash", "-c", f"TIMEFORMAT='%3U %3S'; {{ time {command} {arguments}; }} 2>times"]


def sizes(count: int, most_bits: int) -> list[int]:
    rng = random.Random(1)
    return [int(2 ** rng.uniform(6, most_bits)) for _ in range(count)]


def sqlite(program: Path, prefix: list[str], folder: Path) -> bytes:
    script = """create table t(a integer, b text);
        with recursive s(i) as (select 1 union all select i + 1 from s where i < 1000000)
        insert into t select i * 7919 % 1000003, printf('k%d', i * 31 % 99991) from s;
        create index by_a on t(a); select b, count(*) from t group by b order by 2 desc, 1 limit 3;\n"""
    script += "".join(f"select sum(length(b)) from (select b from t where rowid <= {n} order by b limit -1 offset 0);\n"
                      for n in sizes(200, 15))
    return subprocess.run(timed(prefix, program, ":memory:"), input=script.encode(), cwd=folder, check=True,
                          capture_output=True).stdout


def redis(program: Path, prefix: list[str], folder: Path) -> bytes:
    def client(*words: str, lines: str = "") -> bytes:
        return subprocess.run([program.with_name("redis-cli"), "-s", "socket", *words], input=lines.encode(),
                              cwd=folder, check=True, capture_output=True).stdout

    lines = [f"set k{i} {i}\r\nzadd z {i * 7919 % 100003 / 4} m{i}\r\nrpush l {i}\r\n"
             + f"keys k{i}*\r\n" * (i % 2000 == 0) for i in range(200_000)]
    lines += [f"lrange l {n} {2 * n}\r\n" for n in sizes(500, 14)]
    arguments = "--port 0 --unixsocket socket --save '' --enable-debug-command yes --logfile log"
    with subprocess.Popen(timed(prefix, program, arguments), cwd=folder, stderr=subprocess.DEVNULL) as server:
        while not (folder / "socket").exists() and server.poll() is None:
            time.sleep(0.05)
        try:
            return client("--pipe", lines="".join(lines)) + client("debug", "digest")
        finally:
            client("shutdown", "nosave")


def x264(program: Path, prefix: list[str], folder: Path) -> bytes:
    width, height, frames = 640, 360, 150
    if not (folder / "in.yuv").exists():
        rng = random.Random(1)
        picture = b"".join(bytes([rng.randrange(256)]) * rng.randrange(1, 24) for _ in range(80_000))
        (folder / "in.yuv").write_bytes(b"".join(picture[i * (width + 3):][:width * height * 3 // 2]
                                                 for i in range(frames)))
    arguments = f"--quiet --no-progress --threads 2 --input-res {width}x{height} -o - in.yuv"
    return subprocess.run(timed(prefix, program, arguments), cwd=folder, check=True, capture_output=True).stdout


def python(program: Path, prefix: list[str], folder: Path) -> bytes:
    script = f"""import json, random, re
random.seed(1)
for n in {sizes(1000, 11)}:
    text = json.dumps({{str(random.random()): [random.random()] * 3 for _ in range(n)}})
    print(len(sorted(json.loads(text))), len(re.findall("[0-9]+", text)))"""
    return subprocess.run(timed(prefix, program, "-"), input=script.encode(), cwd=folder, check=True,
                          capture_output=True).stdout


def share_probed(perflaw: str, program: Path, profile: Path) -> float:
    info = json.loads(subprocess.check_output([perflaw, "info", "--json", profile]))
    skipped = {each["name"] for each in info["skipped"]}
    listing = (subprocess.run(["nm", "-S", program], capture_output=True, text=True).stdout
               or subprocess.check_output(["nm", "-SD", program], text=True))
    symbols = [line.split() for line in listing.splitlines()]
    names = [words[3].split(".")[0] for words in symbols
             if len(words) == 4 and words[2] in "tT" and int(words[1], 16) >= JUMP_SIZE and ".cold" not in words[3]]
    return sum(name not in skipped for name in names) / len(names)


def study(perflaw: str, program: Path, workload: Workload, rounds: int, folder: Path) -> bool:
    ways: dict[str, tuple[Path, list[str]]] = {"plain": (program, [])}
    modes: dict[str, list[str]] = {"first": [], "default": [], "exact": ["--exact-counts"], "star": ["-f", "*"]}
    for name, options in modes.items():
        recorder = ["env", f"XDG_CACHE_HOME={folder}", perflaw, "record", "--native"]
        ways[name] = (program, [*recorder, *options, "-o", f"{name}.perflaw", "--"])
    if workload is sqlite:
        ways["-pg"] = (program.with_name("sqlite3-pg"), [])
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    results = set()
    for _ in range(rounds):
        shutil.rmtree(folder / "perflaw", ignore_errors=True)
        for name, (binary, prefix) in ways.items():
            results.add(hashlib.sha256(workload(binary, prefix, folder)).digest())
            seconds[name].append(sum(map(float, (folder / "times").read_text().split()[-2:])))
    ratios = {name: median(ours / plain for ours, plain in zip(seconds[name], seconds["plain"])) for name in ways}
    size, probed = (folder / "default.perflaw").stat().st_size, share_probed(perflaw, program, folder / "star.perflaw")
    shown = subprocess.check_output([perflaw, "infer", folder / "default.perflaw"], text=True)
    print(f"{program.name}: {median(seconds['plain']):.2f} s plain; "
          + ", ".join(f"{name} {ratio:.2f} x" for name, ratio in ratios.items() if name != "plain")
          + f"; profile {size / 1e6:.1f} MB; {probed:.2%} probed; {'same' if len(results) == 1 else 'OTHER'} results")
    print("  laws shown:", *(line.split(".time")[0] for line in shown.splitlines() if ".time " in line))
    return (len(results) == 1 and ratios["default"] <= MOST_SLOWDOWN and size < MOST_BYTES and probed >= LEAST_PROBED
            and ratios["exact"] <= ratios.get("-pg", ratios["exact"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--perflaw", type=Path, default=Path("build/bin/perflaw"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="copy each program's default profile into this folder")
    args = parser.parse_args()
    passed = True
    for path, workload in (("sqlite3/source/sqlite3", sqlite), ("redis/source/src/redis-server", redis),
                           ("x264/source/x264", x264), ("/usr/bin/python3.11", python)):
        program = args.folder.resolve() / path
        with tempfile.TemporaryDirectory() as folder:
            passed &= study(str(args.perflaw.resolve()), program, workload, args.rounds, Path(folder))
            if args.keep:
                (args.keep / f"{program.name}.perflaw").write_bytes(Path(folder, "default.perflaw").read_bytes())
    sys.exit(not passed)


if __name__ == "__main__":
    main()
