# SPDX-License-Identifier: MIT
"""Prints what a call of an empty function costs, in nanoseconds, as trial.c does."""
import time

BATCHES = 100
STEPS = 1000


def trial_function(size: int) -> None:
    pass


def trial_batch() -> int:
    start = time.perf_counter_ns()
    for step in range(STEPS):
        trial_function(step)
    return time.perf_counter_ns() - start


print(min(trial_batch() for _ in range(BATCHES)) / STEPS)
