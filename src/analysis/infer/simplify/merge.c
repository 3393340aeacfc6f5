#include "analysis/infer/simplify/merge.h"

#include "analysis/infer/search/split.h"

/* Cases of two labels whose models are further apart than this (mean square) are not tried as one. */
static const double FURTHEST_ALIKE = 0.2;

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
    PlCutpoint cut = { .feature = feature,
                       .penalty = pl_feature_penalty(dataset, feature, both->subset->mass) };
    if ((pl_domain_rule(&a->domain, feature)->bins ^ pl_domain_rule(&b->domain, feature)->bins) >>
        PL_MISSING_BIN)
        cut.left = PL_BIN(PL_MISSING_BIN);
    if (!pl_split_is_justified(both, &cut, (PlLeaf *[]){ a, b }, 2, 1))
        return both;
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
    unite_leaves(leaves);
    g_ptr_array_sort(leaves, by_domain);
}
