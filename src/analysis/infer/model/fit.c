#include "analysis/infer/model/fit.h"

#include "analysis/infer/model/identifiability.h"
#include "analysis/stats/blocks.h"
#include "analysis/stats/kernels.h"
#include "analysis/stats/quantile.h"

#include <math.h>
#include <string.h>

enum { MAX_ITERATIONS = 40 };
/* Outliers are spread evenly over this many natural logarithms. */
static const double BACKGROUND_WIDTH = 10;
static const double FIRST_OUTLIER_SHARE = 0.02, LEAST_OUTLIER_SHARE = 0.002, GREATEST_OUTLIER_SHARE = 0.25;
/* With few calls, calling one an outlier is too easy a way out: the limit on outliers is halved at this many.
 */
static const double OUTLIER_LIMIT_HALVES_AT = 40;
static const double CONVERGED_NATS = 0.02, CONVERGED_PER_CALL = 2e-5, TOLERATED_RISE = 0.5;
static const double LEAST_PROBABILITY = 1e-6, CLIP_SIGMAS = 3;
/* In nats, for each mode after the first, on top of BIC's charge for its probability. */
static const double MODE_PENALTY = 5;
/* More than a formula can gain over a constant, unless it cuts the noise twentyfold. */
static const double UNIDENTIFIABLE_PENALTY_PER_CALL = 3;

static PlPosterior *posterior_alloc(size_t n, int modes)
{
    PlPosterior *posterior = g_new0(PlPosterior, 1);
    for (int k = 0; k < modes; k++) {
        posterior->medians[k] = g_new(double, n);
        posterior->residuals[k] = g_new(double, n);
        posterior->shares[k] = g_new(double, n);
        posterior->irls_weights[k] = g_new(double, n);
    }
    posterior->log_densities = g_new(double, n);
    return posterior;
}

void pl_posterior_free(PlPosterior *posterior)
{
    for (int k = 0; k < PL_MAX_COMPONENTS; k++) {
        g_free(posterior->medians[k]);
        g_free(posterior->residuals[k]);
        g_free(posterior->shares[k]);
        g_free(posterior->irls_weights[k]);
    }
    g_free(posterior->log_densities);
    g_free(posterior);
}

static void find_residuals(PlPosterior *posterior, PlSubset *subset, const PlModel *model)
{
    for (int k = 0; k < model->count; k++) {
        pl_subset_predict(subset, &model->modes[k], posterior->medians[k]);
        pl_symlog(posterior->irls_weights[k], posterior->medians[k], subset->dataset->scale.knee,
                  subset->size);
        memcpy(posterior->residuals[k], subset->log_costs, subset->size * sizeof(double));
        pl_add_scaled(posterior->residuals[k], -1, posterior->irls_weights[k], subset->size);
    }
}

static void find_shares(PlPosterior *posterior, const PlSubset *subset, const PlModel *model)
{
    size_t n = subset->size;
    double outlier = fmax(model->outlier_share, LEAST_OUTLIER_SHARE);
    g_autofree double *densities = g_new(double, n);
    pl_fill(densities, outlier / BACKGROUND_WIDTH, n);
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        pl_student(posterior->shares[k], posterior->irls_weights[k], posterior->residuals[k], mode->sigma,
                   mode->probability * (1 - outlier), n);
        pl_add_scaled(densities, 1, posterior->shares[k], n);
    }
    pl_log(posterior->log_densities, densities, n);
    posterior->loss = -pl_dot(posterior->log_densities, subset->weights, n);
    pl_invert(densities, densities, n);
    for (int k = 0; k < model->count; k++)
        pl_multiply(posterior->shares[k], posterior->shares[k], densities, n);
}

PlPosterior *pl_posterior_new(PlSubset *subset, const PlModel *model)
{
    PlPosterior *posterior = posterior_alloc(subset->size, model->count);
    find_residuals(posterior, subset, model);
    find_shares(posterior, subset, model);
    return posterior;
}

int pl_posterior_mode(const PlPosterior *posterior, const PlModel *model, size_t i)
{
    int best = 0;
    for (int k = 1; k < model->count; k++)
        best = posterior->shares[k][i] > posterior->shares[best][i] ? k : best;
    return best;
}

double pl_posterior_inlier(const PlPosterior *posterior, const PlModel *model, size_t i)
{
    double share = 0;
    for (int k = 0; k < model->count; k++)
        share += posterior->shares[k][i];
    return share;
}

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
        pl_multiply(weights, subset->weights, posterior->shares[k], n);
        double irls_mass = pl_dot(weights, posterior->irls_weights[k], n);
        pl_multiply(weights, weights, posterior->irls_weights[k], n);
        pl_multiply(scratch, posterior->residuals[k], posterior->residuals[k], n);
        /* Dividing by the sum of the IRLS weights has the same fixed point as dividing by the count, and
         * nears it sooner. */
        double freedom = fmax(irls_mass - (spread_only ? 0 : 1 + mode->count), irls_mass / 4);
        if (freedom > 0)
            mode->sigma = fmax(sqrt(pl_dot(weights, scratch, n) / freedom), subset->least_sigma);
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
    double limit = GREATEST_OUTLIER_SHARE * subset->mass / (subset->mass + OUTLIER_LIMIT_HALVES_AT);
    model->outlier_share = fmax(fmin(1 - inliers / subset->mass, limit), LEAST_OUTLIER_SHARE);
}

static void start_spread(const PlSubset *subset, PlModel *model, const PlPosterior *posterior)
{
    model->outlier_share = fmax(model->outlier_share, FIRST_OUTLIER_SHARE * subset->mass /
                                                          (subset->mass + OUTLIER_LIMIT_HALVES_AT));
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
    g_autoptr(PlPosterior) posterior = posterior_alloc(subset->size, model->count);
    find_residuals(posterior, subset, model);
    start_spread(subset, model, posterior);
    PlModel best = *model;
    best.loss = INFINITY;
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        if (iteration && !spread_only)
            find_residuals(posterior, subset, model);
        find_shares(posterior, subset, model);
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
    model->score = model->loss + (model->count - 1) * (MODE_PENALTY + log(1 + subset->mass) / 2);
    model->unidentifiable = FALSE;
    for (int k = 0; k < model->count; k++) {
        const PlMode *mode = &model->modes[k];
        model->score += pl_mode_penalty(subset->dataset, mode, mode->probability * subset->mass);
        model->unidentifiable |= !spread_only && !pl_mode_is_identifiable(subset, mode);
    }
    model->score += model->unidentifiable ? UNIDENTIFIABLE_PENALTY_PER_CALL * subset->mass : 0;
}

void pl_fit(PlSubset *subset, PlModel *model)
{
    fit(subset, model, FALSE);
}

void pl_fit_spread(PlSubset *subset, PlModel *model)
{
    fit(subset, model, TRUE);
}

PlModel pl_fit_constant(PlSubset *subset)
{
    PlMode mode = { .coefficients = { pl_weighted_median(subset->costs, subset->weights, subset->size) } };
    PlModel model = pl_model_of(&mode);
    pl_fit(subset, &model);
    return model;
}

typedef struct {
    double median, probability;
} Atom;

static void sorted_atoms(const PlPosterior *posterior, const PlModel *model, size_t i, Atom *atoms)
{
    for (int k = 0; k < model->count; k++) {
        int place = k;
        for (; place > 0 && atoms[place - 1].median > posterior->medians[k][i]; place--)
            atoms[place] = atoms[place - 1];
        atoms[place] = (Atom){ posterior->medians[k][i], model->modes[k].probability };
    }
}

double pl_model_distance(PlSubset *subset, const PlModel *a, const PlModel *b)
{
    g_autoptr(PlPosterior) posterior_a = posterior_alloc(subset->size, a->count);
    g_autoptr(PlPosterior) posterior_b = posterior_alloc(subset->size, b->count);
    for (int k = 0; k < a->count; k++)
        pl_subset_predict(subset, &a->modes[k], posterior_a->medians[k]);
    for (int k = 0; k < b->count; k++)
        pl_subset_predict(subset, &b->modes[k], posterior_b->medians[k]);
    const PlCostScale *scale = &subset->dataset->scale;
    double slack = scale->tick > 0 ? scale->tick : scale->knee, sum = 0;
    if (a->count == 1 && b->count == 1)
        return pl_relative_squares(posterior_a->medians[0], posterior_b->medians[0], subset->weights, slack,
                                   subset->size) /
               subset->mass;

    for (size_t i = 0; i < subset->size; i++) {
        Atom from[PL_MAX_COMPONENTS], to[PL_MAX_COMPONENTS];
        sorted_atoms(posterior_a, a, i, from);
        sorted_atoms(posterior_b, b, i, to);
        double distance = 0;
        for (int j = 0, k = 0; j < a->count && k < b->count;) {
            double moved = MIN(from[j].probability, to[k].probability);
            distance += moved * 2 * fabs(from[j].median - to[k].median) /
                        (fabs(from[j].median) + fabs(to[k].median) + slack);
            j += (from[j].probability -= moved) <= 0;
            k += (to[k].probability -= moved) <= 0;
        }
        sum += subset->weights[i] * distance * distance;
    }
    return sum / subset->mass;
}
