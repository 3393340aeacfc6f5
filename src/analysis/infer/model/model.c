#include "analysis/infer/model/model.h"

#include "data/law/evaluate.h"

#include <math.h>
#include <string.h>

const PlFactorShape pl_shapes[] = {
    { 1, 0, 0 },
    { 2, 0, 0.7 },
    { 1, 1, 1.5 },
    { 0, 1, 1 },
    { 0.5, 0, 1.5 },
    { 3, 0, 1.5 },
    { -1, 0, 2.5 },
    { 1.5, 0, 5 },
    { 2, 1, 2.5 },
    { 0, 2, 2.5 },
    { 1, 2, 3 },
    { -2, 0, 4 },
    { 0.5, 1, 4 },
    { 3, 1, 5 },
    { 2, 2, 6 },
    { 1.5, 1, 7 },
    { 1, 3, 7 },
    { 3, 2, 7 },
    { 2, 3, 9 },
    [PL_SHAPE_MIN] = { 1, 0, 2 },
    [PL_SHAPE_FREE_POWER] = { NAN, 0, 9 },
    [PL_SHAPE_EXPONENTIAL] = { 4, 0, 4 },
};

static double power_of(PlPower factor)
{
    return factor.shape == PL_SHAPE_FREE_POWER ? factor.hundredths / 100.0 : pl_shapes[factor.shape].power;
}

static gboolean names(PlPower factor, int feature)
{
    return factor.feature == feature || (factor.shape == PL_SHAPE_MIN && factor.other == feature);
}

double pl_power_value(PlPower factor, double x)
{
    return factor.shape == PL_SHAPE_EXPONENTIAL
               ? pow(factor.hundredths / 100.0, x)
               : pl_factor_value(x, power_of(factor), pl_shapes[factor.shape].log);
}

static const double GREATEST_DEGREE = 5;

/* Penalties in nats. */
static const double FEATURE_PENALTY = 3, COMPLEXITY_PENALTY = 0.7, TERM_PENALTY = 1, FURTHER_TERM_PENALTY = 2,
                    FACTOR_PENALTY = 1.5;
/* Of two features that fit exactly alike, the earlier, simpler one wins. */
static const double TIE_BREAK_PENALTY = 0.2;
static const double NEGATIVE_PENALTY = 8, CANCELLING_PENALTY = 12;
/* By these, a counter must explain half of the variance that is left without it, and garbage nine tenths. */
static const double COUNTER_PENALTY_PER_CALL = 0.35, GARBAGE_PENALTY_PER_CALL = 1.15;

/* The least relative change in predictions (root mean square) for which a feature is worth naming. One that
 * moves with time must change more than the machine's speed plausibly did. */
static const double LEAST_EFFECT = 0.03, DRIFT_EFFECT = 0.12, LEAST_COUNT_EFFECT = 0.003;
/* Where the true cause is out of reach, many fields follow it a little. So a remote one must explain more. */
static const double SIGMAS_PER_COMPLEXITY = 0.15, MOST_COMPLEXITY = 6;

gboolean pl_product_add(PlProduct *product, PlPower power)
{
    double degree = fabs(power_of(power));
    for (int i = 0; i < product->count; i++) {
        degree += fabs(power_of(product->powers[i]));
        if (names(product->powers[i], power.feature) || names(power, product->powers[i].feature))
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

double pl_product_power(const PlProduct *product, int feature)
{
    for (int i = 0; i < product->count; i++) {
        if (names(product->powers[i], feature))
            return power_of(product->powers[i]);
    }
    return 0;
}

double pl_mode_power(const PlMode *mode, int feature)
{
    double power = 0;
    for (int i = 0; i < mode->count; i++)
        power = fmax(power, pl_product_power(&mode->terms[i], feature));
    return power;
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
        sum += power_of(term->powers[j]) + log_as_power * pl_shapes[term->powers[j].shape].log;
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

static int add_feature(int feature, int *features, int count)
{
    int place = 0;
    while (place < count && features[place] != feature)
        place++;
    features[place] = feature;
    return count + (place == count);
}

static int add_mode_features(const PlMode *mode, int *features, int count)
{
    for (int i = 0; i < mode->count; i++) {
        for (const PlPower *factor = mode->terms[i].powers;
             factor < mode->terms[i].powers + mode->terms[i].count; factor++) {
            count = add_feature(factor->feature, features, count);
            count = factor->shape == PL_SHAPE_MIN ? add_feature(factor->other, features, count) : count;
        }
    }
    return count;
}

int pl_mode_features(const PlMode *mode, int features[PL_MAX_USED])
{
    return add_mode_features(mode, features, 0);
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
    /* The coefficient of a feature that is fixed within runs has only the runs to rest on. */
    double discount =
        dataset->features[feature].is_per_run ? fmax(log(mass / dataset->stretches.run_count), 0) / 2 : 0;
    return FEATURE_PENALTY - discount + log(dataset->feature_count) + TIE_BREAK_PENALTY * log1p(feature) +
           pl_category_penalty(&dataset->features[feature], mass) +
           COMPLEXITY_PENALTY * dataset->features[feature].complexity;
}

double pl_mode_penalty(const PlDataset *dataset, const PlMode *mode, double mass)
{
    double unknowns = !mode->through_zero + mode->count, prior = 0;
    /* BIC for the coefficients and the scale, with AICc's correction for few calls. */
    double penalty =
        (unknowns + 1) * log(1 + mass) / 2 + unknowns * (unknowns + 1) / fmax(mass - unknowns - 1, 0.1);
    int features[PL_MAX_USED], count = add_mode_features(mode, features, 0);
    for (int i = 0; i < count; i++)
        penalty += pl_feature_penalty(dataset, features[i], mass);
    for (int i = 0; i <= mode->count && mode->count && !dataset->scale.has_negatives; i++)
        prior += mode->coefficients[i] >= 0  ? 0
                 : i && cancels(mode, i - 1) ? CANCELLING_PENALTY
                                             : NEGATIVE_PENALTY;
    for (int i = 0; i < mode->count; i++) {
        prior += TERM_PENALTY + (i ? FURTHER_TERM_PENALTY : 0) + FACTOR_PENALTY * (mode->terms[i].count - 1);
        for (int j = 0; j < mode->terms[i].count; j++)
            prior += pl_shapes[mode->terms[i].powers[j].shape].rarity;
    }
    return penalty + prior;
}

double pl_least_effect(const PlDataset *dataset, int feature, double sigma)
{
    const PlBinnedFeature *binned = &dataset->features[feature];
    double least =
        dataset->scale.noisy ? LEAST_EFFECT + DRIFT_EFFECT * binned->drift_share : LEAST_COUNT_EFFECT;
    return hypot(least, SIGMAS_PER_COMPLEXITY * sigma * fmin(1 + binned->complexity, MOST_COMPLEXITY));
}

double pl_mode_threshold(const PlDataset *dataset, const PlMode *mode, double sigma)
{
    double threshold = 0;
    int features[PL_MAX_USED];
    for (int i = pl_mode_features(mode, features); i--;)
        threshold += pow(pl_least_effect(dataset, features[i], sigma), 2);
    return threshold;
}

void pl_mode_to_formula(const PlDataset *dataset, const PlMode *mode, PlFormula *formula)
{
    formula->intercept = mode->coefficients[0];
    for (int i = 0; i < mode->count; i++) {
        PlTerm *term = pl_formula_add_term(formula, mode->coefficients[1 + i]);
        for (int j = 0; j < mode->terms[i].count; j++) {
            PlPower power = mode->terms[i].powers[j];
            const char *name = dataset->features[power.feature].column->name;
            if (power.shape == PL_SHAPE_MIN)
                pl_term_add_min(term, name, dataset->features[power.other].column->name, 1, 0);
            else if (power.shape == PL_SHAPE_EXPONENTIAL)
                pl_term_add_exponential(term, name, power.hundredths / 100.0);
            else
                pl_term_add_factor(term, name, power_of(power), pl_shapes[power.shape].log);
        }
    }
}
