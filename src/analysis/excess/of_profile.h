/* of_profile.h: the totals of a profile. */
#pragma once

#include "analysis/graph/graph.h"
#include "data/law/totals.h"

/** The totals of @metric, by the graph of @input, which @samples have corrected. Unless @is_whole, they are
 * of the probed functions alone. Without an error, NULL means that the metric was not measured. */
PlTotals *pl_totals_of_graph(PlProfiled input, const PlStacks *samples, const char *metric, gboolean is_whole,
                             GError **error);

/** The same for all that @profile has. It fails if the metric was not measured. */
PlTotals *pl_totals_of_profile(PlProfile *profile, const char *metric, GError **error);
