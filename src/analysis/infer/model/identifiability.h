/* identifiability.h: refuses formulas that the inputs cannot tell from simpler ones, which the likelihood
 * does not see. Repeating a few inputs many times makes any curve through them significant. And over a few
 * octaves, a cache that runs out has just the shape of a higher power that has begun to show. */
#pragma once

#include "analysis/infer/model/subset.h"

/** Whether the inputs of @subset can bear out the fitted @mode. */
gboolean pl_mode_is_identifiable(PlSubset *subset, const PlMode *mode);

/** Whether @part, the model of a range of @feature, is no steeper in it than @whole, or is borne out. */
gboolean pl_may_be_steeper(PlSubset *subset, const PlModel *part, const PlModel *whole, int feature);
