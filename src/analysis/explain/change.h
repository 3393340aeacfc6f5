/* change.h: tells of a change between two runs: the path to where it starts, and what was passed over. */
#pragma once

#include "analysis/explain/explanation.h"

/** Where the cost of @function rose by over @critical standard errors. It is of the new recording. */
PlExplanation *pl_explain_rise(const PlComparison *comparison, const PlFunctionTotal *function,
                               double critical);

/** Where it rose or else fell, in @metric. @function is a node of @new's graph, and @old's must have its
 * namesake. Adds laws to the graphs. */
PlExplanation *pl_explain_change(PlProfiled old, PlProfiled new, PlNode *function, const char *metric,
                                 void (*progress)(guint, guint), GError **error);
