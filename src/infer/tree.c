#include "infer/tree.h"

#include "infer/formula.h"
#include "infer/mixture.h"

#include <math.h>
#include <string.h>

/* Cases of two labels whose models are further apart than this (mean square) are not tried as one. */
static const double FURTHEST_ALIKE = 0.2;
static const double DECISIVE_NATS_PER_CALL = 0.3;

static GPtrArray *leaves_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_leaf_free);
}

static void settle_model(PlLeaf *leaf)
{
    if (leaf->settled)
        return;
    leaf->settled = TRUE;
    PlModel inherited = leaf->model;
    leaf->model = pl_search_mixture(leaf->frame, &leaf->single);
    if (pl_adapt_mixture(leaf->frame, &inherited, TRUE) && inherited.score < leaf->model.score &&
        leaf->model.count > 1)
        leaf->model = inherited;
}

/* The only two-valued feature of the formula, or -1. One flag reads best as two cases; several as a sum. */
static int lone_flag(const PlLeaf *leaf)
{
    int features[PL_MAX_USED], flag = -1;
    for (int i = pl_model_features(&leaf->model, features); i--;) {
        if (!pl_frame_values(leaf->frame, features[i])->two_valued)
            continue;
        if (flag >= 0)
            return -1;
        flag = features[i];
    }
    return flag;
}

static gboolean cut_along(PlFrame *frame, const guint8 *sides, int feature, PlCut *cut)
{
    g_autofree double *preference = g_new(double, frame->size);
    for (size_t i = 0; i < frame->size; i++)
        preference[i] = sides[i] ? 1 : -1;
    return pl_scan_preference(frame, preference, feature, cut);
}

static PlSplit split_at_flag(const PlLeaf *node)
{
    int flag = lone_flag(node);
    if (flag < 0)
        return (PlSplit){ 0 };
    const PlValues *values = pl_frame_values(node->frame, flag);
    g_autofree guint8 *sides = g_new(guint8, node->frame->size);
    for (size_t i = 0; i < node->frame->size; i++)
        sides[i] = values->shaped[PL_SHAPE_LINEAR][i] == values->high;
    PlCut cut;
    return cut_along(node->frame, sides, flag, &cut) ? pl_split_at(node, &cut) : (PlSplit){ 0 };
}

/* Fields behind one pointer all go missing together: of the cuts that divide alike, prefer one on a feature
 * that the law names anyway. Returns whether the sides have changed places. */
static gboolean prefer_named_feature(PlFrame *frame, const GPtrArray *leaves, PlCut *cut)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < leaves->len; i++) {
        const PlLeaf *leaf = leaves->pdata[i];
        int features[PL_MAX_USED];
        g_array_append_vals(named, features, pl_model_features(&leaf->model, features));
        for (int j = 0; j < leaf->region.count; j++)
            g_array_append_val(named, leaf->region.rules[j].feature);
    }
    for (guint i = 0; i < named->len; i++) {
        if (g_array_index(named, int, i) == cut->feature)
            return FALSE;
    }
    if (frame->study->features[cut->feature].column->labels && !pl_cut_by_presence(cut))
        return FALSE;
    g_autofree guint8 *sides = pl_cut_sides(cut, frame);
    for (guint i = 0; i < named->len; i++) {
        PlCut other;
        if (!cut_along(frame, sides, g_array_index(named, int, i), &other))
            continue;
        g_autofree guint8 *other_sides = pl_cut_sides(&other, frame);
        size_t differing = 0;
        for (size_t j = 0; j < frame->size; j++)
            differing += sides[j] != other_sides[j];
        if (differing == 0 || differing == frame->size) {
            *cut = other;
            return differing > 0;
        }
    }
    return FALSE;
}

/* Whether @split leaves so little unexplained that no mixture could do better. */
static gboolean is_decisive(PlSplit *split, const PlLeaf *node)
{
    if (!split->sides[0] || split->gain < DECISIVE_NATS_PER_CALL * node->frame->mass)
        return FALSE;
    settle_model(split->sides[0]);
    settle_model(split->sides[1]);
    return split->sides[0]->model.count == 1 && split->sides[1]->model.count == 1;
}

/* Settles the model of @node, and returns its best split. Mixtures are the slower search, so they come
 * second. */
static PlSplit explore(PlLeaf *node)
{
    gboolean tried = !node->settled && node->model.count == 1;
    PlSplit split = tried ? pl_find_split(node) : (PlSplit){ 0 };
    if (is_decisive(&split, node))
        return split;
    settle_model(node);
    if (tried && node->model.count == 1)
        return split;
    pl_split_clear(&split);
    return pl_find_split(node);
}

/* Takes @node, and returns the leaves that it is best divided into. */
static GPtrArray *grow(PlLeaf *node, int depth)
{
    g_auto(PlSplit) split = depth < PL_MAX_DEPTH ? split_at_flag(node) : (PlSplit){ 0 };
    gboolean at_flag = split.sides[0] != NULL;
    if (depth == PL_MAX_DEPTH)
        settle_model(node);
    else if (!at_flag)
        split = explore(node);
    GPtrArray *leaves = leaves_new();
    if (split.sides[0]) {
        g_ptr_array_extend_and_steal(leaves, grow(g_steal_pointer(&split.sides[0]), depth + 1));
        guint left_count = leaves->len;
        g_ptr_array_extend_and_steal(leaves, grow(g_steal_pointer(&split.sides[1]), depth + 1));
        if (at_flag ||
            pl_split_is_justified(node, &split.cut, (PlLeaf **)leaves->pdata, leaves->len, left_count)) {
            gboolean swapped = prefer_named_feature(node->frame, leaves, &split.cut);
            for (guint i = 0; i < leaves->len; i++)
                pl_region_narrow(&((PlLeaf *)leaves->pdata[i])->region, &split.cut,
                                 (i >= left_count) != swapped);
            pl_leaf_free(node);
            return leaves;
        }
        g_ptr_array_set_size(leaves, 0);
        settle_model(node);
    }
    g_ptr_array_add(leaves, node);
    return leaves;
}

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
    PlCut cut = { .feature = feature, .price = pl_feature_price(study, feature, both->frame->mass) };
    if ((pl_region_rule(&a->region, feature)->bins ^ pl_region_rule(&b->region, feature)->bins) >>
        PL_MISSING_BIN)
        cut.left = PL_BIN(PL_MISSING_BIN);
    if (lone_flag(both) < 0 && !pl_split_is_justified(both, &cut, (PlLeaf *[]){ a, b }, 2, 1))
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

GPtrArray *pl_search_cases(const PlStudy *study)
{
    GPtrArray *leaves = grow(pl_leaf_new(pl_frame_of_study(study), NULL), 0);
    unite_leaves(leaves);
    g_ptr_array_sort(leaves, by_region);
    return leaves;
}
