/* scan.h: one pass over the bins of every feature, to see which ones a series of numbers depends on.
 * Scans only propose; fits decide. The subset must have slots. */
#pragma once

#include "analysis/infer/model/subset.h"

/** A division of calls in two by one feature. */
typedef struct {
    int feature;
    PlBins left, right; /**< If both are PL_PRESENT_BINS, the threshold divides. */
    double threshold;   /**< Values up to it go left. */
    double penalty;     /**< The evidence that it must bring, in nats. */
    double gain;        /**< The evidence that the scan saw, less the penalty. */
} PlCutpoint;

enum { PL_ANY_FEATURE = -1 };

gboolean pl_cutpoint_by_presence(const PlCutpoint *cut);
/** For each call, 0 if it goes left and 1 if right. The caller frees them. */
guint8 *pl_cutpoint_sides(const PlCutpoint *cut, PlSubset *subset);

/** The calls that @cut puts on another side than @sides does. */
size_t pl_cutpoint_differences(const PlCutpoint *cut, PlSubset *subset, const guint8 *sides);

/** Up to @limit features, usable in a formula, that @target rises or falls with. Returns their number. */
int pl_scan_trends(PlSubset *subset, const double *target, int *features, int limit);

/** Each feature's best cut (PlCutpoint), best first, where @target differs between the sides in level or in
 * its slope against @covariate, which may be NULL. Their thresholds are rough until pl_scan_sharpen(). */
GArray *pl_scan_cuts(PlSubset *subset, const double *target, const double *covariate);
void pl_scan_sharpen(PlSubset *subset, const double *target, const double *covariate, PlCutpoint *cut);

/** The cut, on @feature or PL_ANY_FEATURE, that best parts the calls of positive @preference from the rest.
 */
gboolean pl_scan_preference(PlSubset *subset, const double *preference, int feature, PlCutpoint *cut);
/** The cut on @feature that comes nearest to dividing the calls into @sides. */
gboolean pl_scan_sides(PlSubset *subset, const guint8 *sides, int feature, PlCutpoint *cut);

/** A threshold t with @below <= t < @above: one that the code compares against, or else the roundest. */
double pl_round_threshold(const PlColumn *column, double below, double above);
