/* search.h: walks the types behind a function's parameters and globals, likeliest data first, until the
 * budget is spent. Likely are fields that the function's code touches, and fields named like a size or a
 * mode. */
#pragma once

#include "capture/inspect/value.h"

/** Adds features until the plan has @budget, and says in the plan what was left out. */
void pl_search_features(PlPlanBuilder *builder, const GArray *parameters, const GArray *globals,
                        guint budget);
