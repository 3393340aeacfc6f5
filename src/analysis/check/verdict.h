/* verdict.h: what the test of one contract found, and why. A verdict holds figures, not words. */
#pragma once

#include "analysis/explain/explanation.h"
#include "data/law/contract.h"
#include "data/profile/calls.h"

/** No busy neighbour slows typical calls by this factor. */
#define PL_BEYOND_MACHINE_NOISE 4.0
/** Nor does it keep one call from a processor for longer than this. */
#define PL_LONGEST_WAIT_NS 2.5e7

/** Worst first. */
typedef enum {
    PL_STATUS_BROKEN,
    PL_STATUS_UNTESTED,
    PL_STATUS_IMPROVED,
    PL_STATUS_HOLDS,
    PL_STATUS_COUNT
} PlStatus;

typedef enum {
    PL_EFFECT_WORSE,    /**< Breaks the contract. */
    PL_EFFECT_BETTER,   /**< The mirror image. */
    PL_EFFECT_DOUBTFUL, /**< Past the tolerance, but chance or a noisy machine could explain it. */
    PL_EFFECT_NOTE,     /**< Something that limits the check. */
} PlEffect;

/** Each names the fields of PlReason that it sets, besides @calls. */
typedef enum {
    PL_REASON_LEVEL,           /**< ratio */
    PL_REASON_RANGE,           /**< ratio, within where; base_ratio elsewhere */
    PL_REASON_SHAPE,           /**< base_ratio at where.low, ratio at where.high, exponent */
    PL_REASON_MIXTURE,         /**< share and expected_share of modes from component up; ratio of the means */
    PL_REASON_TAIL,            /**< ratio at the quantile with expected_share of calls above it */
    PL_REASON_BUDGET,          /**< share over it, expected_share allowed; ratio of the worst call */
    PL_REASON_GROWTH,          /**< ratio by which cost / shape rose from where.low to where.high; exponent */
    PL_REASON_OUTSIDE,         /**< share; where holds the new values of a feature */
    PL_REASON_UNMATCHED,       /**< share that no case or formula covers */
    PL_REASON_EMPTY_CASE,      /**< none */
    PL_REASON_FEW_CALLS,       /**< none */
    PL_REASON_FEW_SIZES,       /**< where.feature, if the shape has one, varied too little */
    PL_REASON_NO_CALLS,        /**< suggestion */
    PL_REASON_NO_METRIC,       /**< none */
    PL_REASON_OTHER_UNIT,      /**< none */
    PL_REASON_FEATURE_GONE,    /**< where.feature, suggestion */
    PL_REASON_SPEED_CORRECTED, /**< ratio by which the speed of the core moved the times */
    PL_REASON_OTHER_SPEED,     /**< ratio of the reference loop to the law's, which was not allowed for */
    PL_REASON_TOTAL,           /**< ratio of the total to what was expected */
    PL_REASON_CALLS,           /**< ratio of the number of calls */
    PL_REASON_POWER,           /**< exponent, base_ratio as the old one, and the function as where.label */
    PL_REASON_OTHER_INPUT,     /**< where.feature, unless it is a word that differs */
    PL_REASON_NOT_WHOLE,       /**< none */
    PL_REASON_COVERED,         /**< none */
} PlReasonKind;

/** Some values of one feature: a label, or else a range. */
typedef struct {
    char *feature; /**< NULL for no particular inputs. */
    char *label;
    double low, high;
} PlInputs;

typedef struct {
    size_t row;
    double cost, expected;
    GArray *features; /**< PlInputs, one value each; low is NAN if missing. */
} PlExample;

typedef struct {
    PlReasonKind kind;
    PlEffect effect;
    int case_index;   /**< -1 for the whole contract. */
    int component;    /**< The mode that it concerns, or -1. */
    gboolean outside; /**< It rests on calls outside the range that the law has seen. */
    PlInputs where; /**< For a mixture, a tail or a budget: where most of the slow calls are, if anywhere. */
    guint64 calls;  /**< The stored calls that it rests on. */
    double ratio, base_ratio, exponent, share, expected_share; /**< NAN where not set. */
    double score;     /**< The evidence, in standard errors; NAN where there is no test. */
    char *suggestion; /**< Similar names, or NULL. */
    GArray *examples; /**< PlExample */
} PlReason;

typedef struct {
    const PlContract *contract;
    const PlCalls *calls; /**< NULL if the function had none. */
    PlStatus status;
    guint64 tested_calls;
    double ratio;       /**< The typical cost over what a law says; NAN for a budget or a shape. */
    GPtrArray *reasons; /**< PlReason *, in the order of PlEffect. */
    PlLaw *successor;   /**< The law of the new calls, if a law or shape broke or improved; else NULL. */
    PlExcess excess;    /**< Over all the calls, if it broke or improved; its value is otherwise NAN. */
    const PlComparison *comparison; /**< Set in the verdict on totals. */
    PlExplanation *cause;           /**< The path to where a failure began, or NULL. */
    gboolean is_covered;            /**< Nobody named the law, and the verdict on the totals stands for it. */
} PlVerdict;
