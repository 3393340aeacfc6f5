/* unsampled.h: finds whose is the time that no sample saw, in the kernel or waiting. */
#pragma once

#include "analysis/graph/graph.h"
#include "data/law/totals.h"

/** Adds up to @ns to the functions of @totals whose probes, in @graph, timed clearly more than was sampled,
 * and to their callers. @in_probes has the samples that fell in the probes. On a busy machine all calls last
 * @stretch times their processor time. Returns what is left. The job's own total stays as it is. */
double pl_totals_add_unsampled(PlTotals *totals, const PlTotals *in_probes, const PlGraph *graph, double ns,
                               double stretch);
