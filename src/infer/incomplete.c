#include "infer/incomplete.h"

#include <gsl/gsl_statistics_uint.h>
#include <math.h>

/* A small table can make a case of three calls, and a larger one needs six. */
enum { MOST_IN_SMALL_TABLE = 2, MOST_INCOMPLETE = 5, ROWS_PER_INCOMPLETE = 6, LEAST_COMPLETE = 4 };

static size_t count_missing(const PlColumn *column, size_t rows, size_t most)
{
    size_t count = 0;
    for (size_t row = 0; row < rows && count <= most; row++)
        count += isnan(column->values[row]) != 0;
    return count;
}

static void copy_columns(GPtrArray *to, const GPtrArray *from, const GArray *rows)
{
    for (guint i = 0; i < from->len; i++) {
        const PlColumn *column = from->pdata[i];
        PlColumn *copy = pl_column_new(column->name, column->unit, rows->len);
        copy->labels = column->labels ? g_ptr_array_ref(column->labels) : NULL;
        copy->thresholds = column->thresholds ? g_array_ref(column->thresholds) : NULL;
        for (guint row = 0; row < rows->len; row++)
            copy->values[row] = column->values[g_array_index(rows, size_t, row)];
        g_ptr_array_add(to, copy);
    }
}

/* Marks the rows that lack the most features which nearly all others have, and returns how many. */
static size_t mark_incomplete(const PlCalls *calls, gboolean *is_incomplete)
{
    size_t most = CLAMP(calls->rows / ROWS_PER_INCOMPLETE, MOST_IN_SMALL_TABLE, MOST_INCOMPLETE), count = 0;
    g_autofree guint *lacks = g_new0(guint, calls->rows);
    for (guint i = 0; i < calls->features->len; i++) {
        const PlColumn *feature = calls->features->pdata[i];
        size_t missing = count_missing(feature, calls->rows, most);
        for (size_t row = 0; missing && missing <= most && row < calls->rows; row++)
            lacks[row] += isnan(feature->values[row]) != 0;
    }
    for (; count < most && count + LEAST_COMPLETE < calls->rows; count++) {
        size_t worst = gsl_stats_uint_max_index(lacks, 1, calls->rows);
        if (!lacks[worst])
            break;
        lacks[worst] = 0;
        is_incomplete[worst] = TRUE;
    }
    return count;
}

PlCalls *pl_complete_calls(const PlCalls *calls)
{
    g_autofree gboolean *is_incomplete = g_new0(gboolean, calls->rows);
    size_t count = mark_incomplete(calls, is_incomplete);
    if (!count)
        return NULL;
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    PlCalls *complete = pl_calls_new(calls->function, calls->rows - count);
    for (size_t row = 0; row < calls->rows; row++) {
        if (!is_incomplete[row]) {
            complete->weights[rows->len] = calls->weights[row];
            g_array_append_val(rows, row);
        }
    }
    complete->location = g_strdup(calls->location);
    complete->total_calls = calls->total_calls;
    complete->total_ns = calls->total_ns;
    copy_columns(complete->metrics, calls->metrics, rows);
    copy_columns(complete->features, calls->features, rows);
    return complete;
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
        if (count_missing(pl_column_find(calls->features, named->pdata[i]), calls->rows, G_MAXSIZE) >
            count_missing(pl_column_find(complete->features, named->pdata[i]), complete->rows, G_MAXSIZE))
            return FALSE;
    return greatest_cost(calls, law->metric) > greatest_cost(complete, law->metric);
}
