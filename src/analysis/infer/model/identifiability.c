#include "analysis/infer/model/identifiability.h"

#include <math.h>

/* Parts cancel if their sizes add up to this many times the result. */
static const double GREATEST_CANCELLATION = 6;
/* A line may start far from zero if the noise, magnified by the cancellation, stays under this. */
static const double GREATEST_MAGNIFIED_NOISE = 1.5;

static double cancellation(PlSubset *subset, const PlMode *mode, const double *medians)
{
    g_autofree double *scratch = g_new(double, subset->size);
    double intercept = mode->coefficients[0], parts = 0, result = 0;
    for (int t = 0; t < mode->count; t++) {
        const PlSubsetColumn *first = pl_subset_values(subset, mode->terms[t].powers[0].feature);
        const double *term = pl_subset_term(subset, &mode->terms[t], scratch);
        /* A flag is a step, whichever two numbers stand for it. */
        double origin = mode->terms[t].count == 1 && first->two_valued ? first->low : 0;
        intercept += mode->coefficients[1 + t] * origin;
        for (size_t i = 0; i < subset->size; i++)
            parts += subset->weights[i] * fabs(mode->coefficients[1 + t] * (term[i] - origin));
    }
    for (size_t i = 0; i < subset->size; i++)
        result += subset->weights[i] * fabs(medians[i]);
    return (parts + subset->mass * fabs(intercept)) / result;
}

static gboolean goes_negative(const PlSubset *subset, const double *medians)
{
    for (size_t i = 0; i < subset->size; i++) {
        if (medians[i] < -subset->dataset->scale.knee)
            return TRUE;
    }
    return FALSE;
}

/* A curve of several terms must leave a level over to test it, and over a narrow range one for each term. */
static gboolean has_levels_to_spare(PlSubset *subset, const PlMode *mode, int feature)
{
    const PlSubsetColumn *values = pl_subset_values(subset, feature);
    int terms = 0;
    for (int t = 0; t < mode->count; t++)
        terms += mode->terms[t].count == 1 && mode->terms[t].powers[0].feature == feature;
    return terms < 2 || values->levels >= MIN(PL_MANY_LEVELS, 1 + terms + (values->narrow ? terms : 1));
}

/* With a part subtracted, such a curve passes through any few levels. */
static gboolean bends_one_feature(const PlMode *mode)
{
    int features[PL_MAX_USED];
    PlModel model = pl_model_of(mode);
    return mode->count > pl_model_features(&model, features);
}

gboolean pl_mode_is_identifiable(PlSubset *subset, const PlMode *mode)
{
    const PlCostScale *scale = &subset->dataset->scale;
    if (!scale->noisy && mode->sigma <= subset->least_sigma)
        return TRUE;
    gboolean few_levels = FALSE, subtracts = mode->coefficients[0] < 0;
    for (int t = 0; t < mode->count; t++) {
        subtracts |= mode->coefficients[1 + t] < 0;
        for (int j = 0; j < mode->terms[t].count; j++) {
            int feature = mode->terms[t].powers[j].feature;
            if (!has_levels_to_spare(subset, mode, feature))
                return FALSE;
            few_levels |= pl_subset_values(subset, feature)->levels < PL_MANY_LEVELS;
        }
    }
    if (!mode->count || !subtracts || scale->has_negatives)
        return TRUE;
    g_autofree double *medians = g_new0(double, subset->size);
    pl_subset_predict(subset, mode, medians);
    if (few_levels && (goes_negative(subset, medians) || (scale->noisy && bends_one_feature(mode))))
        return FALSE;
    double ratio = cancellation(subset, mode, medians);
    return ratio <= GREATEST_CANCELLATION ||
           (!few_levels && mode->count == 1 && ratio * mode->sigma <= GREATEST_MAGNIFIED_NOISE);
}
