/* call_budget.h: shares one budget of measured calls among a whole program's functions.
 *
 * Each agent keeps to a budget of its own, but finds its rate anew in each process and for each arc, and
 * knows nothing of what a call costs the recorder. */
#pragma once

#include "capture/record/recording.h"

/** Sets each site's least weight from its calls in the last @interval_us. Follows pl_slabs_sum_counters(). */
void pl_call_budget_share(PlRecording *recording, gint64 interval_us);
