/* quantile.h: order statistics of weighted values. GSL's quantiles take no weights. */
#pragma once

#include <glib.h>

/** The indices of @values in rising order, with ties in their own order and NAN last. The caller frees them.
 */
guint32 *pl_sort_order(const double *values, size_t n);

/** Adds weights to @start along the first @n indices of @order, and returns the value at which the sum
 * reaches
 * @goal: the inverse of the empirical distribution. Where it meets @goal exactly, rounding decides between
 * two neighbours. Values of no weight are passed over. NAN if there are no others. */
double pl_value_at_weight(const double *values, const double *weights, const guint32 *order, size_t n,
                          double start, double goal);

/** The least value that has a share @p of the weight at or below it, rounding aside; 0 if there is no weight.
 */
double pl_weighted_quantile(const double *values, const double *weights, const guint32 *order, size_t n,
                            double p);
double pl_weighted_median(const double *values, const double *weights, size_t n);

/** The quantile @p of the distances from @centre. About the median, 0.5 gives the median absolute deviation.
 */
double pl_absolute_deviation(const double *values, const double *weights, size_t n, double centre, double p);
