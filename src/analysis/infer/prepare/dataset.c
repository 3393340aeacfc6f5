#include "analysis/infer/prepare/dataset.h"

#include "analysis/infer/prepare/collinear.h"
#include "analysis/infer/prepare/complexity.h"
#include "analysis/stats/blocks.h"
#include "analysis/stats/lattice.h"
#include "analysis/stats/quantile.h"
#include "analysis/stats/random_effects.h"

#include <math.h>
#include <string.h>

/* With the knee this many ticks up, rounding to a tick is at most a 5% error on the scale. */
static const double KNEE_TICKS = 8;
static const double LEAST_NEGATIVE_SHARE = 0.01, KNEE_BELOW_LEAST = 0.01;

double pl_rounding_step(const PlColumn *metric, size_t rows)
{
    double known = metric->descriptor.resolution;
    return !metric->descriptor.is_noisy ? 0 : known > 1 ? known : pl_lattice_step(metric->values, rows);
}

static PlCostScale find_scale(const PlDataset *dataset)
{
    size_t n = dataset->sample.size, negatives = 0;
    g_autofree double *costs = g_new(double, n);
    double least = INFINITY;
    for (size_t i = 0; i < n; i++) {
        costs[i] = dataset->metric->values[dataset->sample.rows[i]];
        negatives += costs[i] < 0;
        least = costs[i] != 0 ? fmin(least, fabs(costs[i])) : least;
    }
    g_autofree guint32 *order = pl_sort_order(costs, n);
    PlCostScale scale = { .noisy = dataset->metric->descriptor.is_noisy,
                          .has_negatives = (double)negatives > LEAST_NEGATIVE_SHARE * (double)n };
    scale.tick = pl_rounding_step(dataset->metric, dataset->calls->rows);
    scale.knee = isinf(least) ? 1 : costs[order[0]] > 0 ? KNEE_BELOW_LEAST * least : least;
    /* Costs that cross zero have noise of their own size there. */
    if (scale.has_negatives)
        scale.knee = fmax(scale.knee, fmin(-4 * costs[order[negatives / 2]], costs[order[n - 1]] / 2));
    scale.knee = fmax(scale.knee, KNEE_TICKS * scale.tick);
    return scale;
}

static void bin_labels(PlBinnedFeature *feature, const double *values, size_t n)
{
    guint count = feature->column->labels->len;
    g_autofree double *rarity = g_new0(double, count);
    for (size_t i = 0; i < n; i++) {
        if (!isnan(values[i]))
            rarity[(guint)values[i]]--;
    }
    g_autofree guint32 *order = pl_sort_order(rarity, count);
    feature->label_bins = g_new(guint8, count);
    for (guint i = 0; i < count; i++)
        feature->label_bins[order[i]] = MIN(i, PL_MISSING_BIN - 1);
    for (size_t i = 0; i < n; i++)
        feature->bins[i] = isnan(values[i]) ? PL_MISSING_BIN : feature->label_bins[(guint)values[i]];
    feature->bin_count = MIN(count, PL_MISSING_BIN);
    feature->discrete = feature->has_names = TRUE;
}

/* Bins are narrowest at both ends of the range, where rare cases are. */
static double bin_end(int bin, size_t n)
{
    return (double)n * (1 - cos(G_PI * (bin + 1) / PL_MISSING_BIN)) / 2;
}

static void bin_numbers(PlBinnedFeature *feature, const double *values, size_t n)
{
    g_autofree double *keys = g_new(double, n);
    for (size_t i = 0; i < n; i++) {
        keys[i] = isnan(values[i]) ? INFINITY : values[i];
        feature->present += !isnan(values[i]);
        feature->bins[i] = PL_MISSING_BIN;
    }
    g_autofree guint32 *order = pl_sort_order(keys, n);
    size_t distinct = 1;
    for (size_t i = 1; i < feature->present; i++)
        distinct += keys[order[i]] != keys[order[i - 1]];
    const PlDescriptor *descriptor = &feature->column->descriptor;
    feature->discrete = distinct <= PL_MISSING_BIN;
    /* A few files have a few sizes, but no program looks for one of them. */
    feature->has_names =
        feature->discrete && !(descriptor->is_per_run && descriptor->origin & PL_ORIGIN_LENGTH);
    for (size_t i = 0; i < feature->present; i++)
        feature->has_names &= keys[order[i]] == trunc(keys[order[i]]);
    feature->order = g_new(guint16, feature->present);

    int bin = 0, step = 0;
    double end = bin_end(step, feature->present);
    for (size_t i = 0; i < feature->present; i++) {
        double value = keys[order[i]];
        if (i && value != feature->tops[bin] && (feature->discrete || (double)i >= end)) {
            bin++;
            while (!feature->discrete && (double)i >= end)
                end = bin_end(++step, feature->present);
        }
        feature->order[i] = order[i];
        feature->bins[order[i]] = bin;
        feature->tops[bin] = value;
    }
    feature->bin_count = bin + 1;

    size_t zeros = 0;
    while (zeros < feature->present && keys[order[zeros]] == 0)
        zeros++;
    if (distinct > 2 && keys[order[zeros]] > 0) {
        feature->least_size = keys[order[zeros]];
        feature->knots_per_octave =
            fmin(1, (PL_SPLINE_SIZE - PL_SPLINE_REACH) / log2(feature->tops[bin] / feature->least_size));
    }
}

static gboolean varies(const PlColumn *column, const PlRowSample *sample)
{
    double first = column->values[sample->rows[0]];
    for (size_t i = 1; i < sample->size; i++) {
        double value = column->values[sample->rows[i]];
        /* A gap in the machine's state tells only of the recording. */
        if (islessgreater(value, first) ||
            (!isnan(value) != !isnan(first) && !(column->descriptor.origin & PL_ORIGIN_MACHINE)))
            return TRUE;
        first = isnan(first) ? value : first;
    }
    return FALSE;
}

static void add_feature(PlDataset *dataset, PlCollinearIndex *collinear, PlColumn *column)
{
    int original = column->labels ? -1 : pl_collinear_index_find(collinear, column);
    if (original >= 0) {
        g_ptr_array_add(dataset->features[original].collinear, column);
        return;
    }
    size_t n = dataset->sample.size;
    g_autofree double *values = g_new(double, n);
    for (size_t i = 0; i < n; i++)
        values[i] = column->values[dataset->sample.rows[i]];
    PlFeatureCategory category =
        column->labels ? PL_CATEGORY_ORDINARY : pl_screen_feature(&column->descriptor, values, n);
    if (category == PL_CATEGORY_ADDRESS)
        return;
    gboolean has_gaps = FALSE;
    for (size_t row = 0; row < dataset->calls->rows; row++) {
        has_gaps |= isnan(column->values[row]);
        if (fabs(column->values[row]) > PL_LARGEST_VALUE)
            return;
    }

    if (!column->labels)
        pl_collinear_index_add(collinear, column, dataset->feature_count);
    PlBinnedFeature *feature = &dataset->features[dataset->feature_count++];
    *feature = (PlBinnedFeature){ .column = column,
                                  .collinear = g_ptr_array_new(),
                                  .complexity = pl_feature_complexity(&column->descriptor),
                                  .category = category,
                                  .has_gaps = has_gaps,
                                  .bins = g_new(guint8, n) };
    (column->labels ? bin_labels : bin_numbers)(feature, values, n);
    feature->is_per_run = dataset->stretches.run_count > 1 &&
                          pl_is_fixed_within_runs(&dataset->stretches, column, dataset->sample.rows, n);
    feature->is_code = feature->bin_count > 2 && feature->bin_count <= PL_MOST_CODES &&
                       column->descriptor.hints & PL_HINT_CODE;
    for (size_t i = 0; i < n; i++)
        values[i] = MIN(feature->bins[i], feature->bin_count);
    feature->drift_share = dataset->scale.noisy ? pl_drift(values, dataset->sample.weights, n).share : 0;
}

gboolean pl_dataset_has_row(const PlDataset *dataset, size_t row)
{
    return fabs(dataset->metric->values[row]) <= PL_LARGEST_VALUE && dataset->calls->weights[row] > 0;
}

PlDataset *pl_dataset_new(const PlCalls *calls, const PlColumn *metric, const double *weights, size_t limit)
{
    g_autoptr(PlDataset) dataset = g_new0(PlDataset, 1);
    *dataset = (PlDataset){ .calls = calls, .metric = metric, .weights = weights };
    g_autofree guint8 *usable = g_new(guint8, calls->rows);
    for (size_t row = 0; row < calls->rows; row++)
        usable[row] = pl_dataset_has_row(dataset, row);
    dataset->sample = pl_sample_rows(weights, usable, TRUE, calls->rows, limit);
    if (!dataset->sample.size)
        return NULL;
    dataset->scale = find_scale(dataset);
    dataset->stretches = pl_stretches_of(calls);

    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (guint i = 0; i < calls->features->len; i++) {
        PlColumn *column = calls->features->pdata[i];
        if (pl_column_is_input(column) && varies(column, &dataset->sample))
            g_ptr_array_add(columns, column);
    }
    dataset->has_varied_inputs = columns->len > 0;
    pl_sort_simplest_first(columns);
    dataset->features = g_new0(PlBinnedFeature, columns->len);
    g_autoptr(PlCollinearIndex) collinear = pl_collinear_index_new(&dataset->sample, calls->rows);
    for (guint i = 0; i < columns->len; i++)
        add_feature(dataset, collinear, columns->pdata[i]);
    return g_steal_pointer(&dataset);
}

void pl_dataset_free(PlDataset *dataset)
{
    for (int i = 0; i < dataset->feature_count; i++) {
        g_ptr_array_unref(dataset->features[i].collinear);
        g_free(dataset->features[i].bins);
        g_free(dataset->features[i].label_bins);
        g_free(dataset->features[i].order);
    }
    g_free(dataset->features);
    pl_stretches_clear(&dataset->stretches);
    pl_row_sample_clear(&dataset->sample);
    g_free(dataset);
}
