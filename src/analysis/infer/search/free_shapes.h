/* free_shapes.h: the shapes with a parameter of their own, n^1.58 and 1.62^n, for when no listed one fits. */
#pragma once

#include "analysis/infer/search/neighbours.h"

/** @model, or a better one with such a shape in its steepest term. A constant tries the first of @features.
 */
PlModel pl_try_free_shapes(PlSubset *subset, PlModel model, const PlFeatureSet *features);
