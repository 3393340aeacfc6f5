#include "analysis/infer/simplify/merge.h"

#include "analysis/infer/search/split.h"
#include "analysis/infer/search/stepwise.h"
#include "analysis/infer/simplify/surrogates.h"

#include <math.h>

/* Cases of two labels whose models are further apart than this (mean square) are not tried as one. */
static const double FURTHEST_ALIKE = 0.2;
/* How far a case's predictions may move for it to name no features of its own. */
static const double SHARING_EFFECT = 0.06, SHARING_SIGMAS = 0.5, ESTABLISHED_SHARE = 0.15;

/* Moves the threshold between two neighbours to where their final models part. */
static void move_border(PlSubset *both, PlLeaf *a, PlLeaf *b, int feature)
{
    PlRule *rules[2] = { pl_domain_rule(&a->domain, feature), pl_domain_rule(&b->domain, feature) };
    int a_side = rules[0]->high != rules[1]->low;
    PlCutpoint cut;
    if (rules[a_side]->high != rules[!a_side]->low ||
        !pl_cutpoint_between(both, &a->model, &b->model, feature, &cut) || cut.left != cut.right)
        return;
    g_autofree guint8 *sides = pl_cutpoint_sides(&cut, both);
    PlLeaf moved[2] = { *a, *b };
    for (int i = 0; i < 2; i++) {
        moved[i].subset = pl_subset_part(both, sides, i != a_side);
        pl_fit(moved[i].subset, &moved[i].model);
        if (moved[i].model.count == 1 && moved[i].subset->size != (i ? b : a)->subset->size)
            moved[i].model = pl_search_formula(moved[i].subset, &moved[i].model.modes[0]);
    }
    gboolean better = moved[0].model.score + moved[1].model.score < a->model.score + b->model.score;
    for (int i = 0; i < 2; i++) {
        PlLeaf *leaf = i ? b : a;
        pl_subset_free(better ? leaf->subset : moved[i].subset);
        if (better)
            *leaf = moved[i];
    }
    if (better)
        rules[a_side]->high = rules[!a_side]->low = cut.threshold;
}

/* One leaf for the calls of both, or NULL if they are better apart. */
static PlLeaf *try_to_unite(PlLeaf *a, PlLeaf *b)
{
    const PlDataset *dataset = a->subset->dataset;
    PlDomain domain;
    int feature = pl_domain_unite(dataset, &a->domain, &b->domain, &domain);
    if (feature < 0)
        return NULL;
    PlLeaf *larger = a->subset->mass >= b->subset->mass ? a : b, *smaller = larger == a ? b : a;
    if (dataset->features[feature].column->labels &&
        (!pl_subset_can_evaluate(smaller->subset, &larger->model) ||
         pl_model_distance(smaller->subset, &a->model, &b->model) > FURTHEST_ALIKE))
        return NULL;

    PlLeaf *both =
        pl_leaf_new(pl_subset_union(a->subset, b->subset), larger->model.count > 1 ? &larger->model : NULL);
    both->domain = domain;
    pl_leaf_try_formula(both, a);
    pl_leaf_try_formula(both, b);
    PlCutpoint cut = { .feature = feature,
                       .penalty = pl_feature_penalty(dataset, feature, both->subset->mass) };
    if ((pl_domain_rule(&a->domain, feature)->bins ^ pl_domain_rule(&b->domain, feature)->bins) >>
        PL_MISSING_BIN)
        cut.left = PL_BIN(PL_MISSING_BIN);
    if (pl_leaf_flag(both) < 0 && !pl_split_is_justified(both, &cut, (PlLeaf *[]){ a, b }, 2, 1))
        return both;
    move_border(both->subset, a, b, feature);
    pl_leaf_free(both);
    return NULL;
}

/* A greedy tree may part calls that belong together, such as two labels of one group. */
static void unite_leaves(GPtrArray *leaves)
{
    for (guint i = 1; i < leaves->len; i++) {
        for (guint j = 0; j < i; j++) {
            PlLeaf *both = try_to_unite(leaves->pdata[j], leaves->pdata[i]);
            if (!both)
                continue;
            /* The union goes last among those already compared, to be compared with them again. */
            g_ptr_array_remove_index(leaves, i);
            g_ptr_array_remove_index(leaves, j);
            g_ptr_array_insert(leaves, (gint)i - 1, both);
            i -= MIN(i, 2);
            break;
        }
    }
}

/* Two small cases are too little evidence for a look-alike that both happen to name. */
static gboolean is_established(const GPtrArray *leaves, int feature)
{
    double users = 0, all = 0;
    for (guint i = 0; i < leaves->len; i++) {
        const PlLeaf *leaf = leaves->pdata[i];
        users += pl_model_uses(&leaf->model, feature) ? leaf->subset->mass : 0;
        all += leaf->model.modes[0].count ? leaf->subset->mass : 0;
    }
    return users >= ESTABLISHED_SHARE * all;
}

static gboolean is_close(PlLeaf *leaf, const PlModel *other)
{
    double allowed = fmax(SHARING_EFFECT, SHARING_SIGMAS * leaf->model.modes[0].sigma);
    return leaf->subset->dataset->scale.noisy && other->modes[0].count &&
           pl_model_distance(leaf->subset, other, &leaf->model) < allowed * allowed;
}

/* Each case picks among look-alikes for itself. Where it fits about as well, use the other cases' features.
 */
static void share_features(GPtrArray *leaves, PlLeaf *leaf)
{
    PlFeatureSet shared = { 0 }, own = pl_feature_set_of(&leaf->model);
    for (guint i = 0; i < leaves->len; i++) {
        PlFeatureSet theirs = pl_feature_set_of(&((PlLeaf *)leaves->pdata[i])->model);
        for (int j = 0; j < theirs.count && leaves->pdata[i] != leaf; j++)
            if (is_established(leaves, theirs.features[j]))
                pl_feature_set_add(&shared, theirs.features[j]);
    }
    int unshared = 0;
    for (int j = 0; j < own.count; j++)
        unshared += !pl_feature_set_has(&shared, own.features[j]);
    if (!unshared || !shared.count || leaf->model.count > 1)
        return;
    PlModel other = pl_search_formula_among(leaf->subset, shared);
    if (other.score < leaf->model.score || is_close(leaf, &other))
        leaf->model = leaf->single = other;
}

static int lightest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(PlLeaf *const *)left)->subset->mass, b = (*(PlLeaf *const *)right)->subset->mass;
    return (a > b) - (a < b);
}

/* By their rules, so that ranges rise and cases that share a condition stand together. */
static int by_domain(gconstpointer left, gconstpointer right)
{
    const PlDomain *a = &(*(PlLeaf *const *)left)->domain, *b = &(*(PlLeaf *const *)right)->domain;
    for (int i = 0; i < MIN(a->count, b->count); i++) {
        const PlRule *p = &a->rules[i], *q = &b->rules[i];
        if (p->feature != q->feature)
            return p->feature - q->feature;
        if (p->low != q->low)
            return p->low > q->low ? 1 : -1;
        if (p->bins != q->bins)
            return p->bins > q->bins ? 1 : -1;
    }
    return a->count - b->count;
}

void pl_merge_leaves(GPtrArray *leaves)
{
    pl_use_surrogates(leaves);
    unite_leaves(leaves);
    g_ptr_array_sort(leaves, lightest_first);
    for (guint i = 0; i < leaves->len; i++)
        share_features(leaves, leaves->pdata[i]);
    g_ptr_array_sort(leaves, by_domain);
}
