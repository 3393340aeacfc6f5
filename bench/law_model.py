"""Synthetic cost laws whose truth is known, and the calls that they give.

A law's cases have the shape that `perflaw infer --json` prints, so one evaluator reads the truth and an answer.
"""
import csv
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

Json = dict[str, Any]
Row = dict[str, Any]
# Draws a feature; a scale over 1 asks for a value up to that many times past the recorded range.
Draw = Callable[[Random, int], Any]

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le, ">": operator.gt, "==": operator.eq, "!=": operator.ne, "in": lambda x, values: x in values}


@dataclass
class Law:
    cases: list[Json]
    inputs: dict[str, Draw]
    calls: int = 1000
    decoys: int = 8
    # Features computed from the others and the call's index. They are decoys unless they are also inputs.
    echoes: dict[str, Callable[[Row, Random, int], Any]] = field(default_factory=dict)
    # Inputs that are left out of the table, and the best law that can be stated without them.
    unrecorded: list[str] = field(default_factory=list)
    answer: list[Json] = field(default_factory=list)
    metric: str = "time"
    noise: float = 1          # times the corpus entry's noise
    tail: float = 0           # degrees of freedom of Student noise; 0 for normal
    skew: float = 0           # mean of an exponential added to the log of each cost, in sigmas
    spikes: float = 0         # share of calls hit by a long pre-emption
    slice: float = 0          # a rival takes the processor for about this long, after each such stretch of work
    drift: float = 0          # size of slow swings in the machine's speed
    cold: int = 0             # first calls that are several times slower
    tick: int = 1             # step of the clock
    sort_by: str = ""         # calls come in the order of this feature
    keep: int = 0             # store only this many at random, plus the slowest, with weights
    tolerance: float = 0.15
    reach: int = 10           # how far past the recorded range the law must hold
    # How to draw inputs for judging, where rare ones must count.
    probes: dict[str, Draw] = field(default_factory=dict)


def holds(condition: Json, row: Row) -> bool:
    x, op, value = row.get(condition["feature"]), condition["op"], condition.get("value")
    if x is None or op in ("missing", "present"):
        return bool(op == ("missing" if x is None else "present"))
    return bool(COMPARISONS[op](x, value))


def median(component: Json, row: Row) -> float:
    def factor(f: Json) -> float:
        x = row[f["feature"]]
        return float(x ** f["power"] * math.log2(max(x, 1)) ** f["log"])
    return float(component["intercept"] + sum(
        t["coefficient"] * math.prod(map(factor, t["factors"])) for t in component["terms"]))


def modes_at(cases: list[Json], row: Row) -> list[tuple[float, float]]:
    """(probability, median) of each component of the first case that holds."""
    for case in cases:
        if all(holds(c, row) for c in case["when"]):
            return [(c["probability"], median(c, row)) for c in case["components"]]
    return []


def features_of(cases: list[Json]) -> set[str]:
    return ({c["feature"] for case in cases for c in case["when"]}
            | {f["feature"] for case in cases for c in case["components"] for t in c["terms"] for f in t["factors"]})


def log_uniform(rng: Random, low: float, high: float) -> int:
    return round(math.exp(rng.uniform(math.log(low), math.log(high))))


DECOYS: tuple[Callable[[Random, int], int], ...] = (
    lambda rng, index: log_uniform(rng, 16, 10_000),
    lambda rng, index: rng.randrange(100),
    lambda rng, index: rng.randrange(2),
    lambda rng, index: 1000 + 3 * index + rng.randrange(3),
)


def add_decoys(law: Law, row: Row, rng: Random, index: int) -> Row:
    for name, echo in law.echoes.items():
        row[name] = echo(row, rng, index)
    return row | {f"x{k}": DECOYS[k % len(DECOYS)](rng, index) for k in range(law.decoys)}


def draw_inputs(draws: dict[str, Draw], rng: Random, scale: int = 1) -> Row:
    return {name: draw(rng, scale) for name, draw in draws.items()}


def draw_error(law: Law, sigma: float, rng: Random) -> float:
    error = rng.gauss(0, sigma)
    if law.tail:
        error /= math.sqrt(rng.gammavariate(law.tail / 2, 2) / law.tail)
    if law.skew:
        error += law.skew * sigma * (rng.expovariate(1) - math.log(2))
    return min(error, 10)


def draw_calls(law: Law, noise: float, rng: Random) -> Iterator[Row]:
    """Calls in the order in which they were made."""
    rows = [draw_inputs(law.inputs, rng) for _ in range(law.calls)]
    if law.sort_by:
        rows.sort(key=lambda row: float(row[law.sort_by]))
    phase = 0.0
    for index, inputs in enumerate(rows):
        row = add_decoys(law, inputs, rng, index)
        weights, values = zip(*modes_at(law.cases, row))
        if rng.random() < 10 / law.calls:
            phase = rng.uniform(-law.drift, law.drift)
        cost = rng.choices(values, weights)[0] * math.exp(phase + draw_error(law, noise * law.noise, rng))
        cost *= rng.uniform(2, 8) if index < law.cold else 1
        cost += rng.expovariate(1 / 2e6) if rng.random() < law.spikes else 0
        if law.slice:
            cost += law.slice * rng.uniform(0.7, 1.4) * math.floor(cost / law.slice + rng.random())
        reading = round(cost) if law.tick == 1 else law.tick * math.floor(cost / law.tick + rng.random())
        yield {"function": "f", law.metric: reading} | {k: v for k, v in row.items() if k not in law.unrecorded}


def store(law: Law, calls: list[Row], rng: Random) -> list[Row]:
    """What a profile would keep of them."""
    if not law.keep:
        return calls
    slowest = set(sorted(range(len(calls)), key=lambda i: -float(calls[i][law.metric]))[:law.keep // 10])
    others = [i for i in range(len(calls)) if i not in slowest]
    drawn = set(rng.sample(others, law.keep))
    return [calls[i] | {"weight": 1 if i in slowest else len(others) / law.keep} for i in sorted(slowest | drawn)]


def write_csv(path: Path, calls: Iterable[Row], rng: Random) -> Path:
    rows = list(calls)
    columns = list(rows[0])
    features = columns[2:]
    rng.shuffle(features)
    with path.open("w", newline="") as out:
        writer = csv.DictWriter(out, columns[:2] + features)
        writer.writeheader()
        writer.writerows(rows)
    return path
