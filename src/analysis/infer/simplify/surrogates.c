#include "analysis/infer/simplify/surrogates.h"

#include <math.h>

/* With fewer calls for each of its values, a feature could divide them like another by chance. */
enum { LEAST_CALLS_PER_VALUE = 20 };
/* A kind may lie this much deeper than the flag that it replaces. */
static const double KIND_COMPLEXITY = 1;

static gboolean has_few_values(const PlDataset *dataset, const PlBinnedFeature *feature)
{
    return feature->has_names && !feature->has_gaps && feature->category == PL_CATEGORY_ORDINARY &&
           feature->bin_count <= PL_MOST_CODES &&
           dataset->sample.size >= (size_t)feature->bin_count * LEAST_CALLS_PER_VALUE;
}

static gboolean is_kind(const PlBinnedFeature *feature)
{
    return feature->is_code || feature->column->labels;
}

static gboolean is_in_formulas(const GPtrArray *leaves, int feature)
{
    for (guint i = 0; i < leaves->len; i++)
        if (pl_model_uses(&((PlLeaf *)leaves->pdata[i])->model, feature))
            return TRUE;
    return FALSE;
}

static gboolean is_in_conditions(const GPtrArray *leaves, int feature)
{
    for (guint i = 0; i < leaves->len; i++)
        if (pl_domain_rule(&((PlLeaf *)leaves->pdata[i])->domain, feature))
            return TRUE;
    return FALSE;
}

/* The bins of @surrogate that hold just the calls of @rule, or 0 if there are no such bins. */
static PlBins translate(const PlDataset *dataset, const PlRule *rule, int surrogate)
{
    PlBins inside = 0, outside = 0;
    for (size_t slot = 0; slot < dataset->sample.size && !(inside & outside); slot++)
        *(rule->bins & PL_BIN(dataset->features[rule->feature].bins[slot]) ? &inside : &outside) |=
            PL_BIN(dataset->features[surrogate].bins[slot]);
    return inside & outside ? 0 : inside;
}

static gboolean can_replace(const PlDataset *dataset, const GPtrArray *leaves, int feature, int surrogate)
{
    for (guint i = 0; i < leaves->len; i++) {
        const PlRule *rule = pl_domain_rule(&((PlLeaf *)leaves->pdata[i])->domain, feature);
        if (rule && !translate(dataset, rule, surrogate))
            return FALSE;
    }
    return TRUE;
}

static void replace(const PlDataset *dataset, GPtrArray *leaves, int feature, int surrogate)
{
    for (guint i = 0; i < leaves->len; i++) {
        PlDomain *domain = &((PlLeaf *)leaves->pdata[i])->domain;
        const PlRule *rule = pl_domain_rule(domain, feature);
        if (rule)
            pl_domain_replace(domain, feature, surrogate, translate(dataset, rule, surrogate));
    }
}

/* By how many features the law is shorter with @surrogate, which replaces all of @named that it can.
 * Exchanging one for one counts a half if a kind takes the place of a mere field. */
static double saving(const PlDataset *dataset, const GPtrArray *leaves, const GArray *named, int surrogate)
{
    const PlBinnedFeature *new = &dataset->features[surrogate];
    double saved = 0, better = 0;
    for (guint i = 0; i < named->len; i++) {
        int feature = g_array_index(named, int, i);
        const PlBinnedFeature *old = &dataset->features[feature];
        if (feature == surrogate || !can_replace(dataset, leaves, feature, surrogate))
            continue;
        if (new->complexity > old->complexity + KIND_COMPLEXITY || (is_kind(old) && !is_kind(new)))
            return 0;
        saved++;
        better = is_kind(new) && !is_kind(old) && old->column->descriptor.member ? 0.5 : better;
    }
    return saved + better - !(is_in_conditions(leaves, surrogate) || is_in_formulas(leaves, surrogate));
}

static gboolean replace_once(const PlDataset *dataset, GPtrArray *leaves)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < dataset->feature_count; i++)
        if (has_few_values(dataset, &dataset->features[i]) && is_in_conditions(leaves, i) &&
            !is_in_formulas(leaves, i))
            g_array_append_val(named, i);
    int best = -1;
    double most = 0;
    for (int surrogate = 0; surrogate < dataset->feature_count && named->len; surrogate++) {
        double saved = has_few_values(dataset, &dataset->features[surrogate])
                           ? saving(dataset, leaves, named, surrogate)
                           : 0;
        best = saved > most ? surrogate : best;
        most = fmax(most, saved);
    }
    for (guint i = 0; i < named->len && best >= 0; i++) {
        int feature = g_array_index(named, int, i);
        if (feature != best && can_replace(dataset, leaves, feature, best))
            replace(dataset, leaves, feature, best);
    }
    return best >= 0;
}

void pl_use_surrogates(GPtrArray *leaves)
{
    /* Each round leaves fewer features, or more kinds among them. */
    while (replace_once(((PlLeaf *)leaves->pdata[0])->subset->dataset, leaves))
        continue;
}
