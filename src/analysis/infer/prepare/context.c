#include "analysis/infer/prepare/context.h"

#include "analysis/trend/trend.h"
#include "data/law/evaluate.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

enum { SCREENED_CALLS = 200, LEAST_CALLS = 4, LEAST_CALLS_OF_MANY = 20, LEAST_FOOTPRINT_RANGE = 256 };
static const double LEAST_CORRELATION = 0.35;

GPtrArray *pl_own_features(const PlCalls *calls)
{
    GPtrArray *own = g_ptr_array_new();
    for (guint i = 0; i < calls->features->len; i++)
        if (!(((const PlColumn *)calls->features->pdata[i])->descriptor.origin & PL_ORIGIN_CONTEXT))
            g_ptr_array_add(own, calls->features->pdata[i]);
    return own;
}

/* By Spearman's rank correlation, on evenly spaced calls. */
static gboolean follows_misfit(const PlCalls *calls, const PlColumn *metric, const PlLaw *law,
                               const PlColumn *feature)
{
    size_t present = 0, count = 0;
    for (size_t row = 0; row < calls->rows; row++)
        present += !isnan(feature->values[row]);
    if (present < CLAMP(calls->rows / 2, LEAST_CALLS, LEAST_CALLS_OF_MANY) ||
        gsl_stats_min(feature->values, 1, calls->rows) == gsl_stats_max(feature->values, 1, calls->rows))
        return FALSE;
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    double values[SCREENED_CALLS], misfits[SCREENED_CALLS], work[2 * SCREENED_CALLS];
    for (size_t row = 0, seen = 0; row < calls->rows; row++) {
        if (isnan(feature->values[row]) || seen++ % (present / SCREENED_CALLS + 1))
            continue;
        values[count] = feature->values[row];
        misfits[count] = metric->values[row] / pl_law_quantile(law, (PlRow){ columns, row }, 0.5);
        count += isfinite(misfits[count]) != 0;
    }
    return feature->labels || (count >= LEAST_CALLS && fabs(gsl_stats_spearman(values, 1, misfits, 1, count,
                                                                               work)) > LEAST_CORRELATION);
}

/* Footprints that differ by a few fields tell which path a call took, and not how large its input was. */
static gboolean varies_as_a_size(const PlColumn *footprint, size_t rows)
{
    double least = INFINITY, most = 0;
    for (size_t row = 0; row < rows; row++) {
        least = fmin(least, footprint->values[row]);
        most = fmax(most, footprint->values[row]);
    }
    return most - least >= LEAST_FOOTPRINT_RANGE;
}

PlCalls *pl_calls_in_context(const PlCalls *calls, const PlColumn *metric, const PlLaw *law)
{
    PlCalls offered = *calls;
    g_autoptr(GPtrArray) features = offered.features = pl_own_features(calls);
    guint own = features->len;
    const PlColumn *sparse = NULL;
    for (guint i = 0; i < calls->features->len; i++) {
        PlColumn *feature = calls->features->pdata[i];
        const PlDescriptor *descriptor = &feature->descriptor;
        /* Anything that drifts follows the index a little. */
        if (!(descriptor->origin & PL_ORIGIN_CONTEXT) ||
            (descriptor->origin & PL_ORIGIN_FOOTPRINT && !varies_as_a_size(feature, calls->rows)) ||
            !(descriptor->origin & PL_ORIGIN_ORDER ? pl_find_trend(calls, metric, NULL).power
                                                   : follows_misfit(calls, metric, law, feature)))
            continue;
        g_ptr_array_add(features, feature);
        for (size_t row = 0; descriptor->is_known_at_end && row < calls->rows; row++)
            sparse = isnan(feature->values[row]) ? feature : sparse;
    }
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t row = 0; row < calls->rows && features->len > own; row++)
        if (!sparse || !isnan(sparse->values[row]))
            g_array_append_val(rows, row);
    return rows->len ? pl_calls_select(&offered, (const size_t *)rows->data, rows->len) : NULL;
}
