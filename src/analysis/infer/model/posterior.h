/* posterior.h: how a model sees each call of a subset: the E step of the EM algorithm.
 *
 * On the dataset's scale, a call's cost is its mode's median plus Student noise, or else it is an outlier
 * from a flat background. The background bounds what any one call can do to a fit. */
#pragma once

#include "analysis/infer/model/subset.h"

#define PL_LEAST_OUTLIER_SHARE 0.002

/** The arrays go by mode, then by call. */
typedef struct {
    double *medians[PL_MAX_COMPONENTS];
    double *residuals[PL_MAX_COMPONENTS];
    double *shares[PL_MAX_COMPONENTS];       /**< The chance that the call is of this mode, and no outlier. */
    double *irls_weights[PL_MAX_COMPONENTS]; /**< As in pl_student(). */
    double *log_densities;
    double loss; /**< Minus the log-likelihood. */
} PlPosterior;

PlPosterior *pl_posterior_new(PlSubset *subset, const PlModel *model);
void pl_posterior_free(PlPosterior *posterior);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlPosterior, pl_posterior_free)

/** The three steps of making one, for those who repeat the last two. */
PlPosterior *pl_posterior_alloc(size_t calls, int modes);
void pl_posterior_find_residuals(PlPosterior *posterior, PlSubset *subset, const PlModel *model);
void pl_posterior_find_shares(PlPosterior *posterior, const PlSubset *subset, const PlModel *model);

/** The mode that call @i most probably belongs to. */
int pl_posterior_mode(const PlPosterior *posterior, const PlModel *model, size_t i);
/** The probability that call @i is no outlier. */
double pl_posterior_inlier(const PlPosterior *posterior, const PlModel *model, size_t i);

/** Sets @weights to what each call counts for in least squares for mode @k. */
void pl_posterior_weights(const PlPosterior *posterior, const PlSubset *subset, int k, double *weights);
/** The next estimate of the scale of mode @k, from those @weights, after @freedom went into fitting it. */
double pl_posterior_sigma(const PlPosterior *posterior, const PlSubset *subset, int k, const double *weights,
                          double freedom);
/** The next estimate of the share of outliers. */
double pl_posterior_outlier_share(const PlPosterior *posterior, const PlSubset *subset, const PlModel *model);
