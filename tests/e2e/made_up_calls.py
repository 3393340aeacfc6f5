"""Tables of made-up calls whose true law is known."""
import csv
import math
import random


def linear(call, rng):
    return 100 + 5 * call["n"]


def write_calls(path, cost=linear, seed=1, count=600, sizes=(16, 10_000), noise=0.05, metric="time", functions=("f",)):
    """`cost` gets a call's features, and its place in the run as a share, under "progress"."""
    rng = random.Random(seed)
    with open(path, "w", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["function", "n", "m", "mode", metric])
        for function in functions:
            for index in range(count):
                call = {"function": function, "n": round(sizes[0] * (sizes[1] / sizes[0]) ** rng.random()),
                        "m": rng.randrange(1, 1000), "mode": rng.choice(["CACHED", "SCAN"])}
                value = cost({**call, "progress": index / count}, rng) * math.exp(rng.gauss(0, noise))
                writer.writerow([*call.values(), round(value)])
    return path
