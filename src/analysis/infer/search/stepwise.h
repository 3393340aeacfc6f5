/* stepwise.h: the stepwise search for the one formula that fits a subset best. */
#pragma once

#include "analysis/infer/search/neighbours.h"

/** Searches from @start, or from a constant if that is NULL. A subset without slots keeps to the features of
 * @start. The subset must not be empty. */
PlModel pl_search_formula(PlSubset *subset, const PlMode *start);

/** Searches from a constant, with no features but those given. */
PlModel pl_search_formula_among(PlSubset *subset, PlFeatureSet features);

/** Fits @mode, whose coefficients are a first guess. Its intercept is negative only if that is well earned.
 */
PlModel pl_fit_formula(PlSubset *subset, const PlMode *mode);
