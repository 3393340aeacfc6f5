#include "analysis/infer/simplify/merge.h"

#include "analysis/infer/search/stepwise.h"
#include "analysis/infer/simplify/surrogates.h"
#include "analysis/infer/search/split.h"

#include <math.h>

/* Cases of two labels whose models are further apart than this (mean square) are not tried as one. */
static const double FURTHEST_ALIKE = 0.2;
/* How far a case's predictions may move for it to name no features of its own. */
static const double SHARING_EFFECT = 0.06, SHARING_SIGMAS = 0.5, ESTABLISHED_SHARE = 0.15;

/* Moves the threshold between two neighbours to where their final models part. */
static void move_border(PlFrame *both, PlLeaf *a, PlLeaf *b, int feature)
{
    PlRule *rules[2] = { pl_region_rule(&a->region, feature), pl_region_rule(&b->region, feature) };
    int a_side = rules[0]->high != rules[1]->low;
    PlCut cut;
    if (rules[a_side]->high != rules[!a_side]->low ||
        !pl_cut_between(both, &a->model, &b->model, feature, &cut) || cut.left != cut.right)
        return;
    g_autofree guint8 *sides = pl_cut_sides(&cut, both);
    PlLeaf moved[2] = { *a, *b };
    for (int i = 0; i < 2; i++) {
        moved[i].frame = pl_frame_part(both, sides, i != a_side);
        pl_fit(moved[i].frame, &moved[i].model);
        if (moved[i].model.count == 1 && moved[i].frame->size != (i ? b : a)->frame->size)
            moved[i].model = pl_search_formula(moved[i].frame, &moved[i].model.modes[0]);
    }
    gboolean better = moved[0].model.score + moved[1].model.score < a->model.score + b->model.score;
    for (int i = 0; i < 2; i++) {
        PlLeaf *leaf = i ? b : a;
        pl_frame_free(better ? leaf->frame : moved[i].frame);
        if (better)
            *leaf = moved[i];
    }
    if (better)
        rules[a_side]->high = rules[!a_side]->low = cut.threshold;
}

/* One leaf for the calls of both, or NULL if they are better apart. */
static PlLeaf *try_to_unite(PlLeaf *a, PlLeaf *b)
{
    const PlStudy *study = a->frame->study;
    PlRegion region;
    int feature = pl_region_unite(study, &a->region, &b->region, &region);
    if (feature < 0)
        return NULL;
    PlLeaf *larger = a->frame->mass >= b->frame->mass ? a : b, *smaller = larger == a ? b : a;
    if (study->features[feature].column->labels &&
        (!pl_frame_can_evaluate(smaller->frame, &larger->model) ||
         pl_model_distance(smaller->frame, &a->model, &b->model) > FURTHEST_ALIKE))
        return NULL;

    PlLeaf *both =
        pl_leaf_new(pl_frame_union(a->frame, b->frame), larger->model.count > 1 ? &larger->model : NULL);
    both->region = region;
    pl_leaf_try_formula(both, a);
    pl_leaf_try_formula(both, b);
    PlCut cut = { .feature = feature, .price = pl_feature_price(study, feature, both->frame->mass) };
    if ((pl_region_rule(&a->region, feature)->bins ^ pl_region_rule(&b->region, feature)->bins) >>
        PL_MISSING_BIN)
        cut.left = PL_BIN(PL_MISSING_BIN);
    if (pl_leaf_flag(both) < 0 && !pl_split_is_justified(both, &cut, (PlLeaf *[]){ a, b }, 2, 1))
        return both;
    move_border(both->frame, a, b, feature);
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

/* Two small cases do not vouch for each other's look-alike. */
static gboolean is_established(const GPtrArray *leaves, int feature)
{
    double users = 0, all = 0;
    for (guint i = 0; i < leaves->len; i++) {
        const PlLeaf *leaf = leaves->pdata[i];
        users += pl_model_uses(&leaf->model, feature) ? leaf->frame->mass : 0;
        all += leaf->model.modes[0].count ? leaf->frame->mass : 0;
    }
    return users >= ESTABLISHED_SHARE * all;
}

static gboolean is_close(PlLeaf *leaf, const PlModel *other)
{
    double allowed = fmax(SHARING_EFFECT, SHARING_SIGMAS * leaf->model.modes[0].sigma);
    return leaf->frame->study->scale.noisy && other->modes[0].count &&
           pl_model_distance(leaf->frame, other, &leaf->model) < allowed * allowed;
}

/* Each case picks among look-alikes for itself. Where it fits about as well, use the other cases' features.
 */
static void share_features(GPtrArray *leaves, PlLeaf *leaf)
{
    PlPool shared = { 0 }, own = pl_pool_of(&leaf->model);
    for (guint i = 0; i < leaves->len; i++) {
        PlPool theirs = pl_pool_of(&((PlLeaf *)leaves->pdata[i])->model);
        for (int j = 0; j < theirs.count && leaves->pdata[i] != leaf; j++)
            if (is_established(leaves, theirs.features[j]))
                pl_pool_add(&shared, theirs.features[j]);
    }
    int unshared = 0;
    for (int j = 0; j < own.count; j++)
        unshared += !pl_pool_has(&shared, own.features[j]);
    if (!unshared || !shared.count || leaf->model.count > 1)
        return;
    PlModel other = pl_search_formula_among(leaf->frame, shared);
    if (other.score < leaf->model.score || is_close(leaf, &other))
        leaf->model = leaf->single = other;
}

static int lightest_first(gconstpointer left, gconstpointer right)
{
    double a = (*(PlLeaf *const *)left)->frame->mass, b = (*(PlLeaf *const *)right)->frame->mass;
    return (a > b) - (a < b);
}

/* By their rules, so that ranges rise and cases that share a condition stand together. */
static int by_region(gconstpointer left, gconstpointer right)
{
    const PlRegion *a = &(*(PlLeaf *const *)left)->region, *b = &(*(PlLeaf *const *)right)->region;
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

void pl_tidy_leaves(GPtrArray *leaves)
{
    pl_restate_conditions(leaves);
    unite_leaves(leaves);
    g_ptr_array_sort(leaves, lightest_first);
    for (guint i = 0; i < leaves->len; i++)
        share_features(leaves, leaves->pdata[i]);
    g_ptr_array_sort(leaves, by_region);
}
