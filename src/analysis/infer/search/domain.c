#include "analysis/infer/search/domain.h"

#include <math.h>
#include <string.h>

enum { LONG_LABEL_LIST = 12, SHORT_CODE_LIST = 4 };

static PlRule open_rule(int feature)
{
    return (PlRule){ feature, ~(PlBins)0, -INFINITY, INFINITY };
}

PlRule *pl_domain_rule(PlDomain *domain, int feature)
{
    for (int i = 0; i < domain->count; i++) {
        if (domain->rules[i].feature == feature)
            return &domain->rules[i];
    }
    return NULL;
}

guint8 *pl_domain_members(const PlDomain *domain, const PlSubset *subset)
{
    guint8 *members = g_new(guint8, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        members[i] = TRUE;
        for (const PlRule *rule = domain->rules; rule < domain->rules + domain->count; rule++) {
            const PlBinnedFeature *feature = &subset->dataset->features[rule->feature];
            double x = feature->column->values[subset->rows[i]];
            if (!(rule->bins & PL_BIN(feature->bins[subset->slots[i]])) || x <= rule->low || x > rule->high)
                members[i] = FALSE;
        }
    }
    return members;
}

/* Removes the rule for @feature and returns it. */
static PlRule take_rule(PlDomain *domain, int feature)
{
    PlRule *found = pl_domain_rule(domain, feature);
    if (!found)
        return open_rule(feature);
    PlRule rule = *found;
    memmove(found, found + 1, (domain->rules + --domain->count - found) * sizeof *found);
    return rule;
}

void pl_domain_narrow(PlDomain *domain, const PlCutpoint *cut, int side)
{
    PlRule rule = take_rule(domain, cut->feature);
    rule.bins &= side ? cut->right : cut->left;
    if (cut->left == cut->right && side)
        rule.low = fmax(rule.low, cut->threshold);
    else if (cut->left == cut->right)
        rule.high = fmin(rule.high, cut->threshold);
    g_return_if_fail(domain->count < PL_MAX_DEPTH);
    memmove(domain->rules + 1, domain->rules, domain->count++ * sizeof rule);
    domain->rules[0] = rule;
}

static PlBins real_bins(const PlBinnedFeature *feature)
{
    return PL_BIN(feature->bin_count) - 1;
}

static gboolean is_contiguous(PlBins bins)
{
    return ((bins + (bins & -bins)) & bins) == 0;
}

static gboolean unite_rules(const PlBinnedFeature *feature, const PlRule *a, const PlRule *b, PlRule *both)
{
    *both = (PlRule){ a->feature, a->bins | b->bins, fmin(a->low, b->low), fmax(a->high, b->high) };
    if (both->bins & PL_BIN(PL_MISSING_BIN)) {
        const PlRule *present = a->bins & PL_BIN(PL_MISSING_BIN) ? b : a;
        return !(~present->bins & real_bins(feature)) && isinf(present->low) && isinf(present->high);
    }
    if (!feature->discrete)
        return a->high == b->low || b->high == a->low;
    return feature->column->labels || (feature->has_names && feature->bin_count <= PL_MOST_CODES) ||
           is_contiguous(both->bins & real_bins(feature));
}

int pl_domain_unite(const PlDataset *dataset, const PlDomain *a, const PlDomain *b, PlDomain *both)
{
    PlDomain rest = *b;
    int differing = -1;
    *both = *a;
    for (int i = 0; i < a->count; i++) {
        const PlRule *own = &a->rules[i];
        PlRule other = take_rule(&rest, own->feature);
        if (own->bins == other.bins && own->low == other.low && own->high == other.high)
            continue;
        if (differing >= 0 || (own->bins & other.bins & PL_BIN(PL_MISSING_BIN)) || other.bins == ~(PlBins)0 ||
            !unite_rules(&dataset->features[own->feature], own, &other, &both->rules[i]))
            return -1;
        differing = own->feature;
    }
    if (rest.count || differing < 0)
        return -1;
    const PlBinnedFeature *feature = &dataset->features[differing];
    const PlRule *rule = pl_domain_rule(both, differing);
    PlBins all = real_bins(feature) | (feature->has_gaps ? PL_BIN(PL_MISSING_BIN) : 0);
    if (!(~rule->bins & all) && isinf(rule->low) && isinf(rule->high))
        take_rule(both, differing);
    return differing;
}

static void add_comparison(PlCase *branch, const PlBinnedFeature *feature, PlOp op, double value)
{
    pl_condition_add_number(pl_case_add_condition(branch, feature->column->name, op), value);
}

static int by_text(gconstpointer left, gconstpointer right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void pl_sort_labels(GPtrArray *labels)
{
    g_ptr_array_sort(labels, by_text);
}

static void describe_labels(const PlBinnedFeature *feature, PlBins bins, PlCase *branch)
{
    const PlColumn *column = feature->column;
    g_autoptr(GPtrArray) inside = g_ptr_array_new();
    g_autoptr(GPtrArray) outside = g_ptr_array_new();
    for (guint i = 0; i < column->labels->len; i++)
        g_ptr_array_add(bins & PL_BIN(feature->label_bins[i]) ? inside : outside, column->labels->pdata[i]);
    pl_sort_labels(inside);
    pl_sort_labels(outside);
    if (inside->len > LONG_LABEL_LIST && 2 * outside->len < inside->len) {
        for (guint i = 0; i < outside->len; i++)
            pl_condition_add_label(pl_case_add_condition(branch, column->name, PL_OP_NE), outside->pdata[i]);
        return;
    }
    PlCondition *condition =
        pl_case_add_condition(branch, column->name, inside->len == 1 ? PL_OP_EQ : PL_OP_IN);
    for (guint i = 0; i < inside->len; i++)
        pl_condition_add_label(condition, inside->pdata[i]);
}

static void describe_values(const PlBinnedFeature *feature, PlBins bins, PlCase *branch)
{
    int first = __builtin_ctzll(bins), last = PL_MISSING_BIN - __builtin_clzll(bins);
    int count = __builtin_popcountll(bins), holes = last - first + 1 - count;
    gboolean inner = first > 0 && last < feature->bin_count - 1;
    gboolean is_code = feature->bin_count <= PL_MOST_CODES &&
                       feature->tops[feature->bin_count - 1] - feature->tops[0] < PL_MOST_CODES;
    if ((count == 1 && feature->has_names && (inner || is_code || feature->bin_count == 2)) ||
        (holes && count <= holes + 1) || (feature->is_code && count <= SHORT_CODE_LIST)) {
        PlCondition *condition =
            pl_case_add_condition(branch, feature->column->name, count == 1 ? PL_OP_EQ : PL_OP_IN);
        for (int bin = first; bin <= last; bin++) {
            if (bins & PL_BIN(bin))
                pl_condition_add_number(condition, feature->tops[bin]);
        }
        return;
    }
    const double *tops = feature->tops;
    if (first > 0)
        add_comparison(branch, feature, PL_OP_GT,
                       pl_round_threshold(feature->column, tops[first - 1], tops[first]));
    if (last < feature->bin_count - 1)
        add_comparison(branch, feature, PL_OP_LE,
                       pl_round_threshold(feature->column, tops[last], tops[last + 1]));
    for (int bin = first; bin <= last; bin++) {
        if (!(bins & PL_BIN(bin)))
            add_comparison(branch, feature, PL_OP_NE, tops[bin]);
    }
}

void pl_domain_describe(const PlDataset *dataset, const PlDomain *domain, PlCase *branch)
{
    for (int i = 0; i < domain->count; i++) {
        const PlRule *rule = &domain->rules[i];
        const PlBinnedFeature *feature = &dataset->features[rule->feature];
        PlBins bins = rule->bins & real_bins(feature);
        if (!bins)
            pl_case_add_condition(branch, feature->column->name, PL_OP_MISSING);
        else if (bins == real_bins(feature) && isinf(rule->low) && isinf(rule->high))
            pl_case_add_condition(branch, feature->column->name, PL_OP_PRESENT);
        else if (bins != real_bins(feature) || feature->column->labels)
            (feature->column->labels ? describe_labels : describe_values)(feature, bins, branch);
        if (isfinite(rule->low))
            add_comparison(branch, feature, PL_OP_GT, rule->low);
        if (isfinite(rule->high))
            add_comparison(branch, feature, PL_OP_LE, rule->high);
    }
}
