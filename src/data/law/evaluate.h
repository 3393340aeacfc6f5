/* evaluate.h: what a law predicts for one call. To ask about made-up inputs, build a PlCalls of one row. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** One call. A feature that is not among @features is missing. */
typedef struct {
    const GPtrArray *features; /**< PlColumn *: a PlCalls' own or, faster, those from pl_law_columns(). */
    size_t index;
} PlRow;

/** The feature columns of @calls that @law names. The caller frees the array, which borrows them. */
GPtrArray *pl_law_columns(const PlLaw *law, const PlCalls *calls);

/** NAN if @feature is missing or a label. */
double pl_row_number(PlRow row, const char *feature);

gboolean pl_condition_holds(const PlCondition *condition, PlRow row);

/** The index of the first case that holds, or -1. */
int pl_law_find_case(const PlLaw *law, PlRow row);

double pl_factor_value(double x, double power, int log);
/** The x of @factor. This and the next three are NAN if a feature that they need is missing. */
double pl_factor_input(const PlFactor *factor, PlRow row);
/** With the coefficient. It stops at ±PL_LARGEST_VALUE, so 2^n at a large n and 1/p at 0 are finite. */
double pl_term_value(const PlTerm *term, PlRow row);
/** The same, where @value_of gives each feature's value. */
double pl_term_value_by(const PlTerm *term, double (*value_of)(const char *feature, const void *data),
                        const void *data);
double pl_formula_value(const PlFormula *formula, PlRow row);

/** The cost below which a share @p of the calls around @median fall, for 0 < p < 1. Between and beyond the
 * stored quantiles, the (log) deviation is linear in the normal score. */
double pl_spread_quantile(const PlSpread *spread, double median, double p);
/** The inverse: the share of calls that cost at most @cost. */
double pl_spread_cdf(const PlSpread *spread, double median, double cost);

/** The least cost that a share @p of a case's whole mixture stay within. NAN if a feature is missing. */
double pl_case_quantile(const PlCase *branch, PlRow row, double p);

/** The index of the component whose median is nearest to @cost, by ratio; -1 if a feature is missing. */
int pl_case_nearest_component(const PlCase *branch, PlRow row, double cost);

/** pl_case_quantile() of the case that holds; NAN if none does. */
double pl_law_quantile(const PlLaw *law, PlRow row, double p);
