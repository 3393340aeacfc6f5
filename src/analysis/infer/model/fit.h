/* fit.h: fits a model of given terms to a subset, by maximum likelihood (the EM algorithm). */
#pragma once

#include "analysis/infer/model/posterior.h"
#include "analysis/stats/least_squares.h"

/** The standard deviation of the residuals' level between stretches of the run. */
double pl_posterior_drift(const PlPosterior *posterior, const PlSubset *subset, const PlModel *model);

/** The equations of a Gauss-Newton step for @mode, in which call i has the weight weights[i] and a change of
 * its median moves its residual by slopes[i]. */
PlEquations pl_fit_equations(PlSubset *subset, const PlMode *mode, const double *weights,
                             const double *slopes, const double *residuals);

/** Improves every number in @model. Its score then takes the calls to be independent. */
void pl_fit(PlSubset *subset, PlModel *model);
/** The same, leaving the formulas and probabilities as they are. */
void pl_fit_spread(PlSubset *subset, PlModel *model);
/** Sets the score of the fitted @model to that of score.h. */
void pl_score(PlSubset *subset, PlModel *model);
/** Fitted and scored. */
PlModel pl_fit_constant(PlSubset *subset);

/** The mean square relative distance between what two models predict for the calls of @subset. */
double pl_model_distance(PlSubset *subset, const PlModel *a, const PlModel *b);
