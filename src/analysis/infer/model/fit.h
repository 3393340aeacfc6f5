/* fit.h: fits a model of given terms to a subset, by maximum likelihood (the EM algorithm).
 *
 * On the dataset's scale, a call's cost is its mode's median plus Student noise, or else it is an outlier
 * from a flat background. The background bounds what any one call can do to a fit. */
#pragma once

#include "analysis/infer/model/subset.h"
#include "analysis/stats/least_squares.h"

/** How a model sees each call of a subset. The arrays go by mode, then by call. */
typedef struct {
    double *medians[PL_MAX_COMPONENTS];
    double *residuals[PL_MAX_COMPONENTS];
    double *shares[PL_MAX_COMPONENTS];       /**< The chance that the call is of this mode, and no outlier. */
    double *irls_weights[PL_MAX_COMPONENTS]; /**< As in pl_student(). */
    double *log_densities;
    double loss;
} PlPosterior;

PlPosterior *pl_posterior_new(PlSubset *subset, const PlModel *model);
void pl_posterior_free(PlPosterior *posterior);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlPosterior, pl_posterior_free)

/** The mode that call @i most probably belongs to. */
int pl_posterior_mode(const PlPosterior *posterior, const PlModel *model, size_t i);
/** The probability that call @i is no outlier. */
double pl_posterior_inlier(const PlPosterior *posterior, const PlModel *model, size_t i);
/** The standard deviation of the residuals' level between stretches of the run. */
double pl_posterior_drift(const PlPosterior *posterior, const PlSubset *subset, const PlModel *model);

/** The equations of a Gauss-Newton step for @mode, in which call i has the weight weights[i] and a change of
 * its median moves its residual by slopes[i]. */
PlEquations pl_fit_equations(PlSubset *subset, const PlMode *mode, const double *weights,
                             const double *slopes, const double *residuals);

/** Improves every number in @model, and sets its loss and score. */
void pl_fit(PlSubset *subset, PlModel *model);
/** The same, leaving the formulas and probabilities as they are. */
void pl_fit_spread(PlSubset *subset, PlModel *model);
PlModel pl_fit_constant(PlSubset *subset);

/** The mean square relative distance between what two models predict for the calls of @subset. Between
 * mixtures, it is the distance that their modes would have to move. */
double pl_model_distance(PlSubset *subset, const PlModel *a, const PlModel *b);
