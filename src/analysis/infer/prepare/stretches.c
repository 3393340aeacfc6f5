#include "analysis/infer/prepare/stretches.h"

#include "analysis/stats/blocks.h"

#include <math.h>

enum { MOST_STRETCHES = PL_MOST_RUNS * PL_BLOCKS, LEAST_REPEATS = 3 };

static gboolean repeats_last_call(const PlCalls *calls, size_t row)
{
    for (guint i = 0; row && i < calls->features->len; i++) {
        const PlColumn *column = calls->features->pdata[i];
        if (!column->descriptor.is_noisy && islessgreater(column->values[row], column->values[row - 1]))
            return FALSE;
    }
    return row && pl_calls_provenance(calls, row).run == pl_calls_provenance(calls, row - 1).run;
}

/* Whether each input is repeated in a row, as benchmark tools do it. */
static gboolean comes_in_repeats(const PlCalls *calls, size_t runs)
{
    size_t series = 0, most = MIN(calls->rows / LEAST_REPEATS, PL_MOST_RUNS);
    for (size_t row = 0; row < calls->rows && series <= most; row++)
        series += !repeats_last_call(calls, row);
    return series > runs && series <= most;
}

PlStretches pl_stretches_of(const PlCalls *calls)
{
    /* Numbers from 1 the runs in which this function was called. */
    g_autofree guint32 *numbers = g_new0(guint32, calls->runs ? MAX(calls->runs->len, 1) : 1);
    size_t runs = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        guint32 *number = &numbers[pl_calls_provenance(calls, row).run];
        *number = *number ? *number : ++runs;
    }
    runs = MAX(runs, 1);
    PlStretches stretches = { g_new(guint16, calls->rows), g_new(guint8, MOST_STRETCHES), 0,
                              MIN(runs, PL_MOST_RUNS) };
    guint16 found[PL_MOST_RUNS][PL_BLOCKS] = { 0 };
    gboolean by_input = comes_in_repeats(calls, runs);
    for (size_t row = 0; row < calls->rows; row++) {
        size_t run = (size_t)(numbers[pl_calls_provenance(calls, row).run] - 1) * stretches.run_count / runs;
        guint16 *stretch = &found[run][by_input ? 0 : row * PL_BLOCKS / calls->rows];
        if (!*stretch || (by_input && !repeats_last_call(calls, row))) {
            stretches.runs[stretches.count++] = run;
            *stretch = stretches.count;
        }
        stretches.of_row[row] = *stretch - 1;
    }
    return stretches;
}

void pl_stretches_clear(PlStretches *stretches)
{
    g_free(stretches->of_row);
    g_free(stretches->runs);
}

gboolean pl_is_fixed_within_runs(const PlStretches *stretches, const PlColumn *column, const size_t *rows,
                                 size_t count)
{
    const double *values[PL_MOST_RUNS] = { 0 };
    for (size_t i = 0; i < count; i++) {
        const double **last = &values[stretches->runs[stretches->of_row[rows[i]]]],
                     *value = &column->values[rows[i]];
        if (*last && **last != *value && !(isnan(**last) && isnan(*value)))
            return FALSE;
        *last = value;
    }
    return TRUE;
}
