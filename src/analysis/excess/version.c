#include "analysis/excess/version.h"

#include "analysis/excess/inputs.h"
#include "data/law/contract.h"

static GHashTable *find_input_factors(PlVersion old, PlVersion new, const PlTotals *totals)
{
    GHashTable *factors = pl_input_factors_new();
    g_autoptr(GHashTable) old_calls = pl_calls_by_function(old.functions),
                          new_calls = pl_calls_by_function(new.functions);
    for (guint i = 0; i < old.contracts->len; i++) {
        const PlContract *contract = old.contracts->pdata[i];
        const PlLaw *law = contract->law;
        if (contract->kind == PL_CONTRACT_LAW && g_str_equal(law->metric, totals->metric))
            pl_input_factors_add(factors, law, g_hash_table_lookup(old_calls, law->function), totals,
                                 g_hash_table_lookup(new_calls, law->function));
    }
    return factors;
}

GPtrArray *pl_compare_versions(PlVersion old, PlVersion new, double speed_error)
{
    GPtrArray *comparisons = g_ptr_array_new_with_free_func((GDestroyNotify)pl_comparison_free);
    for (guint i = 0; old.totals && i < old.totals->len; i++) {
        const PlTotals *before = old.totals->pdata[i], *now = pl_totals_of_metric(new.totals, before->metric);
        if (!now || now->is_whole != before->is_whole)
            continue;
        g_autoptr(GHashTable) factors =
            pl_totals_other_input(before, now) ? find_input_factors(old, new, before) : NULL;
        g_ptr_array_add(comparisons, pl_compare(before, now, (PlCompareOptions){ speed_error, factors }));
    }
    return comparisons;
}

const PlComparison *pl_comparison_of(const GPtrArray *comparisons, const char *metric)
{
    for (guint i = 0; i < comparisons->len; i++)
        if (g_str_equal(((const PlComparison *)comparisons->pdata[i])->new->metric, metric))
            return comparisons->pdata[i];
    return NULL;
}
