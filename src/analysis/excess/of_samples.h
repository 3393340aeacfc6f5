/* of_samples.h: adds sampled stacks to totals. */
#pragma once

#include "data/law/totals.h"
#include "data/profile/stacks.h"

/** Adds the samples of the @runs (PlRun *) that are not left out: to @in_probes those in perflaw's own code,
 * and to @totals the others. Code that is inlined, unnamed or inside a library counts for its caller. */
void pl_totals_add_samples(PlTotals *totals, PlTotals *in_probes, const PlStacks *samples,
                           const GPtrArray *runs);
