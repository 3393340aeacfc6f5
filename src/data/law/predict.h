/* predict.h: what a law says about inputs that it may never have seen. */
#pragma once

#include "data/law/evaluate.h"

/** The values that @feature took in a case or, failing that, in its law; NULL if not known. */
const PlSeen *pl_case_seen(const PlLaw *law, const PlCase *branch, const char *feature);

/** The first feature of a case for which @row has a value well outside those seen, or NULL. */
const PlSeen *pl_first_unseen(const PlLaw *law, const PlCase *branch, PlRow row);
/** The same among the features that the case itself names. Only these widen a prediction. */
const PlSeen *pl_first_extrapolated(const PlLaw *law, const PlCase *branch, PlRow row);

/** Where a component's true median may lie for a @row outside the seen range: it takes in the rival formulas,
 * a somewhat steeper or flatter curve above the range, and a curve that levels off below it. */
PlInterval pl_plausible_medians(const PlLaw *law, const PlCase *branch, const PlComponent *component,
                                PlRow row);

/** A component's spread, and pl_law_quantile(), with that uncertainty added outside the seen range. */
PlSpread pl_predict_spread(const PlLaw *law, const PlCase *branch, const PlComponent *component, PlRow row);
double pl_predict_quantile(const PlLaw *law, PlRow row, double p);

/** The largest value of @feature up to which the quantile @p stays within @budget: NAN if none fits, INFINITY
 * if all do. @feature is one of @row's columns, and is left at the result. */
double pl_predict_largest(const PlLaw *law, PlRow row, PlColumn *feature, double p, double budget);

/** Sets a feature of @calls in one row, adding its column if need be. A @label that is not NULL replaces
 * @number. Returns FALSE, and leaves the value missing, if the column holds the other kind. */
gboolean pl_calls_set_feature(PlCalls *calls, size_t row, const char *feature, const char *label,
                              double number);
