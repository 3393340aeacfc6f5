#include "analysis/infer/diagnose/outliers.h"

#include "analysis/infer/search/scan.h"
#include "data/law/evaluate.h"

#include <math.h>

enum { LEAST_OUTLIERS = 8, WANTED_OUTLIERS = 120 };
static const double OUTLIER_WIDTHS = 5, LEAST_TIME_GAP = 0.7, LEAST_COUNT_GAP = 0.05;
/* Of the smaller side of a cut that shows a pattern, this share are outliers. */
static const double LEAST_PURITY = 0.7;

/* The cost over the nearest mode's median if the call is far from every mode, else NAN. */
static double excess_if_outlier(const PlCase *branch, PlRow row, double cost, const PlCostScale *scale)
{
    double least_gap = scale->noisy ? LEAST_TIME_GAP : LEAST_COUNT_GAP, excess = INFINITY;
    for (guint k = 0; k < branch->components->len; k++) {
        const PlComponent *component = branch->components->pdata[k];
        double median = pl_formula_value(&component->formula, row), gap = fabs(cost - median);
        double reach = OUTLIER_WIDTHS * component->spread.width;
        double smaller = MIN(fabs(cost), fabs(median)) + scale->knee;
        if (!(gap > least_gap * smaller) ||
            gap <= (component->spread.absolute ? reach : expm1(reach) * smaller))
            return NAN;
        excess = gap < fabs(excess) ? cost - median : excess;
    }
    return excess;
}

PlOutliers pl_find_outliers(const PlDataset *dataset, const PlLaw *law)
{
    const PlCalls *calls = dataset->calls;
    PlOutliers outliers = { .flags = g_new0(guint8, calls->rows) };
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    double all_calls = 0, all_cost = 0;
    for (size_t i = 0; i < calls->rows; i++) {
        PlRow row = { columns, i };
        int index = pl_dataset_has_row(dataset, i) ? pl_law_find_case(law, row) : -1;
        if (index < 0)
            continue;
        double cost = dataset->metric->values[i], weight = calls->weights[i];
        double excess = excess_if_outlier(law->cases->pdata[index], row, cost, &dataset->scale);
        all_calls += weight;
        all_cost += weight * fabs(cost);
        if (isnan(excess))
            continue;
        outliers.flags[i] = TRUE;
        outliers.rows++;
        outliers.call_share += weight;
        outliers.cost_share += weight * fmax(excess, 0);
    }
    outliers.call_share /= all_calls;
    outliers.cost_share = all_cost > 0 ? outliers.cost_share / all_cost : 0;
    return outliers;
}

void pl_outliers_clear(PlOutliers *outliers)
{
    g_free(outliers->flags);
}

double *pl_oversample_outliers(const PlDataset *dataset, const PlOutliers *outliers)
{
    const PlCalls *calls = dataset->calls;
    double mass = dataset->sample.mass, total = 0, wanted = (double)MIN(outliers->rows, WANTED_OUTLIERS);

    if (outliers->rows < LEAST_OUTLIERS || 2 * outliers->call_share * mass > wanted)
        return NULL;
    for (size_t i = 0; i < calls->rows; i++)
        total += pl_dataset_has_row(dataset, i) ? calls->weights[i] : 0;
    double *weights = g_memdup2(calls->weights, calls->rows * sizeof(double));
    for (size_t i = 0; i < calls->rows; i++) {
        if (outliers->flags[i])
            weights[i] = fmax(weights[i], total / mass * wanted / (double)outliers->rows);
    }
    return weights;
}

gboolean pl_outliers_have_pattern(const PlDataset *dataset, const PlOutliers *outliers)
{
    g_autoptr(PlSubset) subset = pl_subset_of_dataset(dataset);
    g_autofree double *preference = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++)
        preference[i] = outliers->flags[subset->rows[i]] ? 1 : -1;
    g_autoptr(GArray) cuts = pl_scan_cuts(subset, preference, NULL);
    if (!cuts->len)
        return FALSE;
    PlCutpoint *cut = &g_array_index(cuts, PlCutpoint, 0);
    pl_scan_sharpen(subset, preference, NULL, cut);
    g_autofree guint8 *sides = pl_cutpoint_sides(cut, subset);
    double masses[2] = { 0 }, outlier_masses[2] = { 0 };
    for (size_t i = 0; i < subset->size; i++) {
        masses[sides[i]] += subset->weights[i];
        outlier_masses[sides[i]] += outliers->flags[subset->rows[i]] * subset->weights[i];
    }
    int rare = masses[1] < masses[0];
    return cut->gain > 0 && outlier_masses[rare] > LEAST_PURITY * masses[rare];
}

gboolean pl_outliers_fell(const PlOutliers *before, const PlOutliers *after)
{
    return after->rows + LEAST_OUTLIERS / 2 <= before->rows && after->call_share < before->call_share;
}
