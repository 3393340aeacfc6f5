#include "analysis/infer/diagnose/outliers.h"

#include "analysis/infer/search/scan.h"
#include "data/law/evaluate.h"

#include <math.h>

enum { LEAST_STRAYS = 8, WANTED_STRAYS = 120 };
static const double STRAY_WIDTHS = 5, LEAST_TIME_GAP = 0.7, LEAST_COUNT_GAP = 0.05;
/* Of the smaller side of a cut that shows a pattern, this share are strays. */
static const double LEAST_PURITY = 0.7;

/* The cost over the nearest mode's median if the call is far from every mode, else NAN. */
static double excess_if_stray(const PlCase *branch, PlRow row, double cost, const PlScale *scale)
{
    double least_gap = scale->noisy ? LEAST_TIME_GAP : LEAST_COUNT_GAP, excess = INFINITY;
    for (guint k = 0; k < branch->components->len; k++) {
        const PlComponent *component = branch->components->pdata[k];
        double median = pl_formula_value(&component->formula, row), gap = fabs(cost - median);
        double reach = STRAY_WIDTHS * component->spread.width;
        double smaller = MIN(fabs(cost), fabs(median)) + scale->knee;
        if (!(gap > least_gap * smaller) ||
            gap <= (component->spread.absolute ? reach : expm1(reach) * smaller))
            return NAN;
        excess = gap < fabs(excess) ? cost - median : excess;
    }
    return excess;
}

PlStrays pl_find_strays(const PlStudy *study, const PlLaw *law)
{
    const PlCalls *calls = study->calls;
    PlStrays strays = { .flags = g_new0(guint8, calls->rows) };
    g_autoptr(GPtrArray) columns = pl_law_columns(law, calls);
    double all_calls = 0, all_cost = 0;
    for (size_t i = 0; i < calls->rows; i++) {
        PlRow row = { columns, i };
        int index = pl_study_has_row(study, i) ? pl_law_find_case(law, row) : -1;
        if (index < 0)
            continue;
        double cost = study->metric->values[i], weight = calls->weights[i];
        double excess = excess_if_stray(law->cases->pdata[index], row, cost, &study->scale);
        all_calls += weight;
        all_cost += weight * fabs(cost);
        if (isnan(excess))
            continue;
        strays.flags[i] = TRUE;
        strays.rows++;
        strays.call_share += weight;
        strays.cost_share += weight * fmax(excess, 0);
    }
    strays.call_share /= all_calls;
    strays.cost_share = all_cost > 0 ? strays.cost_share / all_cost : 0;
    return strays;
}

void pl_strays_clear(PlStrays *strays)
{
    g_free(strays->flags);
}

double *pl_stress_strays(const PlStudy *study, const PlStrays *strays)
{
    const PlCalls *calls = study->calls;
    double mass = study->sample.mass, total = 0, wanted = (double)MIN(strays->rows, WANTED_STRAYS);

    if (strays->rows < LEAST_STRAYS || 2 * strays->call_share * mass > wanted)
        return NULL;
    for (size_t i = 0; i < calls->rows; i++)
        total += pl_study_has_row(study, i) ? calls->weights[i] : 0;
    double *weights = g_memdup2(calls->weights, calls->rows * sizeof(double));
    for (size_t i = 0; i < calls->rows; i++) {
        if (strays->flags[i])
            weights[i] = fmax(weights[i], total / mass * wanted / (double)strays->rows);
    }
    return weights;
}

gboolean pl_strays_have_pattern(const PlStudy *study, const PlStrays *strays)
{
    g_autoptr(PlFrame) frame = pl_frame_of_study(study);
    g_autofree double *preference = g_new(double, frame->size);
    for (size_t i = 0; i < frame->size; i++)
        preference[i] = strays->flags[frame->rows[i]] ? 1 : -1;
    g_autoptr(GArray) cuts = pl_scan_cuts(frame, preference, NULL);
    if (!cuts->len)
        return FALSE;
    PlCut *cut = &g_array_index(cuts, PlCut, 0);
    pl_scan_sharpen(frame, preference, NULL, cut);
    g_autofree guint8 *sides = pl_cut_sides(cut, frame);
    double masses[2] = { 0 }, stray_masses[2] = { 0 };
    for (size_t i = 0; i < frame->size; i++) {
        masses[sides[i]] += frame->weights[i];
        stray_masses[sides[i]] += strays->flags[frame->rows[i]] * frame->weights[i];
    }
    int rare = masses[1] < masses[0];
    return cut->gain > 0 && stray_masses[rare] > LEAST_PURITY * masses[rare];
}

gboolean pl_strays_fell(const PlStrays *before, const PlStrays *after)
{
    return after->rows + LEAST_STRAYS / 2 <= before->rows && after->call_share < before->call_share;
}
