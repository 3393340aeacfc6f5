/* outliers.h: the calls that are far off a law.
 *
 * Most are interruptions. But a rare case, or the few large inputs of a run of small ones, may barely show in
 * a sample of all calls; a second search that stresses the outliers finds those. */
#pragma once

#include "analysis/infer/prepare/dataset.h"
#include "data/law/law.h"

typedef struct {
    guint8 *flags; /**< By row. */
    size_t rows;
    double call_share; /**< By weight. */
    double cost_share; /**< Their cost over the law's, as a share of all cost. */
} PlOutliers;

PlOutliers pl_find_outliers(const PlDataset *dataset, const PlLaw *law);
void pl_outliers_clear(PlOutliers *outliers);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlOutliers, pl_outliers_clear)

/** Weights under which a sample like the dataset's would hold enough outliers to learn from. NULL if there
 * are too few, or if the dataset's own held enough. The caller frees them. */
double *pl_oversample_outliers(const PlDataset *dataset, const PlOutliers *outliers);

/** Whether one cut sets most of the outliers in @dataset's sample apart from the other calls. */
gboolean pl_outliers_have_pattern(const PlDataset *dataset, const PlOutliers *outliers);

/** Whether a law that has the outliers @after accounts for enough of those @before. */
gboolean pl_outliers_fell(const PlOutliers *before, const PlOutliers *after);
