/* explain.h: follows a cost down the call graph to the function whose own code holds it. An explanation
 * borrows the graph that it was made from. docs/methods.md gives the method. */
#pragma once

#include "analysis/explain/explanation.h"

/** Why @function, a node of @run's graph, costs what it does in @metric. Adds laws to the graph. */
PlExplanation *pl_explain(PlProfiled run, PlNode *function, const char *metric,
                          void (*progress)(guint, guint), GError **error);

/** The function to explain when none is named: the costliest of all. NULL if none was probed. */
PlNode *pl_explain_default(const PlGraph *graph);
