/* fit.h: fits a model of given terms to a frame, by maximum likelihood.
 *
 * On the study's scale, a call's cost is its mode's median plus Student noise, or else it is a stray from a
 * flat background. The background bounds what any one call can do to a fit. */
#pragma once

#include "analysis/infer/model/subset.h"
#include "analysis/stats/quantile.h"

/** How a model sees each call of a frame. The arrays go by mode, then by call. */
typedef struct {
    double *medians[PL_MAX_COMPONENTS];
    double *residuals[PL_MAX_COMPONENTS];
    double
        *shares[PL_MAX_COMPONENTS]; /**< The probability that the call is of this mode; the rest is stray. */
    double *pulls[PL_MAX_COMPONENTS]; /**< As in pl_student(). */
    double *log_densities;
    double loss;
} PlView;

PlView *pl_view_new(PlFrame *frame, const PlModel *model);
void pl_view_free(PlView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlView, pl_view_free)

/** The mode that call @i most probably belongs to. */
int pl_view_mode(const PlView *view, const PlModel *model, size_t i);
/** The probability that call @i is no stray. */
double pl_view_regular(const PlView *view, const PlModel *model, size_t i);
/** The standard deviation of the residuals' level between stretches of the run. */
double pl_view_drift(const PlView *view, const PlFrame *frame, const PlModel *model);

/** The equations of a Gauss-Newton step for @mode, in which call i has the weight weights[i] and a change of
 * its median moves its residual by slopes[i]. */
PlEquations pl_fit_equations(PlFrame *frame, const PlMode *mode, const double *weights, const double *slopes,
                             const double *residuals);

/** Improves every number in @model, and sets its loss and score. */
void pl_fit(PlFrame *frame, PlModel *model);
/** The same, leaving the formulas and probabilities as they are. */
void pl_fit_spread(PlFrame *frame, PlModel *model);
PlModel pl_fit_constant(PlFrame *frame);

/** The mean square relative distance between what two models predict for the calls of @frame. Between
 * mixtures, it is the distance that their modes would have to move. */
double pl_model_distance(PlFrame *frame, const PlModel *a, const PlModel *b);
