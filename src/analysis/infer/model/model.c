#include "analysis/infer/model/model.h"

#include <math.h>
#include <string.h>

const PlShape pl_shapes[PL_SHAPES] = {
    { 1, 0, 0 },    { 2, 0, 0.7 },   { 1, 1, 1.5 }, { 0, 1, 1 },   { 0.5, 0, 1.5 }, { 3, 0, 1.5 },
    { -1, 0, 2.5 }, { 1.5, 0, 2.5 }, { 2, 1, 2.5 }, { 0, 2, 2.5 }, { 1, 2, 3 },     { 0.5, 1, 4 },
    { 1.5, 1, 5 },  { 3, 1, 5 },     { 0.5, 2, 6 }, { 2, 2, 6 },   { 1.5, 2, 7 },   { 3, 2, 7 },
};

static const double GREATEST_DEGREE = 5;

/* Prices in nats. Real costs never follow a formula exactly, so with enough calls any addition would be
 * significant: prices that express taste grow in step with the calls, doubling at PRICE_DOUBLES_AT. */
static const double PRICE_DOUBLES_AT = 2000;
static const double FEATURE_PRICE = 3, OBSCURITY_PRICE = 0.7, TERM_PRICE = 1, FURTHER_TERM_PRICE = 2,
                    FACTOR_PRICE = 1.5;
/* Of two features that fit exactly alike, the earlier, plainer one wins. */
static const double TIE_BREAK_PRICE = 0.2;
static const double NEGATIVE_PRICE = 2, CANCELLING_PRICE = 8, FURTHER_FEATURE_PRICE_PER_CALL = 0.005;
/* By these, a tally must explain half of the variance that is left without it, and garbage nine tenths. */
static const double TALLY_PRICE_PER_CALL = 0.35, GARBAGE_PRICE_PER_CALL = 1.15;

/* The least relative change in predictions (root mean square) for which each part is worth stating. */
static const double FEATURE_EFFECT = 0.03, TERM_EFFECT = 0.02, RARITY_EFFECT = 0.01;
static const double NEGATIVE_EFFECT = 0.025, CANCELLING_EFFECT = 0.08;
static const double OBSCURITY_SURCHARGE = 0.2;
/* A feature that moves with time must change more than the machine's speed plausibly did. */
static const double LEAST_DRIFT_EFFECT = 0.1, GREATEST_DRIFT_EFFECT = 0.22, DRIFTS_PER_EFFECT = 2;
static const double SLOW_SURCHARGE = 5, SLOW_OBSCURITY_SURCHARGE = 0.04;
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

double pl_distrust_price(const PlFeature *feature, double mass)
{
    if (feature->trust == PL_TRUST_PLAIN)
        return 0;
    return mass * (feature->trust == PL_TRUST_TALLY ? TALLY_PRICE_PER_CALL : GARBAGE_PRICE_PER_CALL);
}

double pl_feature_price(const PlStudy *study, int feature, double mass)
{
    return FEATURE_PRICE + log(study->feature_count) + TIE_BREAK_PRICE * log1p(feature) +
           pl_distrust_price(&study->features[feature], mass) +
           OBSCURITY_PRICE * study->features[feature].obscurity * (1 + mass / PRICE_DOUBLES_AT);
}

double pl_mode_price(const PlStudy *study, const PlMode *mode, double mass)
{
    double unknowns = !mode->through_zero + mode->count, taste = 0;
    /* BIC for the coefficients and the scale, with AICc's correction for few calls. */
    double price =
        (unknowns + 1) * log(1 + mass) / 2 + unknowns * (unknowns + 1) / fmax(mass - unknowns - 1, 0.1);
    int features[PL_MAX_USED], count = add_mode_features(mode, features, 0);
    for (int i = 0; i < count; i++)
        price += pl_feature_price(study, features[i], mass) + (i ? FURTHER_FEATURE_PRICE_PER_CALL * mass : 0);
    for (int i = 0; i <= mode->count && mode->count && !study->scale.has_negatives; i++)
        taste += mode->coefficients[i] >= 0  ? 0
                 : i && cancels(mode, i - 1) ? CANCELLING_PRICE
                                             : NEGATIVE_PRICE;
    for (int i = 0; i < mode->count; i++) {
        taste += TERM_PRICE + (i ? FURTHER_TERM_PRICE : 0) + FACTOR_PRICE * (mode->terms[i].count - 1);
        for (int j = 0; j < mode->terms[i].count; j++)
            taste += pl_shapes[mode->terms[i].powers[j].shape].rarity;
    }
    return price + taste * (1 + mass / PRICE_DOUBLES_AT);
}

static double square(double x)
{
    return x * x;
}

double pl_mode_threshold(const PlStudy *study, const PlMode *mode, PlLeftover leftover)
{
    double drift_effect =
        CLAMP(DRIFTS_PER_EFFECT * leftover.drift, LEAST_DRIFT_EFFECT, GREATEST_DRIFT_EFFECT);
    double blur = 1 + square(fmin(leftover.noise, GREATEST_NOISE) / BLURRING_NOISE) +
                  square(fmin(leftover.misfit, GREATEST_MISFIT) / BLURRING_MISFIT);
    double threshold = mode->count && mode->coefficients[0] < 0 ? square(NEGATIVE_EFFECT) : 0;
    int features[PL_MAX_USED];
    for (int i = add_mode_features(mode, features, 0); i--;) {
        const PlFeature *feature = &study->features[features[i]];
        threshold +=
            square(FEATURE_EFFECT) * (1 + OBSCURITY_SURCHARGE * feature->obscurity) +
            feature->slowness * square(drift_effect) * (1 + SLOW_OBSCURITY_SURCHARGE * feature->obscurity);
    }
    for (int i = 0; i < mode->count; i++) {
        threshold += cancels(mode, i) ? square(CANCELLING_EFFECT) : 0;
        for (int j = 0; j < mode->terms[i].count; j++) {
            PlPower power = mode->terms[i].powers[j];
            double oddness = square(RARITY_EFFECT * pl_shapes[power.shape].rarity) * mode->count;
            threshold += ((i || j ? square(TERM_EFFECT) : 0) + oddness) *
                         (blur + SLOW_SURCHARGE * study->features[power.feature].slowness);
        }
    }
    return study->scale.noisy ? threshold : threshold / square(COUNT_PRECISION);
}

void pl_mode_to_formula(const PlStudy *study, const PlMode *mode, PlFormula *formula)
{
    formula->intercept = mode->coefficients[0];
    for (int i = 0; i < mode->count; i++) {
        PlTerm *term = pl_formula_add_term(formula, mode->coefficients[1 + i]);
        for (int j = 0; j < mode->terms[i].count; j++) {
            PlPower power = mode->terms[i].powers[j];
            pl_term_add_factor(term, study->features[power.feature].column->name,
                               pl_shapes[power.shape].power, pl_shapes[power.shape].log);
        }
    }
}
