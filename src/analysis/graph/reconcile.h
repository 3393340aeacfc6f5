/* reconcile.h: makes the times of a profile's arcs agree. Each is an estimate unless all its calls were
 * measured. */
#pragma once

#include "analysis/graph/graph.h"

/** Finds the cycles, and sets self and total times so that no function passes on more time than it gets.
 * Unless it is NAN, @thread_ns bounds the estimated time of the outermost calls. */
void pl_graph_reconcile(PlGraph *graph, double thread_ns);
