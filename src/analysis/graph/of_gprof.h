/* of_gprof.h: the call graph of a gmon.out. As in gprof, callers share a function's time by their calls. */
#pragma once

#include "analysis/graph/graph.h"
#include "data/profile/gprof_counts.h"

PlGraph *pl_graph_of_gprof(const PlGprofCounts *counts);
