<?php
// SPDX-License-Identifier: MIT
// Prints what a call of an empty function costs, in nanoseconds, as trial.c does.
declare(strict_types=1);

const BATCHES = 200;
const STEPS = 1000;

function trial_function(int $size): void
{
}

function trial_batch(): int
{
    $start = hrtime(true);
    for ($step = 0; $step < STEPS; $step++) {
        trial_function($step);
    }
    return hrtime(true) - $start;
}

echo min(array_map('trial_batch', range(1, BATCHES))) / STEPS, "\n";
