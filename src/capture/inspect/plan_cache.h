/* plan_cache.h: the two slow steps of planning, remembered from one recording of a build to the next. */
#pragma once

#include "capture/inspect/compile.h"
#include "capture/x86_64/detour.h"

/** Plans the detours of @targets, as pl_detours_plan() does, and sets `count_only` in those that have an
 * owner. */
void pl_plan_cache_detours(PlBinary *binary, GArray *targets);

/** As pl_features_compile(). */
PlFeaturePlan *pl_plan_cache_features(PlBinary *binary, const PlFunction *function, GArray *wanted,
                                      guint budget);
