/* of_samples.h: adds sampled stacks to totals. */
#pragma once

#include "analysis/graph/graph.h"
#include "data/law/totals.h"

/** Adds the samples of @input's runs that are not left out: to @in_probes those in perflaw's own code,
 * and to @totals the others. Code that is inlined, unnamed or inside a library counts for its caller. */
void pl_totals_add_samples(PlTotals *totals, PlTotals *in_probes, const PlStacks *samples, PlProfiled input);
