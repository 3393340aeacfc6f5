#include "analysis/infer/model/model.h"

#include <math.h>
#include <string.h>

const PlFactorShape pl_shapes[PL_SHAPES] = {
    { 1, 0, 0 },    { 2, 0, 0.7 },   { 1, 1, 1.5 }, { 0, 1, 1 },   { 0.5, 0, 1.5 }, { 3, 0, 1.5 },
    { -1, 0, 2.5 }, { 1.5, 0, 2.5 }, { 2, 1, 2.5 }, { 0, 2, 2.5 }, { 1, 2, 3 },     { 0.5, 1, 4 },
    { 1.5, 1, 5 },  { 3, 1, 5 },     { 0.5, 2, 6 }, { 2, 2, 6 },   { 1.5, 2, 7 },   { 3, 2, 7 },
};

static const double GREATEST_DEGREE = 5;

/* Penalties in nats. Real costs never follow a formula exactly, so with enough calls any addition would be
 * significant: penalties that express prior grow in step with the calls, doubling at PENALTY_DOUBLES_AT. */
static const double PENALTY_DOUBLES_AT = 2000;
static const double FEATURE_PENALTY = 3, COMPLEXITY_PENALTY = 0.7, TERM_PENALTY = 1, FURTHER_TERM_PENALTY = 2,
                    FACTOR_PENALTY = 1.5;
/* Of two features that fit exactly alike, the earlier, simpler one wins. */
static const double TIE_BREAK_PENALTY = 0.2;
static const double NEGATIVE_PENALTY = 2, CANCELLING_PENALTY = 8, FURTHER_FEATURE_PENALTY_PER_CALL = 0.005;
/* By these, a counter must explain half of the variance that is left without it, and garbage nine tenths. */
static const double COUNTER_PENALTY_PER_CALL = 0.35, GARBAGE_PENALTY_PER_CALL = 1.15;

/* The least relative change in predictions (root mean square) for which each part is worth stating. */
static const double FEATURE_EFFECT = 0.03, TERM_EFFECT = 0.02, RARITY_EFFECT = 0.01;
static const double NEGATIVE_EFFECT = 0.025, CANCELLING_EFFECT = 0.08;
static const double COMPLEXITY_SURCHARGE = 0.2;
/* A feature that moves with time must change more than the machine's speed plausibly did. */
static const double LEAST_DRIFT_EFFECT = 0.1, GREATEST_DRIFT_EFFECT = 0.22, DRIFTS_PER_EFFECT = 2;
static const double DRIFT_SURCHARGE = 5, DRIFT_COMPLEXITY_SURCHARGE = 0.04;
/* Fine points of shape mean less amid noise, and less still in a formula that misses in any case. */
static const double BLURRING_NOISE = 0.2, GREATEST_NOISE = 0.3, BLURRING_MISFIT = 0.012,
                    GREATEST_MISFIT = 0.04;
/* Counts carry no machine noise, so effects this many times smaller are real. */
static const double COUNT_PRECISION = 10;

gboolean pl_product_add(PlProduct *product, PlPower power)
{
    double degree = fabs(pl_shapes[power.shape].power);
    for (int i = 0; i < product->count; i++) {
        degree += fabs(pl_shapes[product->powers[i].shape].power);
        if (product->powers[i].feature == power.feature)
            return FALSE;
    }
    if (product->count == PL_MAX_FACTORS || degree > GREATEST_DEGREE)
        return FALSE;
    int place = product->count++;
    for (; place > 0 && product->powers[place - 1].feature > power.feature; place--)
        product->powers[place] = product->powers[place - 1];
    product->powers[place] = power;
    return TRUE;
}

PlProduct pl_product_without(const PlProduct *product, int index)
{
    PlProduct rest = { 0 };
    for (int i = 0; i < product->count; i++) {
        if (i != index)
            rest.powers[rest.count++] = product->powers[i];
    }
    return rest;
}

gboolean pl_product_equal(const PlProduct *a, const PlProduct *b)
{
    return a->count == b->count && memcmp(a->powers, b->powers, a->count * sizeof(PlPower)) == 0;
}

gboolean pl_mode_has_term(const PlMode *mode, const PlProduct *term)
{
    for (int i = 0; i < mode->count; i++) {
        if (pl_product_equal(&mode->terms[i], term))
            return TRUE;
    }
    return FALSE;
}

gboolean pl_mode_same_terms(const PlMode *a, const PlMode *b)
{
    for (int i = 0; i < a->count; i++) {
        if (!pl_mode_has_term(b, &a->terms[i]))
            return FALSE;
    }
    return a->count == b->count;
}

void pl_mode_remove_term(PlMode *mode, int index)
{
    mode->count--;
    for (int i = index; i < mode->count; i++) {
        mode->terms[i] = mode->terms[i + 1];
        mode->coefficients[1 + i] = mode->coefficients[2 + i];
    }
}

static double growth(const PlProduct *term)
{
    const double log_as_power = 0.1, tie_break = 1e-6;
    double sum = tie_break * term->powers[0].feature;
    for (int j = 0; j < term->count; j++)
        sum += pl_shapes[term->powers[j].shape].power + log_as_power * pl_shapes[term->powers[j].shape].log;
    return sum;
}

void pl_mode_sort_terms(PlMode *mode)
{
    for (int i = 1; i < mode->count; i++) {
        PlProduct term = mode->terms[i];
        double coefficient = mode->coefficients[1 + i];
        int place = i;
        for (; place > 0 && growth(&mode->terms[place - 1]) > growth(&term); place--) {
            mode->terms[place] = mode->terms[place - 1];
            mode->coefficients[1 + place] = mode->coefficients[place];
        }
        mode->terms[place] = term;
        mode->coefficients[1 + place] = coefficient;
    }
}

void pl_mode_scale(PlMode *mode, double factor)
{
    for (int i = 0; i <= mode->count; i++)
        mode->coefficients[i] *= factor;
}

PlModel pl_model_of(const PlMode *mode)
{
    PlModel model = { .count = 1, .modes = { *mode } };
    model.modes[0].probability = 1;
    return model;
}

void pl_model_remove_mode(PlModel *model, int index)
{
    double rest = 0;
    model->count--;
    for (int k = 0; k < model->count; k++) {
        model->modes[k] = model->modes[k + (k >= index)];
        rest += model->modes[k].probability;
    }
    for (int k = 0; k < model->count; k++)
        model->modes[k].probability /= rest;
}

static int add_mode_features(const PlMode *mode, int *features, int count)
{
    for (int i = 0; i < mode->count; i++) {
        for (int j = 0; j < mode->terms[i].count; j++) {
            int feature = mode->terms[i].powers[j].feature, place = 0;
            while (place < count && features[place] != feature)
                place++;
            features[place] = feature;
            count += place == count;
        }
    }
    return count;
}

int pl_model_features(const PlModel *model, int features[PL_MAX_USED])
{
    int count = 0;
    for (int k = 0; k < model->count; k++)
        count = add_mode_features(&model->modes[k], features, count);
    return count;
}

gboolean pl_model_uses(const PlModel *model, int feature)
{
    int features[PL_MAX_USED];
    for (int i = pl_model_features(model, features); i--;) {
        if (features[i] == feature)
            return TRUE;
    }
    return FALSE;
}

/* A negative term beside others can bend a curve to fit anything, and then extrapolates to nonsense. */
static gboolean cancels(const PlMode *mode, int term)
{
    return mode->coefficients[1 + term] < 0 && mode->count > 1;
}

double pl_category_penalty(const PlBinnedFeature *feature, double mass)
{
    if (feature->category == PL_CATEGORY_ORDINARY)
        return 0;
    return mass *
           (feature->category == PL_CATEGORY_COUNTER ? COUNTER_PENALTY_PER_CALL : GARBAGE_PENALTY_PER_CALL);
}

double pl_feature_penalty(const PlDataset *dataset, int feature, double mass)
{
    return FEATURE_PENALTY + log(dataset->feature_count) + TIE_BREAK_PENALTY * log1p(feature) +
           pl_category_penalty(&dataset->features[feature], mass) +
           COMPLEXITY_PENALTY * dataset->features[feature].complexity * (1 + mass / PENALTY_DOUBLES_AT);
}

double pl_mode_penalty(const PlDataset *dataset, const PlMode *mode, double mass)
{
    double unknowns = !mode->through_zero + mode->count, prior = 0;
    /* BIC for the coefficients and the scale, with AICc's correction for few calls. */
    double penalty =
        (unknowns + 1) * log(1 + mass) / 2 + unknowns * (unknowns + 1) / fmax(mass - unknowns - 1, 0.1);
    int features[PL_MAX_USED], count = add_mode_features(mode, features, 0);
    for (int i = 0; i < count; i++)
        penalty += pl_feature_penalty(dataset, features[i], mass) +
                   (i ? FURTHER_FEATURE_PENALTY_PER_CALL * mass : 0);
    for (int i = 0; i <= mode->count && mode->count && !dataset->scale.has_negatives; i++)
        prior += mode->coefficients[i] >= 0  ? 0
                 : i && cancels(mode, i - 1) ? CANCELLING_PENALTY
                                             : NEGATIVE_PENALTY;
    for (int i = 0; i < mode->count; i++) {
        prior += TERM_PENALTY + (i ? FURTHER_TERM_PENALTY : 0) + FACTOR_PENALTY * (mode->terms[i].count - 1);
        for (int j = 0; j < mode->terms[i].count; j++)
            prior += pl_shapes[mode->terms[i].powers[j].shape].rarity;
    }
    return penalty + prior * (1 + mass / PENALTY_DOUBLES_AT);
}

static double square(double x)
{
    return x * x;
}

double pl_mode_threshold(const PlDataset *dataset, const PlMode *mode, PlScatter scatter)
{
    double drift_effect = CLAMP(DRIFTS_PER_EFFECT * scatter.drift, LEAST_DRIFT_EFFECT, GREATEST_DRIFT_EFFECT);
    double blur = 1 + square(fmin(scatter.noise, GREATEST_NOISE) / BLURRING_NOISE) +
                  square(fmin(scatter.misfit, GREATEST_MISFIT) / BLURRING_MISFIT);
    double threshold = mode->count && mode->coefficients[0] < 0 ? square(NEGATIVE_EFFECT) : 0;
    int features[PL_MAX_USED];
    for (int i = add_mode_features(mode, features, 0); i--;) {
        const PlBinnedFeature *feature = &dataset->features[features[i]];
        threshold += square(FEATURE_EFFECT) * (1 + COMPLEXITY_SURCHARGE * feature->complexity) +
                     feature->drift_share * square(drift_effect) *
                         (1 + DRIFT_COMPLEXITY_SURCHARGE * feature->complexity);
    }
    for (int i = 0; i < mode->count; i++) {
        threshold += cancels(mode, i) ? square(CANCELLING_EFFECT) : 0;
        for (int j = 0; j < mode->terms[i].count; j++) {
            PlPower power = mode->terms[i].powers[j];
            double oddness = square(RARITY_EFFECT * pl_shapes[power.shape].rarity) * mode->count;
            threshold += ((i || j ? square(TERM_EFFECT) : 0) + oddness) *
                         (blur + DRIFT_SURCHARGE * dataset->features[power.feature].drift_share);
        }
    }
    return dataset->scale.noisy ? threshold : threshold / square(COUNT_PRECISION);
}

void pl_mode_to_formula(const PlDataset *dataset, const PlMode *mode, PlFormula *formula)
{
    formula->intercept = mode->coefficients[0];
    for (int i = 0; i < mode->count; i++) {
        PlTerm *term = pl_formula_add_term(formula, mode->coefficients[1 + i]);
        for (int j = 0; j < mode->terms[i].count; j++) {
            PlPower power = mode->terms[i].powers[j];
            pl_term_add_factor(term, dataset->features[power.feature].column->name,
                               pl_shapes[power.shape].power, pl_shapes[power.shape].log);
        }
    }
}
