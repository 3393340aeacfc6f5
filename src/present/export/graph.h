/* graph.h: writes graphs and stacks for other tools' viewers. */
#pragma once

#include "analysis/graph/graph.h"

#include <stdio.h>

/** One line for each stack, with its samples or else its nanoseconds. */
void pl_export_folded(FILE *out, const PlStacks *stacks, gboolean counts_samples);

void pl_export_callgrind(FILE *out, const PlProfile *profile, const PlGraph *graph);

/** Either of @probes and @samples may be NULL. Each stored call's features become the labels of its part of
 * its function's own time. */
gboolean pl_export_pprof(FILE *out, PlProfile *profile, const PlGraph *probes, const PlStacks *samples,
                         GError **error);
