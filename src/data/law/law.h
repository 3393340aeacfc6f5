/* law.h: a law gives one metric of one function as a random variable that depends on features.
 *
 *   law ── cases (the first whose conditions all hold applies)
 *            └─ components (modes that no feature tells apart, each with a probability)
 *                 └─ a formula for the median, and the spread around it
 *
 * Every struct owns what it points to, and no array is NULL unless it says so. A figure that is not known,
 * as in a law written by hand, is NAN. Laws never change once built, so threads may share them. */
#pragma once

#include "data/profile/descriptor.h"

enum { PL_MAX_FACTORS = 3, PL_MAX_COMPONENTS = 5, PL_SPREAD_LEVELS = 6 };

/** A 95% confidence interval. */
typedef struct {
    double low, high;
} PlInterval;

/** x^power * log2(max(x, 1))^log, or base^x. */
typedef struct {
    char *feature;
    double power;
    int log;
    char *other; /**< If not NULL, x is the lesser of this feature and @feature. */
    double base; /**< If not 0, it is above 1, and @power and @log are 0. */
} PlFactor;

typedef struct {
    double coefficient;
    PlInterval interval;
    guint factor_count;
    PlFactor factors[PL_MAX_FACTORS];
} PlTerm;

typedef struct {
    double intercept;
    PlInterval intercept_interval;
    GArray *terms; /**< PlTerm */
} PlFormula;

/** The probabilities of PlSpread.quantiles: 1, 5, 25, 75, 95 and 99%. */
extern const double pl_spread_levels[PL_SPREAD_LEVELS];

/** How calls scatter around a median m. A deviation d stands for the cost m * (1 + d), or m + d if
 * @absolute, which serves metrics that can be zero or negative. */
typedef struct {
    gboolean absolute;
    double width;                       /**< The "±" figure: two calls in three are within it. 0 if exact. */
    double quantiles[PL_SPREAD_LEVELS]; /**< Deviations in rising order; the median's is 0. */
} PlSpread;

/** A formula of another shape that fits the calls about as well. */
typedef struct {
    PlFormula rival;
    char *feature;
    double settled_at; /**< Calls with @feature this large would tell the two apart. */
} PlTie;

typedef struct {
    double probability;
    PlFormula formula;
    PlSpread spread;
    GArray *ties; /**< PlTie */
} PlComponent;

typedef enum { PL_OP_LE, PL_OP_GT, PL_OP_EQ, PL_OP_NE, PL_OP_IN, PL_OP_MISSING, PL_OP_PRESENT } PlOp;

/** A label, or else a number. */
typedef struct {
    char *label;
    double number;
} PlFeatureValue;

typedef struct {
    char *feature;
    PlOp op;
    GArray *values;    /**< PlFeatureValue: none for missing and present, any number for in, otherwise one. */
    GHashTable *index; /**< Of a long list of values; see pl_condition_lists(). */
} PlCondition;

/** The values that a feature took. */
typedef struct {
    char *feature;
    double low, high;      /**< NAN for a label feature. */
    GPtrArray *labels;     /**< char *; NULL for a number. */
    GHashTable *label_set; /**< The same, for look-up. */
} PlSeen;

typedef struct {
    GArray *when;          /**< PlCondition */
    GPtrArray *components; /**< PlComponent *, cheapest first. */
    guint64 calls;         /**< The stored calls that it rests on; 0 if not known. */
    double share;          /**< Of all calls, by weight. */
    GArray *seen;          /**< PlSeen: the law's features, within this case. */
} PlCase;

/** A feature that the law does not name, but that would serve about as well as one that it does. */
typedef struct {
    char *feature, *rival;
    gboolean identical; /**< They were equal in every call. */
} PlLookalike;

typedef struct {
    char *function, *metric;
    PlDescriptor descriptor; /**< Of the metric. */
    const char *unit;        /**< The descriptor's, for short: "ns", "B" or "". */
    char *location;          /**< "file:line", or NULL. */
    GPtrArray *cases;        /**< PlCase * */
    guint64 calls;           /**< The stored calls that it rests on; 0 if not known. */
    guint64 total_calls;     /**< The calls that those stand for. */
    double heldout_error; /**< Median relative distance of calls left out of a fit from their nearest mode. */
    double explained;     /**< The share of the variation that features account for, 0 to 1. */
    double drift;         /**< Relative standard deviation of the level between stretches of the run. */
    double reference_loop; /**< The speed of the core that it holds for; see analysis/infer/core_speed.h. */
    double sensitivity;    /**< Times go with the reference loop to this power. */
    GArray *seen;          /**< PlSeen, for each feature that the law names. */
    GArray *lookalikes;    /**< PlLookalike */
    GPtrArray *notes;      /**< char *: sentences on what else limits the law. */
} PlLaw;

/** A law with no cases yet. */
PlLaw *pl_law_new(const char *function, const char *metric, const PlDescriptor *descriptor);
void pl_law_free(PlLaw *law); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlLaw, pl_law_free)

/** Whether @law's metric depends on the machine's speed and load, and not only on the program. */
static inline gboolean pl_law_is_noisy(const PlLaw *law)
{
    return law->descriptor.is_noisy;
}

/** An empty array that owns the laws put in it. */
GPtrArray *pl_law_array_new(void);

/* Builders copy their strings and return the new part, which its parent owns. A part of a GArray moves when
 * the next one is added. */
PlCase *pl_law_add_case(PlLaw *law);
void pl_law_add_lookalike(PlLaw *law, const char *feature, const char *rival, gboolean identical);
PlCondition *pl_case_add_condition(PlCase *branch, const char *feature, PlOp op);
void pl_condition_add_number(PlCondition *condition, double number);
void pl_condition_add_label(PlCondition *condition, const char *label);
/** Whether @value is among those of @condition. */
gboolean pl_condition_lists(const PlCondition *condition, PlFeatureValue value);
/** Its formula is 0, with no spread. */
PlComponent *pl_case_add_component(PlCase *branch, double probability);
PlTie *pl_component_add_tie(PlComponent *component, const char *feature, double settled_at);
PlTerm *pl_formula_add_term(PlFormula *formula, double coefficient);
/** For these four, @term must have fewer than PL_MAX_FACTORS. */
void pl_term_add_factor(PlTerm *term, const char *feature, double power, int log);
void pl_term_add_min(PlTerm *term, const char *feature, const char *other, double power, int log);
void pl_term_add_exponential(PlTerm *term, const char *feature, double base);
void pl_term_add_copy(PlTerm *term, const PlFactor *factor);
/** @seen is a law's or a case's. */
void pl_seen_add_range(GArray *seen, const char *feature, double low, double high);
void pl_seen_add_label(GArray *seen, const char *feature, const char *label);

/** For a formula that stands alone. */
void pl_formula_init(PlFormula *formula);
void pl_formula_clear(PlFormula *formula);

/** The spread that a bare "±width" means: log-normal, or normal if @absolute. */
PlSpread pl_spread_of_width(double width, gboolean absolute);

/** The entry for @feature, or NULL. */
const PlSeen *pl_seen_find(const GArray *seen, const char *feature);

/** The features that @law names (const char *, borrowed), each once: those of formulas, then of conditions.
 */
GPtrArray *pl_law_features(const PlLaw *law);

gboolean pl_factor_names(const PlFactor *factor, const char *feature);
/** Whether @factor grows without bound as its x does. */
gboolean pl_factor_rises(const PlFactor *factor);
gboolean pl_formula_names(const PlFormula *formula, const char *feature);

/** Whether @law treats @feature as a label. */
gboolean pl_law_has_labels(const PlLaw *law, const char *feature);
/** The labels (const char *, borrowed) that @law knows for @feature. */
GPtrArray *pl_law_labels(const PlLaw *law, const char *feature);

/** "<=", "in", "missing" and so on. */
const char *pl_op_name(PlOp op);
