#include "analysis/infer/prepare/complete_cases.h"

#include <math.h>

enum { LEAST_COMPLETE = 4 };

static size_t count_missing(const PlColumn *column, size_t rows)
{
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
        count += isnan(column->values[row]) != 0;
    return count;
}

/* Every call that a probe recorded has a reference loop, and every one whose features were read has a count
 * of threads. */
PlCalls *pl_complete_calls(const PlCalls *calls)
{
    const PlColumn *reference_loop = pl_calls_feature_of_role(calls, PL_ROLE_REFERENCE_LOOP);
    const PlColumn *threads = pl_calls_threads(calls);
    const PlColumn *clock = pl_calls_wall_time(calls);
    gboolean are_simulated = clock && !clock->descriptor.is_noisy;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t row = 0; (reference_loop || are_simulated) && threads && row < calls->rows; row++)
        if ((reference_loop && isnan(reference_loop->values[row])) || !isnan(threads->values[row]))
            g_array_append_val(rows, row);
    if (rows->len == calls->rows || rows->len < LEAST_COMPLETE)
        return NULL;
    return pl_calls_select(calls, (const size_t *)rows->data, rows->len);
}

static double greatest_cost(const PlCalls *calls, const char *metric)
{
    const PlColumn *costs = pl_column_find(calls->metrics, metric);
    double greatest = -INFINITY;
    for (size_t row = 0; row < calls->rows; row++)
        greatest = fmax(greatest, costs->values[row]);
    return greatest;
}

gboolean pl_incomplete_calls_would_help(const PlLaw *law, const PlCalls *calls, const PlCalls *complete)
{
    g_autoptr(GPtrArray) named = pl_law_features(law);
    for (guint i = 0; i < named->len; i++)
        if (count_missing(pl_column_find(calls->features, named->pdata[i]), calls->rows) >
            count_missing(pl_column_find(complete->features, named->pdata[i]), complete->rows))
            return FALSE;
    return greatest_cost(calls, law->metric) > greatest_cost(complete, law->metric);
}
