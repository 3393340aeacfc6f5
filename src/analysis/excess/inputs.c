#include "analysis/excess/inputs.h"

#include "data/law/evaluate.h"

#include <math.h>

GHashTable *pl_input_factors_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static double predicted_mean(const PlLaw *law, const PlCalls *calls)
{
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    double sum = 0, count = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        double median = pl_law_quantile(law, (PlRow){ columns, row }, 0.5);
        sum += median > 0 ? calls->weights[row] * median : 0;
        count += median > 0 ? calls->weights[row] : 0;
    }
    return sum / count;
}

void pl_input_factors_add(GHashTable *factors, const PlLaw *law, const PlCalls *old, const PlTotals *totals,
                          const PlCalls *new)
{
    const PlFunctionTotal *function = pl_totals_find(totals, law->function);
    if (!function || !new || !law->seen->len)
        return;
    double factor =
        predicted_mean(law, new) / (old ? predicted_mean(law, old) : function->total.value / function->calls);
    if (isnormal(factor))
        g_hash_table_insert(factors, g_strdup(law->function), g_memdup2(&factor, sizeof factor));
}
