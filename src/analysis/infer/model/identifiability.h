/* identifiability.h: refuses formulas that fit the calls only because they had the freedom to. Repeating a
 * few inputs many times makes any curve through them significant, so the likelihood cannot see this. */
#pragma once

#include "analysis/infer/model/subset.h"

/** Whether the inputs of @subset can bear out the fitted @mode. */
gboolean pl_mode_is_identifiable(PlSubset *subset, const PlMode *mode);
