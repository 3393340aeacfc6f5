#!/usr/bin/env python3
"""Redis: what probing ten commands costs under redis-benchmark, and three laws that are hard to find.

A round starts a plain server, a recorded one and a second plain one, which shows the method's own noise. Each command
is benchmarked on all three in random order. The servers have one core and the client another.
"""
import csv
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles

import programs
from plot import Panel, draw, law_panel
from server import serving
from study import Study, features_of, options, selection

COMMANDS = ["set", "get", "incr", "lpush", "rpush", "lpop", "rpop", "sadd", "hset", "zadd"]
REQUESTS_BY_PIPELINE = {1: 100_000, 16: 800_000}  # The first is redis-benchmark's default.
EXPECTED = {"keysCommand": "ht_used", "zslInsert": "zsl.length", "addListRangeReply": "distance(start,end)"}
SERVER_CORE, CLIENT_CORE = (["taskset", "-c", str(pick(os.sched_getaffinity(0)))] for pick in (max, min))
DATABASES = 16
MOST_LOSS = 0.03


@contextmanager
def redis(server: Path, *recorder: str) -> Iterator[Path]:
    """Yields the socket."""
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        with serving([*recorder, *SERVER_CORE, server, "--port", "0", "--unixsocket", socket, "--save", ""],
                     Path(folder, "log"), socket.exists):
            yield socket


def seconds_per_request(server: Path, socket: Path, command: str, pipeline: int) -> float:
    table = subprocess.check_output(
        [*CLIENT_CORE, server.with_name("redis-benchmark"), "-s", socket, "--csv", "-r", "100000", "-t", command,
         "-P", str(pipeline), "-n", str(REQUESTS_BY_PIPELINE[pipeline])], text=True)
    return 1 / float(next(csv.DictReader(table.splitlines()))["rps"])


def paired_round(study: Study, server: Path, pipeline: int, chance: random.Random) -> tuple[float, float]:
    """The throughputs of the recorded server and of the control, each over the plain one's."""
    recorder = [study.perflaw, "record", *selection([f"{command}Command" for command in COMMANDS]),
                "-o", str(study.folder / "benchmark.perflaw"), "--"]
    with ExitStack() as stack:
        sockets = [stack.enter_context(each) for each in (redis(server), redis(server, *recorder), redis(server))]
        seconds = dict.fromkeys(sockets, 0.0)
        for command in COMMANDS:
            for socket in chance.sample(sockets, len(sockets)):
                seconds[socket] += seconds_per_request(server, socket, command, pipeline)
    plain, recorded, control = seconds.values()
    return plain / recorded, plain / control


def measure_throughput(study: Study, server: Path, rounds: int, chance: random.Random) -> Panel:
    panel = Panel("Throughput with ten commands probed", "round, from worst to best", "against plain", logarithmic="")
    for colour, (pipeline, requests) in enumerate(REQUESTS_BY_PIPELINE.items()):
        recorded, control = zip(*(paired_round(study, server, pipeline, chance) for _ in range(rounds)))
        for name, ratios in (("recorded", recorded), ("a second plain server", control)):
            low, middle, high = quantiles(ratios)
            study.say(f"-P {pipeline}, {name}: {middle:.3f} of plain (quartiles {low:.3f} and {high:.3f})")
        counts = [function["calls"] for function in study.json("info", "benchmark.perflaw")["functions"]]
        study.expect(counts == [requests] * len(COMMANDS), f"each command was counted exactly {requests} times")
        study.expect(median(recorded) >= 1 - MOST_LOSS, f"throughput at -P {pipeline} is within {MOST_LOSS:.0%}")
        panel.dots(f"recorded, -P {pipeline}", colour, list(enumerate(sorted(recorded))))
        panel.line(colour, list(enumerate(sorted(recorded))))
    return panel


def varied_commands(chance: random.Random) -> Iterator[str]:
    """Sizes come in random order, so that time explains nothing."""
    for database in range(DATABASES):
        yield f"SELECT {database}"
        yield from (f"SET key{i} {i}" for i in range(round(2 ** (4 + database * 0.8))))
    yield from (f"SELECT {chance.randrange(DATABASES)}\r\nKEYS nothing*" for _ in range(600))
    yield from (f"RPUSH list {i}" for i in range(40_000))
    for start in chance.choices(range(20_000), k=600):
        yield f"LRANGE list {start} {start + round(2 ** chance.uniform(2, 14))}"
    yield from (f"ZADD set{int(2000 ** chance.random())} {chance.random()} m{i:07}" for i in range(1_000_000))


def find_laws(study: Study, server: Path, chance: random.Random) -> list[Panel]:
    with redis(server, study.perflaw, "record", *selection(EXPECTED), "-o", str(study.folder / "laws.perflaw"),
               "--") as socket:
        subprocess.run([*CLIENT_CORE, server.with_name("redis-cli"), "-s", socket, "--pipe"], text=True, check=True,
                       input="\r\n".join(varied_commands(chance)) + "\r\n", stdout=subprocess.DEVNULL)
    study.show("infer", "--no-plot", "-o", "redis.laws", "laws.perflaw")
    panels = []
    for function, expected in EXPECTED.items():
        found = sorted(feature for feature in features_of(study.law(function, "time", "laws.perflaw"))
                       if expected in feature)
        study.expect(bool(found), f"the law of {function} is in {expected}")
        for feature in found[:1]:
            calls = study.predicted("redis.laws", function, "time", "laws.perflaw")
            panels.append(law_panel(calls, function, "time", feature))
    return panels


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    study, chance = Study("redis", arguments), random.Random(arguments.seed)
    server = programs.redis(study.cases)
    laws = find_laws(study, server, chance)
    draw(study.folder / "redis.png", measure_throughput(study, server, arguments.rounds, chance), *laws[:2])
    return study.finish("laws.perflaw")


if __name__ == "__main__":
    sys.exit(main())
