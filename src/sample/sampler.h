/* sampler.h: a statistical profile of the programs that this process starts, from the kernel's timer.
 *
 *   events ──▶ unwind ──▶ a count for each stack of addresses ──▶ symbolise ──▶ PlStacks
 *   └── in a thread, while the program runs ──┘                   └─ at the end ─┘ */
#pragma once

#include "profile/stacks.h"

typedef struct PlSampler PlSampler;

/** Call it before the fork, from the thread that forks: a child is sampled from its exec on. The error names
 * the setting that forbids sampling. */
PlSampler *pl_sampler_new(GError **error);
void pl_sampler_free(PlSampler *sampler); /**< Accepts NULL. */

/** Call it after the fork. */
void pl_sampler_start(PlSampler *sampler);

/** Ends the sampling. The caller owns the result. */
PlStacks *pl_sampler_finish(PlSampler *sampler);
