/* model.h: the search's own picture of one case of a law, small enough to copy by value, and the penalty of
 * each part of it. Features are indices into the dataset's. */
#pragma once

#include "analysis/infer/prepare/dataset.h"
#include "data/law/law.h"

enum { PL_MAX_TERMS = 5, PL_MAX_USED = 2 * PL_MAX_TERMS * PL_MAX_FACTORS * PL_MAX_COMPONENTS };

/** The shapes that a factor can take, likeliest first. New factors start from a common one. The three after
 * the listed ones take a parameter or another feature. */
enum {
    PL_SHAPE_LINEAR = 0,
    PL_COMMON_SHAPES = 7,
    PL_SHAPES = 19,
    PL_SHAPE_MIN = PL_SHAPES,
    PL_SHAPE_FREE_POWER,
    PL_SHAPE_EXPONENTIAL
};
typedef struct {
    double power;
    int log;
    double rarity; /**< Minus the log of its prior odds against a linear factor. */
} PlFactorShape;
extern const PlFactorShape pl_shapes[PL_SHAPE_EXPONENTIAL + 1];

typedef struct {
    int feature, shape;
    int other;      /**< The second feature of min(). */
    int hundredths; /**< Of a free power, or of an exponential's base. */
} PlPower;

/** What @factor is where its feature is @x. That of min() is the lesser of the two. */
double pl_power_value(PlPower factor, double x);

typedef struct {
    int count;
    PlPower powers[PL_MAX_FACTORS]; /**< By rising feature. */
} PlProduct;

/** One component. coefficients[0] is the intercept, and coefficients[1 + i] goes with terms[i]. */
typedef struct {
    int count;
    PlProduct terms[PL_MAX_TERMS];
    double coefficients[1 + PL_MAX_TERMS];
    gboolean through_zero; /**< The intercept is held at 0. */
    double sigma;          /**< The scale of its residuals; 0 before the first fit. */
    double probability;
} PlMode;

typedef struct {
    int count;
    PlMode modes[PL_MAX_COMPONENTS];
    double outlier_share; /**< The share of calls that follow no mode, such as pre-empted ones. */
    double loss;          /**< Minus the log-likelihood. */
    double penalty;       /**< For its parts. */
    double score;         /**< A loss plus the penalty; less is better. See fit.h. */
} PlModel;

/** Multiplies by a factor, or returns FALSE if that makes a product outside the term library. */
gboolean pl_product_add(PlProduct *product, PlPower power);
PlProduct pl_product_without(const PlProduct *product, int index);
/** 0 if @feature is not in it. An exponential counts as a power above all that are listed. */
double pl_product_power(const PlProduct *product, int feature);
gboolean pl_product_equal(const PlProduct *a, const PlProduct *b);

/** The greatest power of @feature among the terms, or 0. */
double pl_mode_power(const PlMode *mode, int feature);
gboolean pl_mode_has_term(const PlMode *mode, const PlProduct *term);
gboolean pl_mode_same_terms(const PlMode *a, const PlMode *b);
void pl_mode_remove_term(PlMode *mode, int index);
/** Slowest growing first. */
void pl_mode_sort_terms(PlMode *mode);
void pl_mode_scale(PlMode *mode, double factor);

/** A model of one mode. */
PlModel pl_model_of(const PlMode *mode);
void pl_model_remove_mode(PlModel *model, int index);
/** Lists the features that @model uses, each once, and returns their number. */
int pl_model_features(const PlModel *model, int features[PL_MAX_USED]);
int pl_mode_features(const PlMode *mode, int features[PL_MAX_USED]);
gboolean pl_model_uses(const PlModel *model, int feature);

/** The evidence, in nats, that @mode must bring when it is fitted to @mass calls. */
double pl_mode_penalty(const PlDataset *dataset, const PlMode *mode, double mass);
/** The mean square relative change in predictions that @mode's features must make to be worth naming, amid
 * noise of scale @sigma. */
double pl_mode_threshold(const PlDataset *dataset, const PlMode *mode, double sigma);
/** The same for naming one feature, as a root mean square. */
double pl_least_effect(const PlDataset *dataset, int feature, double sigma);
/** The part of a feature's penalty that is due to its category. */
double pl_category_penalty(const PlBinnedFeature *feature, double mass);
/** The evidence that naming @feature takes, having looked at all of them. */
double pl_feature_penalty(const PlDataset *dataset, int feature, double mass);

/** Writes @mode's terms and coefficients into @formula, which has none yet. */
void pl_mode_to_formula(const PlDataset *dataset, const PlMode *mode, PlFormula *formula);
