/* model.h: the search's own picture of one case of a law, small enough to copy by value, and the penalty of
 * each part of it. Features are indices into the dataset's. */
#pragma once

#include "analysis/infer/prepare/dataset.h"
#include "data/law/law.h"

enum { PL_MAX_TERMS = 5, PL_MAX_USED = PL_MAX_TERMS * PL_MAX_FACTORS * PL_MAX_COMPONENTS };

/** The shapes that a factor can take, likeliest first. New factors start from a common one. */
enum { PL_SHAPE_LINEAR = 0, PL_COMMON_SHAPES = 7, PL_SHAPES = 18 };
typedef struct {
    double power;
    int log;
    double rarity; /**< Minus the log of its prior odds against a linear factor. */
} PlFactorShape;
extern const PlFactorShape pl_shapes[PL_SHAPES];

typedef struct {
    int feature, shape;
} PlPower;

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
    double outlier_share;    /**< The share of calls that follow no mode, such as pre-empted ones. */
    double loss;             /**< Minus the log-likelihood. */
    gboolean unidentifiable; /**< See identifiability.h. */
    double score;            /**< The loss plus the penalty of the model's parts; less is better. */
} PlModel;

/** Multiplies by a factor, or returns FALSE if that makes a product outside the term library. */
gboolean pl_product_add(PlProduct *product, PlPower power);
PlProduct pl_product_without(const PlProduct *product, int index);
gboolean pl_product_equal(const PlProduct *a, const PlProduct *b);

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
gboolean pl_model_uses(const PlModel *model, int feature);

/** The evidence, in nats, that @mode must bring when it is fitted to @mass calls. */
double pl_mode_penalty(const PlDataset *dataset, const PlMode *mode, double mass);
/** What is left in the residuals of a fit, as standard deviations. */
typedef struct {
    double noise;  /**< From call to call. */
    double drift;  /**< Between stretches of the run. */
    double misfit; /**< Between ranges of a feature: wiggles, as from caches, that the formula does not
                      follow. */
} PlScatter;

/** The mean square relative change in predictions that @mode's parts must make to be worth stating. It grows
 * with each part of @scatter, up to a limit. */
double pl_mode_threshold(const PlDataset *dataset, const PlMode *mode, PlScatter scatter);
/** The part of a feature's penalty that is due to its category. */
double pl_category_penalty(const PlBinnedFeature *feature, double mass);
/** The evidence that naming @feature takes, having looked at all of them. */
double pl_feature_penalty(const PlDataset *dataset, int feature, double mass);

/** Writes @mode's terms and coefficients into @formula, which has none yet. */
void pl_mode_to_formula(const PlDataset *dataset, const PlMode *mode, PlFormula *formula);
