#include "analysis/infer/simplify/surrogates.h"

#include <math.h>
#include <string.h>

/* With fewer calls for each of its values, a feature could divide them like another by chance. */
enum { LEAST_CALLS_PER_VALUE = 20 };
/* A kind may lie this much deeper than the flag that it replaces. */
static const double KIND_OBSCURITY = 1;

static gboolean has_few_values(const PlStudy *study, const PlFeature *feature)
{
    return feature->has_names && !feature->has_gaps && feature->trust == PL_TRUST_PLAIN &&
           feature->bin_count <= PL_MOST_CODES &&
           study->sample.size >= (size_t)feature->bin_count * LEAST_CALLS_PER_VALUE;
}

static gboolean is_kind(const PlFeature *feature)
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
        if (pl_region_rule(&((PlLeaf *)leaves->pdata[i])->region, feature))
            return TRUE;
    return FALSE;
}

/* The bins of @heir that hold just the calls of @rule, or 0 if there are no such bins. */
static PlBins translate(const PlStudy *study, const PlRule *rule, int heir)
{
    PlBins inside = 0, outside = 0;
    for (size_t slot = 0; slot < study->sample.size && !(inside & outside); slot++)
        *(rule->bins & PL_BIN(study->features[rule->feature].bins[slot]) ? &inside : &outside) |=
            PL_BIN(study->features[heir].bins[slot]);
    return inside & outside ? 0 : inside;
}

static gboolean can_replace(const PlStudy *study, const GPtrArray *leaves, int feature, int heir)
{
    for (guint i = 0; i < leaves->len; i++) {
        const PlRule *rule = pl_region_rule(&((PlLeaf *)leaves->pdata[i])->region, feature);
        if (rule && !translate(study, rule, heir))
            return FALSE;
    }
    return TRUE;
}

static void replace(const PlStudy *study, GPtrArray *leaves, int feature, int heir)
{
    for (guint i = 0; i < leaves->len; i++) {
        PlRegion *region = &((PlLeaf *)leaves->pdata[i])->region;
        const PlRule *rule = pl_region_rule(region, feature);
        if (rule)
            pl_region_replace(region, feature, heir, translate(study, rule, heir));
    }
}

/* By how many features the law is shorter with @heir, which replaces all of @named that it can. Exchanging
 * one for one counts a half if a kind takes the place of a mere field. */
static double saving(const PlStudy *study, const GPtrArray *leaves, const GArray *named, int heir)
{
    const PlFeature *new = &study->features[heir];
    double saved = 0, better = 0;
    for (guint i = 0; i < named->len; i++) {
        int feature = g_array_index(named, int, i);
        const PlFeature *old = &study->features[feature];
        if (feature == heir || !can_replace(study, leaves, feature, heir))
            continue;
        if (new->obscurity > old->obscurity + KIND_OBSCURITY || (is_kind(old) && !is_kind(new)))
            return 0;
        saved++;
        better = is_kind(new) && !is_kind(old) && strchr(old->column->name, '.') ? 0.5 : better;
    }
    return saved + better - !(is_in_conditions(leaves, heir) || is_in_formulas(leaves, heir));
}

static gboolean restate_once(const PlStudy *study, GPtrArray *leaves)
{
    g_autoptr(GArray) named = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < study->feature_count; i++)
        if (has_few_values(study, &study->features[i]) && is_in_conditions(leaves, i) &&
            !is_in_formulas(leaves, i))
            g_array_append_val(named, i);
    int best = -1;
    double most = 0;
    for (int heir = 0; heir < study->feature_count && named->len; heir++) {
        double saved = has_few_values(study, &study->features[heir]) ? saving(study, leaves, named, heir) : 0;
        best = saved > most ? heir : best;
        most = fmax(most, saved);
    }
    for (guint i = 0; i < named->len && best >= 0; i++) {
        int feature = g_array_index(named, int, i);
        if (feature != best && can_replace(study, leaves, feature, best))
            replace(study, leaves, feature, best);
    }
    return best >= 0;
}

void pl_restate_conditions(GPtrArray *leaves)
{
    /* Each round leaves fewer features, or more kinds among them. */
    while (restate_once(((PlLeaf *)leaves->pdata[0])->frame->study, leaves))
        continue;
}
