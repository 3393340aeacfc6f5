/* study.h: what the search for one law works from: a sample of the calls, the scale on which their costs are
 * compared, and the features that vary, sorted into bins. A slot is a position in the sample. */
#pragma once

#include "analysis/stats/sampling.h"
#include "analysis/infer/prepare/screening.h"
#include "data/profile/calls.h"

enum { PL_BINS = 64, PL_MISSING_BIN = PL_BINS - 1 };
/** A number with no more values than this may be a code, whose values group in any order. */
enum { PL_MOST_CODES = 16 };

/** A set of bins. */
typedef guint64 PlBins;
#define PL_BIN(bin) ((PlBins)1 << (bin))
#define PL_PRESENT_BINS (PL_BIN(PL_MISSING_BIN) - 1)

typedef struct {
    const PlColumn *column;
    GPtrArray *twins; /**< PlColumn *: less plain ones that are always one multiple of it, or off by one. */
    double obscurity; /**< See plainness.h. */
    double slowness;  /**< 0 if it varies freely from call to call; 1 if it moves with time alone. */
    PlTrust trust;
    gboolean is_banned;   /**< No scan proposes it; see prune.h. */
    gboolean has_gaps;    /**< It is missing in some call, sampled or not. */
    gboolean is_code;     /**< It is a number that only names a kind, and so has no place in a formula. */
    gboolean discrete;    /**< It is a label, or has so few values that each has its own bin. */
    gboolean has_names;   /**< It is discrete, and has no fraction, so one value may be a case of its own. */
    int bin_count;        /**< Not counting PL_MISSING_BIN. */
    guint8 *bins;         /**< By slot. */
    double tops[PL_BINS]; /**< Of a number: the greatest value in each bin. */
    guint8 *label_bins;   /**< Of a label: the bin of each. The rarest share the last. */
    guint16 *order;       /**< Of a number: the slots where it is present, by rising value. */
    size_t present;
} PlFeature;

/** Costs are compared as pl_soft_log(cost, knee): by ratio where they are large, by difference near zero. */
typedef struct {
    double knee;
    double tick;    /**< The step of a coarse clock, or 0. */
    gboolean noisy; /**< It depends on the machine's speed, unlike a count of bytes. */
    gboolean has_negatives;
} PlScale;

typedef struct {
    const PlCalls *calls;
    const PlColumn *metric;
    const double *weights; /**< By row. The calls' own, unless rare calls are being stressed. */
    PlSample sample;
    PlScale scale;
    int feature_count;
    PlFeature *features; /**< Plainest first, whatever the order of the columns. */
} PlStudy;

/** Samples about @limit (under 65,535) calls. NULL if none has a value for @metric. Borrows its arguments. */
PlStudy *pl_study_new(const PlCalls *calls, const PlColumn *metric, const double *weights, size_t limit);
void pl_study_free(PlStudy *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlStudy, pl_study_free)

/** Whether @row has a cost and a weight. */
gboolean pl_study_has_row(const PlStudy *study, size_t row);
