/* correction.h: takes each time in the probes' graph from whichever knows it better, the probes or the
 * samples.
 *
 * A probe's error is so much for each call, and a sample's grows with the root of the time. So long calls
 * keep their measured time, waits included, and short or retired ones get the sampled time. */
#pragma once

#include "analysis/graph/graph.h"

typedef struct PlCorrection PlCorrection;

/** Corrects the arcs of @graph, which is not reconciled yet. */
PlCorrection *pl_correction_begin(PlGraph *graph, const PlStacks *samples);

/** Corrects the functions of the reconciled graph. For a whole program, adds those that only samples saw. */
void pl_correction_finish(PlCorrection *correction);

void pl_correction_free(PlCorrection *correction);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCorrection, pl_correction_free)
