/* feature_budget.h: when many functions are probed, spends the measuring on those that prove to matter. */
#pragma once

#include "capture/record/recording.h"

/** Gives features to the costliest sites, and retires those whose probes cost too much, where that is
 * allowed. Follows pl_slabs_sum_counters(). Returns whether it stopped for lack of time. */
gboolean pl_feature_budget_share(PlRecording *recording);

/** Follows the last pl_slabs_sum_counters(). Gives their arguments to the costliest functions that ended too
 * soon to get features. */
void pl_feature_budget_finish(PlRecording *recording);
