/* numeric.h: small pieces of linear algebra and order statistics. */
#pragma once

#include <glib.h>

enum { PL_MAX_UNKNOWNS = 8, PL_BLOCKS = 16 };

/** Normal equations. Only the lower triangle of @matrix is read. */
typedef struct {
    int size;
    double matrix[PL_MAX_UNKNOWNS][PL_MAX_UNKNOWNS];
    double right[PL_MAX_UNKNOWNS];
} PlEquations;

/** Solves for the unknowns from @first on, and sets earlier ones to 0. FALSE if columns are collinear, which
 * is routine in a search (and which GSL would report through a handler that all threads share). */
gboolean pl_solve(const PlEquations *equations, int first, double solution[PL_MAX_UNKNOWNS]);

/** The indices of @values (no NAN) in rising order, ties in their own order. The caller frees them. */
guint32 *pl_sort_order(const double *values, size_t n);

/** The value below which a share @p of the weight lies; @order is from pl_sort_order(). */
double pl_weighted_quantile(const double *values, const double *weights, const guint32 *order, size_t n,
                            double p);
double pl_weighted_median(const double *values, const double *weights, size_t n);

/** How a series varies between PL_BLOCKS consecutive stretches, beyond what chance would give. */
typedef struct {
    double variance; /**< Of the stretches' levels. */
    double share;    /**< Of the whole variance: 0 for independent values, 1 for a counter. */
} PlDrift;
PlDrift pl_drift(const double *values, const double *weights, size_t n);
