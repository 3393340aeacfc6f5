/* subset.h: some of a dataset's calls, such as those of one node of the tree, in contiguous arrays.
 * Features and their powers are gathered on first use and kept. */
#pragma once

#include "analysis/infer/model/model.h"

enum { PL_MANY_LEVELS = 8 };

typedef struct {
    double low, high, least_positive;
    size_t top;         /**< A call in which it is highest. */
    gboolean complete;  /**< It is a number, and is present in every call. */
    gboolean shapeless; /**< Its values could not show a curve, and so can only make cases. */
    int levels;         /**< Clearly different values, counted up to PL_MANY_LEVELS. */
    double *shaped[PL_SHAPES];
    PlPower unlisted; /**< The last factor used that has a parameter or a second feature. */
    double *unlisted_values;
    double *places;
} PlSubsetColumn;

typedef struct {
    const PlDataset *dataset;
    size_t size;
    size_t *rows;   /**< In call order. */
    guint16 *slots; /**< NULL if the calls are not from the dataset's sample, and so have no bins. */
    guint16 *stretches;
    double *costs;
    double *log_costs; /**< The costs on the dataset's scale. */
    double *weights;
    double mass; /**< The sum of the weights. */
    double least_sigma;
    const guint8 *banned; /**< By feature: no scan proposes it. NULL for none. Parts and unions inherit it. */
    PlSubsetColumn **values; /**< By feature. */
} PlSubset;

/** The dataset's own sample. */
PlSubset *pl_subset_of_dataset(const PlDataset *dataset);
/** Any other calls. */
PlSubset *pl_subset_of_sample(const PlDataset *dataset, const PlRowSample *sample);
/** The calls of @subset for which groups[i] == @group. */
PlSubset *pl_subset_part(const PlSubset *subset, const guint8 *groups, guint8 group);
/** The calls of two subsets that have slots and share no call. */
PlSubset *pl_subset_union(const PlSubset *a, const PlSubset *b);
void pl_subset_free(PlSubset *subset); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlSubset, pl_subset_free)

const PlSubsetColumn *pl_subset_values(PlSubset *subset, int feature);
/** Where each call lies on the spline of the misfit in @feature. */
const double *pl_subset_places(PlSubset *subset, int feature);
/** Whether a formula for these calls can have that factor. */
gboolean pl_subset_allows(PlSubset *subset, PlPower power);
gboolean pl_subset_allows_mode(PlSubset *subset, const PlMode *mode);
/** Whether every feature of @model is present in every call. */
gboolean pl_subset_can_evaluate(PlSubset *subset, const PlModel *model);

/** The value of @term in each call. It points into the subset until the next use or, for a product, to
 * @scratch. */
const double *pl_subset_term(PlSubset *subset, const PlProduct *term, double *scratch);
/** Sets @medians to the value of @mode's formula in each call. */
void pl_subset_predict(PlSubset *subset, const PlMode *mode, double *medians);
/** The value of @mode at the call in which @feature is highest, had that been @x. */
double pl_subset_median_at(PlSubset *subset, const PlMode *mode, int feature, double x);
