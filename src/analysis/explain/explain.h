/* explain.h: follows a cost, or a change in it, down the call graph to the function whose own code holds it.
 * An explanation borrows the graphs that it was made from. docs/methods.md gives the method. */
#pragma once

#include "analysis/explain/explanation.h"

/** Why @function, a node of @run's graph, costs what it does. Adds laws to the graph. */
PlExplanation *pl_explain(PlProfiled run, PlNode *function, void (*progress)(guint, guint), GError **error);

/** Where its cost changed. @function is a node of @new's graph, and @old's must have its namesake. */
PlExplanation *pl_explain_change(PlProfiled old, PlProfiled new, PlNode *function,
                                 void (*progress)(guint, guint), GError **error);

/** The function to explain when none is named: the costliest of all. NULL if none was probed. */
PlNode *pl_explain_default(const PlGraph *graph);
