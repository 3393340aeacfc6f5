/* random_effects.h: the part of some residuals that clusters of them share, as in a linear mixed model.
 *
 * The effects are normal, with the standard deviation that makes the residuals likeliest (empirical Bayes).
 * Residuals enter only through sums, each weighted by its precision, 1 / variance. */
#pragma once

#include <glib.h>

typedef struct {
    /** What the effects add to minus the log marginal likelihood of the residuals that they leave: their own
     * improbability, and the Occam factor. In nats. */
    double cost;
    double freedom; /**< The degrees of freedom that they use up. */
} PlEffectsFit;

typedef struct {
    double precision, sum; /**< Of the precisions, and of precision times residual. */
    guint parent;          /**< Of an inner cluster: the outer cluster that holds it. */
    double level;          /**< The result. That of an inner cluster includes its parent's. */
} PlCluster;

/** One level of a hierarchy of clusters. */
typedef struct {
    PlCluster *clusters;
    guint count;
    double bound;  /**< No level is further from 0, or from its parent's. */
    double likely; /**< The median of a log-normal prior on the standard deviation, or 0 for none. */
} PlClusters;

/** Random intercepts for @inner clusters, nested in @outer ones. It makes the sums of those itself. */
PlEffectsFit pl_fit_levels(const PlClusters *inner, const PlClusters *outer);

enum { PL_SPLINE_SIZE = 18, PL_SPLINE_REACH = 3 };

/** A smooth curve: a quadratic B-spline, whose coefficients are a Gaussian process. Start from zeros. */
typedef struct {
    double coefficients[PL_SPLINE_SIZE];
    int rung; /**< Where the search for the standard deviation last ended. */
} PlSpline;

/** @places run from 0 to under PL_SPLINE_SIZE - 2, with a knot at each whole number. */
typedef struct {
    const double *places, *precisions;
    double *residuals;
    size_t n;
} PlSeries;

/** Refits @spline to @count @series, whose residuals are what it has left so far, and updates those. */
PlEffectsFit pl_fit_spline(PlSpline *spline, const PlSeries *series, guint count);
