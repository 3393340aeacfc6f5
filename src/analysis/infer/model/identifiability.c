#include "analysis/infer/model/identifiability.h"

#include "analysis/stats/kernels.h"

#include <math.h>

/* Caches that run out multiply the time for each item, often by the first of these and seldom by more than
 * the second, within a few octaves of size. */
static const double CACHE_FACTOR = 4, GREATEST_CACHE_FACTOR = 10, CACHE_SIGMAS = 15;
/* Parts cancel if their sizes add up to this many times the result. */
static const double GREATEST_CANCELLATION = 6;
/* For a curve in a footprint. The floor is in bytes. */
enum { LEAST_CURVE_CALLS = 8, USUAL_FLOOR = 64, CLEAR_OF_FLOOR = 8 };
static const double GREATEST_CURVE_SIGMA = 0.2;

/* The sizes of the parts of @mode over that of their sum; infinite if the sum is ever negative. */
static double cancellation(PlSubset *subset, PlMode mode)
{
    g_autofree double *medians = g_new0(double, subset->size);
    pl_subset_predict(subset, &mode, medians);
    for (size_t i = 0; i < subset->size; i++) {
        if (medians[i] < -subset->dataset->scale.knee)
            return INFINITY;
    }
    double sum = pl_dot(medians, subset->weights, subset->size);
    for (int i = 0; i <= mode.count; i++)
        mode.coefficients[i] = fabs(mode.coefficients[i]);
    pl_subset_predict(subset, &mode, medians);
    return pl_dot(medians, subset->weights, subset->size) / sum;
}

/* A curve has at most two terms, and must leave a level over to test it: each chooses a shape and a
 * coefficient. */
static gboolean has_levels_to_spare(PlSubset *subset, const PlMode *mode, int feature)
{
    int terms = 0;
    for (int t = 0; t < mode->count; t++)
        terms += mode->terms[t].count == 1 && mode->terms[t].powers[0].feature == feature;
    return terms < 2 || (terms == 2 && pl_subset_values(subset, feature)->levels > 2 * terms);
}

/* With a part subtracted, such a curve passes through any few levels. */
static gboolean bends_one_feature(const PlMode *mode)
{
    int features[PL_MAX_USED];
    PlModel model = pl_model_of(mode);
    return mode->count > pl_model_features(&model, features);
}

/* How many times the cost for each @feature^@power rises, from its least to the largest input. Other features
 * are held at the values that they have there. */
static double rise_over(PlSubset *subset, const PlMode *mode, int feature, double power)
{
    const PlSubsetColumn *values = pl_subset_values(subset, feature);
    double top = pl_subset_median_at(subset, mode, feature, values->high) / pow(values->high, power),
           least = top;
    for (double x = values->high; x > values->least_positive;) {
        x = fmax(x / 2, values->least_positive);
        least = fmin(least, pl_subset_median_at(subset, mode, feature, x) / pow(x, power));
    }
    return top / least;
}

/* @mode with only those terms that have @feature, to a power below @limit. */
static PlMode terms_in(PlMode mode, int feature, double limit)
{
    for (int t = mode.count; t--;) {
        int features[PL_MAX_USED];
        PlMode term = { .count = 1, .terms = { mode.terms[t] } };
        gboolean has_feature = FALSE;
        for (int i = pl_mode_features(&term, features); i--;)
            has_feature |= features[i] == feature;
        if (!has_feature || pl_product_power(&mode.terms[t], feature) >= limit)
            pl_mode_remove_term(&mode, t);
    }
    return mode;
}

/* Whether the steepest power of @feature does more than caches could. The looser the fit, the less its shape
 * tells the two apart, and the more it must do. */
static gboolean outgrows_caches(PlSubset *subset, const PlMode *mode, int feature)
{
    const PlSubsetColumn *values = pl_subset_values(subset, feature);
    double power = pl_mode_power(mode, feature), range = values->high / values->least_positive;
    double needed = fmin(exp(CACHE_SIGMAS * mode->sigma), GREATEST_CACHE_FACTOR);
    PlMode own = terms_in(*mode, feature, INFINITY), rest = terms_in(*mode, feature, power);
    if (power != round(power))
        return rise_over(subset, &own, feature, floor(power)) >= needed &&
               pow(range, ceil(power) - power) >= needed;
    return power <= 1 || values->low < 0 ||
           (rise_over(subset, &own, feature, 1) >= needed / 2 &&
            rise_over(subset, &own, feature, power - 1) >= sqrt(fmin(CACHE_FACTOR, range)) &&
            pl_subset_median_at(subset, &own, feature, values->high) >
                fmax(needed, CACHE_FACTOR) * pl_subset_median_at(subset, &rest, feature, values->high));
}

gboolean pl_may_be_steeper(PlSubset *subset, const PlModel *part, const PlModel *whole, int feature)
{
    double power = 0;
    for (int k = 0; k < whole->count; k++)
        power = fmax(power, pl_mode_power(&whole->modes[k], feature));
    for (int k = 0; k < part->count && power >= 1 && subset->dataset->scale.noisy; k++) {
        if (pl_mode_power(&part->modes[k], feature) > power &&
            rise_over(subset, &part->modes[k], feature, power) < GREATEST_CACHE_FACTOR)
            return FALSE;
    }
    return TRUE;
}

static gboolean is_footprint(const PlSubset *subset, int feature)
{
    return subset->dataset->features[feature].column->descriptor.origin & PL_ORIGIN_FOOTPRINT;
}

static size_t count_clear_of_floor(PlSubset *subset, int footprint)
{
    const PlSubsetColumn *values = pl_subset_values(subset, footprint);
    size_t count = 0;
    for (size_t i = 0; i < subset->size; i++)
        count += subset->dataset->features[footprint].column->values[subset->rows[i]] >=
                 CLEAR_OF_FLOOR * fmax(values->low, USUAL_FLOOR);
    return count;
}

/* A footprint is the input's size above a floor that is not known, and near that floor a straight line looks
 * like any curve. So a curve must hold closely, and well above the floor. */
static gboolean bends_near_a_floor(PlSubset *subset, const PlMode *mode)
{
    for (int t = 0; t < mode->count; t++) {
        for (int j = 0; j < mode->terms[t].count; j++) {
            const PlPower *factor = &mode->terms[t].powers[j];
            if (!is_footprint(subset, factor->feature) || factor->shape == PL_SHAPE_LINEAR)
                continue;
            if (count_clear_of_floor(subset, factor->feature) < LEAST_CURVE_CALLS ||
                mode->sigma > GREATEST_CURVE_SIGMA ||
                pl_subset_values(subset, factor->feature)->levels < PL_MANY_LEVELS)
                return TRUE;
        }
    }
    return FALSE;
}

gboolean pl_mode_is_identifiable(PlSubset *subset, const PlMode *mode)
{
    if (bends_near_a_floor(subset, mode))
        return FALSE;
    const PlCostScale *scale = &subset->dataset->scale;
    if (!scale->noisy && mode->sigma <= subset->least_sigma)
        return TRUE;
    gboolean few_levels = FALSE, subtracts = mode->coefficients[0] < 0;
    for (int t = 0; t < mode->count; t++) {
        subtracts |= mode->coefficients[1 + t] < 0;
        for (int j = 0; j < mode->terms[t].count; j++) {
            int feature = mode->terms[t].powers[j].feature;
            if (!has_levels_to_spare(subset, mode, feature) ||
                (scale->noisy && !outgrows_caches(subset, mode, feature)))
                return FALSE;
            few_levels |= pl_subset_values(subset, feature)->levels < PL_MANY_LEVELS;
        }
    }
    if (!mode->count || !subtracts || scale->has_negatives)
        return TRUE;
    /* The constant of a line in a footprint takes off the floor, however high that is. */
    gboolean has_floor = mode->count == 1 && is_footprint(subset, mode->terms->powers->feature);
    return !few_levels && !bends_one_feature(mode) &&
           cancellation(subset, *mode) < (has_floor ? INFINITY : GREATEST_CANCELLATION);
}
