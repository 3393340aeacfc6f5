/* formula.h: the stepwise search for the one formula that fits a frame best. */
#pragma once

#include "analysis/infer/search/neighbours.h"

/** Searches from @start, or from a constant if that is NULL. A frame without slots keeps to the features of
 * @start. The frame must not be empty. */
PlModel pl_search_formula(PlFrame *frame, const PlMode *start);

/** Searches from a constant, with no features but those given. */
PlModel pl_search_formula_among(PlFrame *frame, PlPool features);

/** Fits @mode, whose coefficients are a first guess. Its intercept is negative only if that is well earned.
 */
PlModel pl_fit_formula(PlFrame *frame, const PlMode *mode);
