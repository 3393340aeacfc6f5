#include "analysis/infer/model/fit.h"

#include "analysis/infer/model/identifiability.h"
#include "analysis/infer/model/score.h"
#include "analysis/stats/blocks.h"
#include "analysis/stats/kernels.h"
#include "analysis/stats/quantile.h"

#include <math.h>

enum { MAX_ITERATIONS = 40 };
static const double FIRST_OUTLIER_SHARE = 0.02;
static const double CONVERGED_NATS = 0.02, CONVERGED_PER_CALL = 2e-5, TOLERATED_RISE = 0.5;
static const double LEAST_PROBABILITY = 1e-6, CLIP_SIGMAS = 3;
/* In nats, for each mode after the first, on top of BIC's charge for its probability. */
static const double MODE_PENALTY = 5;
/* More than any formula can gain. It is finite so that a search can still leave such a model. */
static const double UNIDENTIFIABLE_PENALTY = 1e6;

double pl_posterior_drift(const PlPosterior *posterior, const PlSubset *subset, const PlModel *model)
{
    g_autofree double *clipped = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        int k = pl_posterior_mode(posterior, model, i);
        double limit = CLIP_SIGMAS * model->modes[k].sigma;
        clipped[i] = CLAMP(posterior->residuals[k][i], -limit, limit);
    }
    return sqrt(pl_drift(clipped, subset->weights, subset->size).variance);
}

PlEquations pl_fit_equations(PlSubset *subset, const PlMode *mode, const double *weights,
                             const double *slopes, const double *residuals)
{
    size_t n = subset->size;
    PlEquations equations = { .size = 1 + mode->count };
    g_autofree double *weighted = g_new(double, n);
    double *columns[1 + PL_MAX_TERMS] = { 0 };
    for (int i = 0; i <= mode->count; i++) {
        if (i) {
            columns[i] = g_new(double, n);
            pl_multiply(columns[i], pl_subset_term(subset, &mode->terms[i - 1], columns[i]), slopes, n);
        }
        pl_multiply(weighted, i ? columns[i] : slopes, weights, n);
        equations.right[i] = pl_dot(weighted, residuals, n);
        for (int j = 0; j <= i; j++)
            equations.matrix[i][j] = pl_dot(weighted, j ? columns[j] : slopes, n);
    }
    for (int i = 1; i <= mode->count; i++)
        g_free(columns[i]);
    return equations;
}

/* One M step of EM. A mode's coefficients take one Gauss-Newton step. */
static void improve(PlSubset *subset, PlModel *model, const PlPosterior *posterior, gboolean spread_only)
{
    size_t n = subset->size;
    g_autofree double *weights = g_new(double, n);
    g_autofree double *scratch = g_new(double, n);
    double masses[PL_MAX_COMPONENTS] = { 0 }, inliers = 0;
    for (int k = 0; k < model->count; k++) {
        PlMode *mode = &model->modes[k];
        masses[k] = pl_dot(subset->weights, posterior->shares[k], n) + LEAST_PROBABILITY * subset->mass;
        inliers += masses[k];
        pl_posterior_weights(posterior, subset, k, weights);
        mode->sigma = pl_posterior_sigma(posterior, subset, k, weights, spread_only ? 0 : 1 + mode->count);
        if (spread_only)
            continue;
        pl_symlog_slope(scratch, posterior->medians[k], subset->dataset->scale.knee, n);
        PlEquations equations = pl_fit_equations(subset, mode, weights, scratch, posterior->residuals[k]);
        double step[PL_MAX_UNKNOWNS];
        if (pl_solve(&equations, mode->through_zero, step)) {
            for (int i = 0; i <= mode->count; i++)
                mode->coefficients[i] += step[i];
        }
    }
    for (int k = 0; k < model->count && !spread_only; k++)
        model->modes[k].probability = masses[k] / inliers;
    model->outlier_share = pl_posterior_outlier_share(posterior, subset, model);
}

static void start_spread(const PlSubset *subset, PlModel *model, const PlPosterior *posterior)
{
    model->outlier_share = fmax(model->outlier_share, FIRST_OUTLIER_SHARE);
    for (int k = 0; k < model->count; k++) {
        PlMode *mode = &model->modes[k];
        if (mode->sigma == 0) {
            for (size_t i = 0; i < subset->size; i++)
                mode->sigma += subset->weights[i] * fabs(posterior->residuals[k][i]);
            mode->sigma /= subset->mass;
        }
        mode->sigma = fmax(mode->sigma, subset->least_sigma);
    }
}

static void step_halfway_back(PlModel *model, const PlModel *last)
{
    for (int k = 0; k < model->count; k++) {
        for (int i = 0; i <= model->modes[k].count; i++)
            model->modes[k].coefficients[i] =
                (model->modes[k].coefficients[i] + last->modes[k].coefficients[i]) / 2;
    }
}

static void fit(PlSubset *subset, PlModel *model, gboolean spread_only)
{
    g_autoptr(PlPosterior) posterior = pl_posterior_alloc(subset->size, model->count);
    pl_posterior_find_residuals(posterior, subset, model);
    start_spread(subset, model, posterior);
    PlModel best = *model;
    best.loss = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        if (iteration && !spread_only)
            pl_posterior_find_residuals(posterior, subset, model);
        pl_posterior_find_shares(posterior, subset, model);
        model->loss = posterior->loss;
        double gain = best.loss - model->loss;
        if (!(gain > -TOLERATED_RISE)) {
            step_halfway_back(model, &best);
            continue;
        }
        best = *model;
        if (gain < CONVERGED_NATS + CONVERGED_PER_CALL * subset->mass)
            break;
        improve(subset, model, posterior, spread_only);
    }
    *model = best;
    model->penalty = (model->count - 1) * (MODE_PENALTY + log(1 + subset->mass) / 2);
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        model->penalty += pl_mode_penalty(subset->dataset, mode, mode->probability * subset->mass);
        if (!spread_only && !pl_mode_is_identifiable(subset, mode))
            model->penalty += UNIDENTIFIABLE_PENALTY;
    }
    model->score = model->loss + model->penalty;
}

void pl_fit(PlSubset *subset, PlModel *model)
{
    fit(subset, model, FALSE);
}

void pl_fit_spread(PlSubset *subset, PlModel *model)
{
    fit(subset, model, TRUE);
}

void pl_score(PlSubset *subset, PlModel *model)
{
    model->score = pl_marginal_loss(&(PlPart){ subset, model }, 1, FALSE) + model->penalty;
}

PlModel pl_fit_constant(PlSubset *subset)
{
    PlMode mode = { .coefficients = { pl_weighted_median(subset->costs, subset->weights, subset->size) } };
    PlModel model = pl_model_of(&mode);
    pl_fit(subset, &model);
    pl_score(subset, &model);
    return model;
}

/* The mean of the modes' medians in each call. */
static double *predict(PlSubset *subset, const PlModel *model)
{
    g_autofree double *medians = g_new(double, subset->size);
    double *means = g_new0(double, subset->size);
    for (int k = 0; k < model->count; k++) {
        pl_subset_predict(subset, &model->modes[k], medians);
        pl_add_scaled(means, model->modes[k].probability, medians, subset->size);
    }
    return means;
}

double pl_model_distance(PlSubset *subset, const PlModel *a, const PlModel *b)
{
    g_autofree double *first = predict(subset, a), *second = predict(subset, b);
    const PlCostScale *scale = &subset->dataset->scale;
    return pl_relative_squares(first, second, subset->weights, scale->tick > 0 ? scale->tick : scale->knee,
                               subset->size) /
           subset->mass;
}
