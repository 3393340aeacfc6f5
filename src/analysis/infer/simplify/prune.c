#include "analysis/infer/simplify/prune.h"

#include "analysis/infer/search/tree.h"
#include "analysis/infer/simplify/merge.h"
#include "analysis/stats/quantile.h"

#include <math.h>

/* The numbers of features to try, fewest first. A law with no more is readable as it is. */
static const int feature_limits[] = { 4, 5, 6 };
/* What it may cost to be rid of one feature, and of any number, in nats a call: about as much as a spread
 * that is 6% wider, and a quarter wider. */
static const double LOSS_PER_FEATURE = 0.06, MOST_LOSS = 0.25;
/* With fewer features than this, few can be proxies. */
enum { MANY_FEATURES = 30 };

/* For each feature, the weight of the calls whose case names it. A formula counts as much as all conditions.
 */
static double *reach_of_features(const PlDataset *dataset, const GPtrArray *leaves)
{
    double *reaches = g_new0(double, dataset->feature_count);
    for (guint i = 0; i < leaves->len; i++) {
        const PlLeaf *leaf = leaves->pdata[i];
        int features[PL_MAX_USED];
        for (int j = pl_model_features(&leaf->model, features); j--;)
            reaches[features[j]] += leaf->subset->mass;
        for (int j = 0; j < leaf->domain.count; j++)
            reaches[leaf->domain.rules[j].feature] += leaf->subset->mass / leaf->domain.count;
    }
    return reaches;
}

static double loss_of(const GPtrArray *leaves)
{
    double loss = 0;
    for (guint i = 0; i < leaves->len; i++)
        loss += ((const PlLeaf *)leaves->pdata[i])->model.loss;
    return loss;
}

static GPtrArray *search_among(const PlDataset *dataset, const guint32 *features, int count)
{
    g_autofree guint8 *banned = g_new(guint8, dataset->feature_count);
    for (int rank = 0; rank < dataset->feature_count; rank++)
        banned[features[rank]] = rank >= count;
    GPtrArray *leaves = pl_grow_tree(dataset, banned);
    pl_merge_leaves(leaves);
    for (guint i = 0; i < leaves->len; i++)
        ((PlLeaf *)leaves->pdata[i])->subset->banned = NULL;
    return leaves;
}

GPtrArray *pl_prune_features(const PlDataset *dataset, GPtrArray *leaves)
{
    if (!dataset->scale.noisy || dataset->feature_count < MANY_FEATURES)
        return leaves;
    g_autofree double *reaches = reach_of_features(dataset, leaves);
    int used = 0;
    for (int i = 0; i < dataset->feature_count; i++) {
        used += reaches[i] > 0;
        reaches[i] = -reaches[i];
    }
    g_autofree guint32 *widest_first = pl_sort_order(reaches, dataset->feature_count);
    for (size_t i = 0; i < G_N_ELEMENTS(feature_limits) && feature_limits[i] < used; i++) {
        g_autoptr(GPtrArray) fewer = search_among(dataset, widest_first, feature_limits[i]);
        double allowed =
            fmin(LOSS_PER_FEATURE * (used - feature_limits[i]), MOST_LOSS) * dataset->sample.mass;
        if (loss_of(fewer) < loss_of(leaves) + allowed) {
            g_ptr_array_unref(leaves);
            return g_steal_pointer(&fewer);
        }
    }
    return leaves;
}
