#include "analysis/infer/estimate/coefficients.h"

#include "analysis/stats/blocks.h"
#include "analysis/stats/kernels.h"
#include "data/law/text.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { LEAST_DIGITS = 2, MOST_DIGITS = 12, EXACT_REFITS = 3 };
static const double CONFIDENCE = 0.975;
/* The curvature of Student's log-likelihood, as a share of the sum of the IRLS weights. */
static const double CURVATURE = (PL_STUDENT_DF + 1) / (PL_STUDENT_DF + 3);
static const double LEAST_EXACT_SHARE = 0.6, EXACT_TOLERANCE = 1e-9, NEARLY_EXACT = 0.003;
/* Rounding may move predictions by this share of the noise. */
static const double ROUNDING_IN_SIGMAS = 0.12;

void pl_find_intervals(PlSubset *subset, const PlPosterior *posterior, int k, const PlMode *mode,
                       PlInterval *intervals)
{
    size_t n = subset->size, blocks = MIN(n, PL_BLOCKS);
    g_autofree double *weights = g_new(double, n);
    g_autofree double *slopes = g_new(double, n);
    g_autofree double *influence = g_new(double, n);
    pl_multiply(weights, subset->weights, posterior->shares[k], n);
    pl_multiply(weights, weights, posterior->irls_weights[k], n);
    pl_symlog_slope(slopes, posterior->medians[k], subset->dataset->scale.knee, n);
    PlEquations equations = pl_fit_equations(subset, mode, weights, slopes, posterior->residuals[k]);
    double freedom = (double)n - 1 - mode->count;

    for (int j = 0; j <= mode->count; j++) {
        intervals[j] = (PlInterval){ NAN, NAN };
        double inverse_row[PL_MAX_UNKNOWNS];
        for (int i = 0; i <= mode->count; i++)
            equations.right[i] = (i == j) / CURVATURE;
        if (freedom < 1 || j < mode->through_zero || !pl_solve(&equations, mode->through_zero, inverse_row))
            continue;
        /* influence[i] is how far call i's residual moves this coefficient. */
        PlMode direction = *mode;
        for (int i = 0; i <= mode->count; i++)
            direction.coefficients[i] = inverse_row[i];
        pl_subset_predict(subset, &direction, influence);
        for (size_t i = 0; i < n; i++)
            influence[i] *= slopes[i] * weights[i] * posterior->residuals[k][i];
        double error = sqrt(pl_clustered_variance(influence, n, blocks) * (double)n / freedom);
        double margin = error * gsl_cdf_tdist_Pinv(CONFIDENCE, fmin((double)blocks - 1, freedom));
        intervals[j] = (PlInterval){ mode->coefficients[j] - margin, mode->coefficients[j] + margin };
    }
}

static double distance(PlSubset *subset, const PlMode *a, const PlMode *b)
{
    PlModel first = pl_model_of(a), second = pl_model_of(b);
    return sqrt(pl_model_distance(subset, &first, &second));
}

/* Sets @hits to the weights of the calls that @mode gives to within @tolerance, and returns their share. */
static double share_within(PlSubset *subset, const double *weights, const PlMode *mode, double tolerance,
                           double *hits)
{
    double all = 0, within = 0;
    pl_subset_predict(subset, mode, hits);
    for (size_t i = 0; i < subset->size; i++) {
        double allowed = tolerance * (fabs(subset->costs[i]) + subset->dataset->scale.knee);
        hits[i] = fabs(hits[i] - subset->costs[i]) <= allowed ? weights[i] : 0;
        all += weights[i];
        within += hits[i];
    }
    return within / all;
}

gboolean pl_snap_if_exact(PlSubset *subset, const double *weights, PlMode *mode, PlInterval *intervals)
{
    size_t n = subset->size;
    g_autofree double *hits = g_new(double, n);
    g_autofree double *slopes = g_new(double, n);
    g_autofree double *errors = g_new(double, n);
    pl_symlog_slope(slopes, subset->costs, subset->dataset->scale.knee, n);
    if (n < (size_t)mode->count + 2)
        return FALSE;
    /* Least squares on the calls that are nearly exact sheds the influence of all the others. */
    PlMode exact = *mode;
    double tolerance = subset->dataset->scale.noisy ? NEARLY_EXACT : 10 * NEARLY_EXACT, step[PL_MAX_UNKNOWNS];
    for (int round = 0; round < EXACT_REFITS; round++, tolerance /= 10) {
        if (share_within(subset, weights, &exact, tolerance, hits) < LEAST_EXACT_SHARE)
            return FALSE;
        pl_subset_predict(subset, &exact, errors);
        for (size_t i = 0; i < n; i++)
            errors[i] = (subset->costs[i] - errors[i]) * slopes[i];
        PlEquations equations = pl_fit_equations(subset, &exact, hits, slopes, errors);
        if (!pl_solve(&equations, 0, step))
            return FALSE;
        for (int i = 0; i <= exact.count; i++)
            exact.coefficients[i] += step[i];
    }
    if (fabs(exact.coefficients[0]) < 1e-4 * subset->dataset->scale.knee)
        exact.coefficients[0] = 0;
    for (int digits = 1; digits <= MOST_DIGITS; digits++) {
        PlMode rounded = exact;
        for (int i = 0; i <= exact.count; i++)
            rounded.coefficients[i] = pl_round_digits(exact.coefficients[i], digits);
        if (share_within(subset, weights, &rounded, EXACT_TOLERANCE, hits) < LEAST_EXACT_SHARE)
            continue;
        *mode = rounded;
        for (int i = 0; i <= mode->count; i++)
            intervals[i] = (PlInterval){ mode->coefficients[i], mode->coefficients[i] };
        return TRUE;
    }
    return FALSE;
}

/* The digits of @value down to the first that its margin of error reaches. */
static int known_digits(double value, PlInterval interval)
{
    double margin = (interval.high - interval.low) / 2;
    if (!(margin > 0) || value == 0)
        return LEAST_DIGITS + 1;
    int digits = (int)(floor(log10(fabs(value))) - floor(log10(margin))) + 1;
    return CLAMP(digits, LEAST_DIGITS, MOST_DIGITS);
}

void pl_round_coefficients(PlSubset *subset, PlMode *mode, PlInterval *intervals)
{
    /* Times are not repeatable to more digits, however many calls agree on them. */
    const int most_digits = subset->dataset->scale.noisy ? 3 : 5;
    PlMode rounded = *mode;
    int digits[1 + PL_MAX_TERMS] = { 0 };
    for (int extra = 0; extra < MOST_DIGITS; extra++) {
        for (int i = 0; i <= mode->count; i++) {
            digits[i] = MIN(known_digits(mode->coefficients[i], intervals[i]), most_digits) + extra;
            rounded.coefficients[i] = pl_round_digits(mode->coefficients[i], digits[i]);
        }
        if (distance(subset, &rounded, mode) <=
            fmax(ROUNDING_IN_SIGMAS * mode->sigma, subset->least_sigma / 2))
            break;
    }
    for (int i = 0; i <= mode->count; i++) {
        double value = rounded.coefficients[i];
        if (!isnan(intervals[i].low))
            intervals[i] = (PlInterval){ fmin(value, pl_round_digits(intervals[i].low, digits[i] + 1)),
                                         fmax(value, pl_round_digits(intervals[i].high, digits[i] + 1)) };
    }
    *mode = rounded;
}
