/* dataset.h: what the search for one law works from: a sample of the calls, the scale on which their costs
 * are compared, and the features that vary, sorted into bins. A slot is a position in the sample. */
#pragma once

#include "analysis/infer/prepare/screening.h"
#include "analysis/infer/prepare/stretches.h"
#include "analysis/stats/sampling.h"
#include "data/profile/calls.h"

enum { PL_FEATURE_BINS = 64, PL_MISSING_BIN = PL_FEATURE_BINS - 1 };
/** A number with no more values than this may be a code, whose values group in any order. */
enum { PL_MOST_CODES = 16 };

/** A set of bins. */
typedef guint64 PlBins;
#define PL_BIN(bin) ((PlBins)1 << (bin))
#define PL_PRESENT_BINS (PL_BIN(PL_MISSING_BIN) - 1)

typedef struct {
    const PlColumn *column;
    GPtrArray *collinear; /**< PlColumn *: more complex ones that only repeat it; see collinear.h. */
    double complexity;    /**< See complexity.h. */
    double drift_share;   /**< 0 if it varies freely from call to call; 1 if it moves with time alone. */
    PlFeatureCategory category;
    gboolean is_per_run;                 /**< It is fixed within each of several runs. */
    double least_size, knots_per_octave; /**< Of the spline of its misfit; the second is 0 if it has none. */
    gboolean has_gaps;                   /**< It is missing in some call, sampled or not. */
    gboolean is_code;   /**< It is a number that only names a kind, and so has no place in a formula. */
    gboolean discrete;  /**< It is a label, or has so few values that each has its own bin. */
    gboolean has_names; /**< It is discrete, and has no fraction, so one value may be a case of its own. */
    int bin_count;      /**< Not counting PL_MISSING_BIN. */
    guint8 *bins;       /**< By slot. */
    double tops[PL_FEATURE_BINS]; /**< Of a number: the greatest value in each bin. */
    guint8 *label_bins;           /**< Of a label: the bin of each. The rarest share the last. */
    guint16 *order;               /**< Of a number: the slots where it is present, by rising value. */
    size_t present;
} PlBinnedFeature;

/** Costs are compared as pl_symlog(cost, knee): by ratio where they are large, by difference near zero. */
typedef struct {
    double knee;
    double tick;    /**< The step of a coarse clock, or 0. */
    gboolean noisy; /**< The machine touches the metric, as it does not a count of bytes. */
    gboolean has_negatives;
} PlCostScale;

typedef struct {
    const PlCalls *calls;
    const PlColumn *metric;
    const double *weights; /**< By row. The calls' own, unless rare calls are being oversampled. */
    PlRowSample sample;
    PlCostScale scale;
    PlStretches stretches;
    gboolean has_varied_inputs; /**< Even if screening has left none. */
    int feature_count;
    PlBinnedFeature *features; /**< Simplest first, whatever the order of the columns. */
} PlDataset;

/** Samples about @limit (under 65,535) calls. NULL if none has a value for @metric. Borrows its arguments. */
PlDataset *pl_dataset_new(const PlCalls *calls, const PlColumn *metric, const double *weights, size_t limit);
void pl_dataset_free(PlDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlDataset, pl_dataset_free)

/** Whether @row has a cost and a weight. */
gboolean pl_dataset_has_row(const PlDataset *dataset, size_t row);

/** The step to which a noisy @metric is rounded: the one that was measured, or else one that it shows, or 0.
 */
double pl_rounding_step(const PlColumn *metric, size_t rows);
