/* merge.h: one profile in memory that stands for all those of a selection, and that any analysis can read.
 *
 * The engine sums the counts, so they are exact. Calls, stacks and runs are samples of bounded size. */
#pragma once

#include "data/fleet/selection.h"
#include "data/profile/profile.h"

typedef struct {
    char *const *patterns; /**< Only these functions get calls. NULL chooses all. */
    gboolean counts_only;  /**< None does, and PlStoredFunction.stored counts those that the engine has. */
} PlMergeOptions;

/** It starts again if the selection changes meanwhile. */
PlProfile *pl_fleet_merge(PlSelection *selection, PlMergeOptions options, GError **error);
