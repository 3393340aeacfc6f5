#include "analysis/infer/search/free_shapes.h"

#include <math.h>
#include <stdlib.h>

/* In hundredths. A power nearer than LEAST_FRACTION to a whole one is better stated with a logarithm. */
enum { FIRST_STRIDE = 16, LEAST_FRACTION = 25, MOST_TURNS = 30 };
static const double WHOLE_BASE_NATS = 4, LEAST_MISFIT_NATS = 1;

static PlModel fit_with_parameter(PlSubset *subset, PlMode mode, int index, int hundredths)
{
    PlPower *factor = &mode.terms[mode.count - 1].powers[index];
    factor->hundredths = hundredths;
    if (hundredths <= (factor->shape == PL_SHAPE_EXPONENTIAL ? 100 : 0) ||
        !pl_subset_allows(subset, *factor) || !pl_guess_coefficients(subset, NULL, 1, &mode))
        return (PlModel){ .loss = INFINITY };
    PlModel model = pl_model_of(&mode);
    pl_fit(subset, &model);
    return model;
}

/* Gives a factor of the steepest term a @shape whose parameter is found by pattern search, in place of any
 * other terms in its feature. */
static void try_free_shape(PlSubset *subset, PlModel *model, PlMode mode, int index, int shape)
{
    int feature = mode.terms[mode.count - 1].powers[index].feature,
        at = shape == PL_SHAPE_EXPONENTIAL ? 200 : (int)(100 * pl_mode_power(&mode, feature));
    PlProduct rest = pl_product_without(&mode.terms[mode.count - 1], index);
    for (int t = mode.count - 1; t--;) {
        PlProduct other = mode.terms[t];
        for (int j = other.count; j--;)
            other = other.powers[j].feature == feature ? pl_product_without(&other, j) : other;
        if (pl_product_equal(&other, &rest))
            pl_mode_remove_term(&mode, t);
    }
    mode.terms[mode.count - 1].powers[index] = (PlPower){ .feature = feature, .shape = shape };
    mode.through_zero = FALSE;
    PlModel first = fit_with_parameter(subset, mode, index, at = MAX(at, FIRST_STRIDE)), best = first;
    for (int stride = FIRST_STRIDE, turns = 0; stride && first.count && turns < MOST_TURNS; turns++) {
        PlModel next = fit_with_parameter(subset, mode, index, at + stride);
        at += next.loss < best.loss ? stride : 0;
        stride = next.loss < best.loss ? stride : stride > 0 ? -stride : -stride / 2;
        best = next.loss < best.loss ? next : best;
    }
    /* A base of 2 is likelier than any near it. */
    best = shape == PL_SHAPE_EXPONENTIAL && first.loss < best.loss + WHOLE_BASE_NATS ? first : best;
    gboolean is_nearly_whole = shape == PL_SHAPE_FREE_POWER && abs((at + 50) % 100 - 50) < LEAST_FRACTION;
    if (!best.count || is_nearly_whole || best.loss >= model->loss)
        return;
    best = pl_fit_formula(subset, &best.modes[0]);
    *model = best.score < model->score ? best : *model;
}

PlModel pl_try_free_shapes(PlSubset *subset, PlModel model, const PlFeatureSet *features)
{
    /* No power need come near enough to an exponential to beat a constant. */
    if (!model.modes[0].count && features->count && model.modes[0].sigma > 1)
        try_free_shape(subset, &model,
                       (PlMode){ .count = 1, .terms = { { 1, { { .feature = features->features[0] } } } } },
                       0, PL_SHAPE_EXPONENTIAL);
    for (int shape = PL_SHAPE_FREE_POWER; shape <= PL_SHAPE_EXPONENTIAL && model.modes[0].count; shape++) {
        pl_mode_sort_terms(&model.modes[0]);
        for (int index = model.modes[0].terms[model.modes[0].count - 1].count; index--;) {
            /* Only misfit can be gained, and that is what the score has over independent calls. */
            if (model.loss + model.penalty - model.score > LEAST_MISFIT_NATS)
                try_free_shape(subset, &model, model.modes[0], index, shape);
        }
    }
    return model;
}
