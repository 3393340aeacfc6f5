#include "analysis/infer/estimate/components.h"

#include "analysis/infer/estimate/coefficients.h"
#include "analysis/stats/blocks.h"
#include "analysis/stats/kernels.h"
#include "analysis/stats/quantile.h"
#include "analysis/stats/weights.h"
#include "data/law/text.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { FOLDS = 4, LEAST_CALLS_PER_UNKNOWN = 3, SPREAD_DIGITS = 2 };
/* The share of a normal distribution within one standard deviation. */
static const double WITHIN_WIDTH = 0.6827;
/* A quantile with fewer calls than this beyond it is at least as far out as Student's. */
static const double LEAST_TAIL_CALLS = 2;
/* One or two times show no spread, but have one. */
static const double LEAST_SPREAD_CALLS = 2.5, PRESUMED_WIDTH = 0.2;
static const double LEAST_PROBABILITY = 0.01, LEAST_ABSOLUTE_SHARE = 0.02, EXACT_TOLERANCE = 1e-9;

typedef struct {
    PlSubset *subset;
    const double *calls;
    PlModel *model;
    PlPosterior *posterior;
    double *heldout[PL_MAX_COMPONENTS]; /* Each call's medians, from fits that left out its block. */
} Estimate;

static void predict_heldout(Estimate *estimate)
{
    PlSubset *subset = estimate->subset;
    const PlModel *model = estimate->model;
    size_t n = subset->size, unknowns = 0;
    for (int k = 0; k < model->count; k++) {
        estimate->heldout[k] = g_memdup2(estimate->posterior->medians[k], n * sizeof(double));
        unknowns += 1 + model->modes[k].count;
    }
    g_autofree double *weights = g_new(double, n);
    g_autofree double *medians = g_new(double, n);
    for (size_t fold = 0; fold < FOLDS && n >= LEAST_CALLS_PER_UNKNOWN * unknowns; fold++) {
        PlSubset rest = *subset;
        rest.weights = weights;
        rest.mass = 0;
        for (size_t i = 0; i < n; i++) {
            weights[i] = i * MIN(n, PL_BLOCKS) / n % FOLDS == fold ? 0 : subset->weights[i];
            rest.mass += weights[i];
        }
        PlModel refitted = *model;
        pl_fit(&rest, &refitted);
        for (int k = 0; k < model->count && isfinite(refitted.loss); k++) {
            pl_subset_predict(subset, &refitted.modes[k], medians);
            for (size_t i = 0; i < n; i++)
                estimate->heldout[k][i] = weights[i] == 0 ? medians[i] : estimate->heldout[k][i];
        }
    }
}

/* The calls that each row stands for in mode @k. Outliers are shared out too, so that tails are kept. */
static double *mode_weights(const Estimate *estimate, int k)
{
    double *weights = g_new(double, estimate->subset->size);
    for (size_t i = 0; i < estimate->subset->size; i++) {
        double inliers = pl_posterior_inlier(estimate->posterior, estimate->model, i);
        double share = inliers > 0 ? estimate->posterior->shares[k][i] / inliers : k == 0;
        weights[i] = estimate->calls[i] * share;
    }
    return weights;
}

static gboolean needs_absolute_spread(const PlSubset *subset, const double *medians, const double *weights)
{
    const PlCostScale *scale = &subset->dataset->scale;
    double all = 0, near_zero = 0, ticking = 0;
    for (size_t i = 0; i < subset->size; i++) {
        all += weights[i];
        near_zero += medians[i] <= 0 || subset->costs[i] < 0 ? weights[i] : 0;
        ticking += scale->tick > 0 && medians[i] < scale->knee ? weights[i] : 0;
    }
    return (scale->has_negatives && near_zero > LEAST_ABSOLUTE_SHARE * all) || near_zero + ticking > all / 2;
}

/* Differences, or logs of ratios. */
static double *deviations_from(const PlSubset *subset, const double *medians, gboolean absolute)
{
    const double least_ratio = 1e-6;
    double *deviations = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        double difference = subset->costs[i] - medians[i];
        if (fabs(difference) <= EXACT_TOLERANCE * fabs(medians[i]))
            deviations[i] = 0;
        else if (absolute)
            deviations[i] = difference;
        else
            deviations[i] = medians[i] > 0 ? log(fmax(subset->costs[i] / medians[i], least_ratio)) : 0;
    }
    return deviations;
}

static PlSpread find_spread(const double *deviations, const double *weights, size_t n, gboolean absolute,
                            gboolean noisy)
{
    double count =
        pl_effective_size((PlWeightSums){ pl_weight_sums(weights, n).sum, pl_dot(weights, weights, n) });
    g_autofree guint32 *order = pl_sort_order(deviations, n);
    double width = pl_absolute_deviation(deviations, weights, n, 0, WITHIN_WIDTH);
    if (noisy && !absolute && count < LEAST_SPREAD_CALLS)
        width = fmax(width, PRESUMED_WIDTH);
    PlSpread spread = { absolute,
                        pl_round_digits(width, !absolute && width < 0.1 ? 1 : SPREAD_DIGITS),
                        { 0 } };
    for (int j = 0; j < PL_SPREAD_LEVELS; j++) {
        double p = pl_spread_levels[j], sign = p < 0.5 ? -1 : 1;
        double size = fmax(0, sign * pl_weighted_quantile(deviations, weights, order, n, p));
        if (count * fmin(p, 1 - p) < LEAST_TAIL_CALLS)
            size = fmax(size, sign * width * gsl_cdf_tdist_Pinv(p, fmax(count - 1, 2)));
        spread.quantiles[j] =
            size > 0 ? pl_round_digits(absolute ? sign * size : expm1(sign * size), SPREAD_DIGITS) : 0;
    }
    return spread;
}

/* A skewed tail pulls the fit off the median, which is what a formula states. Returns the factor that
 * puts it back. Readings of a few ticks have no telling median, but their mean is unbiased. */
static double recentring(const Estimate *estimate, int k, const double *weights, gboolean absolute)
{
    const PlSubset *subset = estimate->subset;
    const double *medians = estimate->posterior->medians[k];
    double sigma = estimate->model->modes[k].sigma, knee = subset->dataset->scale.knee;
    if (subset->dataset->scale.tick > 0 && sigma < 2 * subset->least_sigma) {
        double cross = 0, squares = 0;
        for (size_t i = 0; i < subset->size; i++) {
            double weight =
                estimate->calls[i] * estimate->posterior->shares[k][i] / pow(fabs(medians[i]) + knee, 2);
            cross += weight * medians[i] * subset->costs[i];
            squares += weight * medians[i] * medians[i];
        }
        return cross > 0 ? cross / squares : 1;
    }
    if (absolute)
        return 1;
    g_autofree double *ratios = deviations_from(subset, medians, FALSE);
    return exp(fmax(-sigma, fmin(pl_weighted_median(ratios, weights, subset->size), sigma)));
}

/* Returns the median size of the mode's relative errors on held-out calls. */
static double add_component(Estimate *estimate, int k, PlCase *branch)
{
    PlSubset *subset = estimate->subset;
    size_t n = subset->size;
    PlMode mode = estimate->model->modes[k];
    g_autofree double *weights = mode_weights(estimate, k);
    double *medians = estimate->heldout[k];
    gboolean absolute = needs_absolute_spread(subset, estimate->posterior->medians[k], weights);
    PlInterval intervals[1 + PL_MAX_TERMS];
    pl_find_intervals(subset, estimate->posterior, k, &mode, intervals);

    if (pl_snap_if_exact(subset, weights, &mode, intervals)) {
        pl_subset_predict(subset, &mode, medians);
    } else {
        double factor = recentring(estimate, k, weights, absolute);
        pl_mode_scale(&mode, factor);
        for (int i = 0; i <= mode.count; i++)
            intervals[i] = (PlInterval){ intervals[i].low * factor, intervals[i].high * factor };
        pl_round_coefficients(subset, &mode, intervals);
        g_autofree double *stated = g_new(double, n);
        pl_subset_predict(subset, &mode, stated);
        pl_add_scaled(medians, -1, estimate->posterior->medians[k], n);
        pl_add_scaled(medians, 1, stated, n);
    }

    PlComponent *component = pl_case_add_component(branch, mode.probability);
    pl_mode_to_formula(subset->dataset, &mode, &component->formula);
    component->formula.intercept_interval = intervals[0];
    for (int i = 0; i < mode.count; i++)
        g_array_index(component->formula.terms, PlTerm, i).interval = intervals[1 + i];
    g_autofree double *deviations = deviations_from(subset, medians, absolute);
    component->spread = find_spread(deviations, weights, n, absolute, subset->dataset->scale.noisy);
    for (size_t i = 0; i < n; i++) {
        double size = fmax(fabs(medians[i]), absolute ? fabs(subset->costs[i]) : 0);
        deviations[i] = deviations[i] != 0 && size > 0 ? fabs(subset->costs[i] - medians[i]) / size : 0;
    }
    return pl_weighted_median(deviations, weights, n);
}

/* Sets the probabilities from the calls' true weights, drops modes that next to no call takes, and sorts. */
static void order_modes(Estimate *estimate)
{
    PlSubset *subset = estimate->subset;
    PlModel *model = estimate->model;
    g_autoptr(PlPosterior) posterior = pl_posterior_new(subset, model);
    double sum = 0, residuals[PL_MAX_COMPONENTS];
    for (int k = 0; k < model->count; k++)
        sum += model->modes[k].probability =
            pl_dot(posterior->shares[k], estimate->calls, subset->size) + G_MINDOUBLE;
    for (int k = 0; k < model->count; k++) {
        PlMode mode = model->modes[k];
        mode.probability /= sum;
        pl_mode_sort_terms(&mode);
        double residual = pl_dot(posterior->residuals[k], subset->weights, subset->size);
        int place = k;
        for (; place > 0 && residuals[place - 1] < residual; place--) {
            model->modes[place] = model->modes[place - 1];
            residuals[place] = residuals[place - 1];
        }
        model->modes[place] = mode;
        residuals[place] = residual;
    }
    for (int k = model->count; k--;) {
        if (model->modes[k].probability < LEAST_PROBABILITY)
            pl_model_remove_mode(model, k);
    }
}

/* Whole percents, which the likeliest component brings to a sum of 100. */
static void round_probabilities(PlCase *branch)
{
    PlComponent *likeliest = branch->components->pdata[0];
    double sum = 0;
    for (guint k = 0; k < branch->components->len; k++) {
        PlComponent *component = branch->components->pdata[k];
        component->probability = round(100 * component->probability) / 100;
        sum += component->probability;
        likeliest = component->probability > likeliest->probability ? component : likeliest;
    }
    likeliest->probability = round(100 * (likeliest->probability + 1 - sum)) / 100;
}

static void add_variation(const Estimate *estimate, PlCaseFigures *figures)
{
    const PlSubset *subset = estimate->subset;
    double mass = 0;
    for (size_t i = 0; i < subset->size; i++) {
        double weight = estimate->calls[i] * pl_posterior_inlier(estimate->posterior, estimate->model, i),
               residual = 0;
        for (int k = 0; k < estimate->model->count; k++)
            residual += estimate->model->modes[k].probability * estimate->posterior->residuals[k][i];
        mass += weight;
        figures->mean_log_cost += weight * subset->log_costs[i];
        figures->mean_square_log_cost += weight * subset->log_costs[i] * subset->log_costs[i];
        figures->unexplained += weight * residual * residual;
    }
    figures->mean_log_cost /= mass;
    figures->mean_square_log_cost /= mass;
    figures->unexplained /= mass;
}

PlCaseFigures pl_estimate_case(PlSubset *subset, const double *calls, PlModel *model, PlCase *branch)
{
    Estimate estimate = { .subset = subset, .calls = calls, .model = model };
    pl_fit(subset, model);
    order_modes(&estimate);
    g_autoptr(PlPosterior) posterior = estimate.posterior = pl_posterior_new(subset, model);
    predict_heldout(&estimate);

    PlCaseFigures figures = { .drift = pl_posterior_drift(posterior, subset, model) };
    for (int k = 0; k < model->count; k++) {
        figures.heldout_error += model->modes[k].probability * add_component(&estimate, k, branch);
        g_free(estimate.heldout[k]);
    }
    round_probabilities(branch);
    add_variation(&estimate, &figures);
    return figures;
}
