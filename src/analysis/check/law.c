/* Sorts calls into a law's cases, runs the tests on each, and notes what they could not cover. */
#include "analysis/check/tests.h"

#include <math.h>
#include <string.h>

/* How a case's chance of a false alarm is shared among its tests. */
static const double LEVEL_PART = 0.7, MIXTURE_PART = 0.1, TAIL_PART = 0.1, OUTSIDE_PART = 0.1;
/* Fewer timings than this, in either run, could all have been pre-empted. */
static const double FEWEST_TIMINGS = 3;

/* Whether the case holds only because the input has no such feature at all, as after a rename. */
static gboolean rests_on_absence(const PlTrial *trial, const PlCase *branch)
{
    for (guint i = 0; i < branch->when->len; i++) {
        if (!pl_column_find(trial->columns, g_array_index(branch->when, PlCondition, i).feature))
            return TRUE;
    }
    return FALSE;
}

static gboolean predicts(const PlCase *branch, PlRow row)
{
    for (guint i = 0; i < branch->components->len; i++) {
        if (!isfinite(pl_formula_value(&((const PlComponent *)branch->components->pdata[i])->formula, row)))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *pl_trial_batches(const PlTrial *trial, PlBatch **unmatched)
{
    const PlLaw *law = trial->contract->law;
    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)pl_batch_free);
    for (guint i = 0; i < 2 * law->cases->len; i++)
        g_ptr_array_add(batches, pl_batch_new((int)(i / 2), i % 2 == 1));
    *unmatched = pl_batch_new(-1, FALSE);
    for (size_t i = 0; i < trial->calls->rows; i++) {
        PlCall call = { i, trial->calls->weights[i], trial->metric->values[i] / trial->speed };
        if (!isfinite(call.cost) || !(call.weight > 0))
            continue;
        PlRow row = { trial->columns, i };
        int index = pl_law_find_case(law, row);
        const PlCase *branch = index < 0 ? NULL : law->cases->pdata[index];
        if (!branch && trial->contract->kind != PL_CONTRACT_LAW)
            continue;
        if (!branch || rests_on_absence(trial, branch) || !predicts(branch, row))
            pl_batch_add(*unmatched, call);
        else
            pl_batch_add(batches->pdata[2 * index + (pl_first_unseen(law, branch, row) != NULL)], call);
    }
    return batches;
}

double pl_trial_level(const PlTrial *trial, const GPtrArray *batches)
{
    /* Calls outside the seen range count only if there are no others. */
    for (guint side = 0; side < 2; side++) {
        double sum = 0, total = 0;
        for (guint i = side; i < batches->len; i += 2) {
            const PlBatch *batch = batches->pdata[i];
            if (!batch->count)
                continue;
            g_autoptr(PlForecast) forecast = pl_forecast_new(trial, batch, PL_OFFSETS_NONE);
            guint mode = pl_forecast_likeliest_mode(forecast);
            g_autoptr(PlGauge) gauge = pl_gauge_new_bare(forecast, mode, 0.5);
            sum += pl_batch_weight(batch) * pl_gauge_shift(gauge, (PlGroup){ .batch = batch });
            total += pl_batch_weight(batch);
        }
        if (total > 0)
            return sum / total;
    }
    return NAN;
}

static gboolean has_effect(const PlVerdict *verdict, guint first, PlEffect effect)
{
    for (guint i = first; i < verdict->findings->len; i++) {
        if (((const PlFinding *)verdict->findings->pdata[i])->effect == effect)
            return TRUE;
    }
    return FALSE;
}

static void test_inside(PlTrial *trial, PlForecast *upper, double alpha)
{
    guint first = trial->verdict->findings->len;
    if (upper->modes > 1) {
        g_autoptr(PlForecast) plain = pl_forecast_new(trial, upper->batch, PL_OFFSETS_NONE);
        pl_test_mixture(trial, plain, MIXTURE_PART * alpha);
        memcpy(upper->probabilities, plain->probabilities, sizeof upper->probabilities);
    }
    pl_test_level(trial, upper, 1, LEVEL_PART * alpha);
    /* Whatever moves all calls moves the slowest too, and saying so twice would not help. */
    if (!has_effect(trial->verdict, first, PL_EFFECT_WORSE) &&
        !has_effect(trial->verdict, first, PL_EFFECT_DOUBTFUL))
        pl_test_tail(trial, upper, TAIL_PART * alpha);
    if (has_effect(trial->verdict, first, PL_EFFECT_WORSE))
        return;
    g_autoptr(PlForecast) lower = pl_forecast_new(trial, upper->batch, PL_OFFSETS_DOWN);
    memcpy(lower->probabilities, upper->probabilities, sizeof lower->probabilities);
    pl_test_level(trial, lower, -1, LEVEL_PART * alpha);
}

static gboolean test_batch(PlTrial *trial, const PlBatch *batch, double alpha)
{
    const PlCase *branch = trial->contract->law->cases->pdata[batch->case_index];
    double fewest = pl_is_timing(trial->contract->law) ? FEWEST_TIMINGS : 1;
    if (pl_group_size((PlGroup){ .batch = batch }).effective < fewest ||
        (branch->calls && (double)branch->calls < fewest))
        return FALSE;
    trial->verdict->tested_calls += batch->count;
    g_autoptr(PlForecast) upper = pl_forecast_new(trial, batch, PL_OFFSETS_UP);
    if (batch->outside)
        pl_test_level(trial, upper, 1, OUTSIDE_PART * alpha);
    else
        test_inside(trial, upper, alpha);
    return TRUE;
}

static void note_outside(PlTrial *trial, const PlBatch *batch, double total)
{
    const PlLaw *law = trial->contract->law;
    const PlCase *branch = law->cases->pdata[batch->case_index];
    PlFinding *finding = pl_trial_add(trial, PL_FINDING_OUTSIDE, PL_EFFECT_NOTE, batch->case_index);
    finding->outside = TRUE;
    finding->calls = batch->count;
    finding->share = pl_batch_weight(batch) / total;
    const PlSeen *first = pl_first_unseen(law, branch, (PlRow){ trial->columns, batch->calls[0].row });
    const PlColumn *column = pl_column_find(trial->columns, first->feature);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < batch->count; i++) {
        low = fmin(low, column->values[batch->calls[i].row]);
        high = fmax(high, column->values[batch->calls[i].row]);
    }
    pl_finding_set_range(finding, column->name, column->labels ? NAN : low, column->labels ? NAN : high);
    if (column->labels)
        finding->where.label = g_strdup(column->labels->pdata[(guint)column->values[batch->calls[0].row]]);
}

void pl_check_law(PlTrial *trial, const GPtrArray *batches, double total)
{
    guint cases = batches->len / 2;
    trial->verdict->ratio = exp(pl_trial_level(trial, batches));
    for (guint i = 0; i < cases; i++) {
        const PlBatch *inside = batches->pdata[2 * i], *outside = batches->pdata[2 * i + 1];
        gboolean tested = test_batch(trial, inside, trial->alpha / cases);
        tested |= test_batch(trial, outside, trial->alpha / cases);
        size_t count = inside->count + outside->count;
        if (!tested && (count || !isnan(trial->verdict->ratio)))
            pl_trial_add(trial, count ? PL_FINDING_FEW_CALLS : PL_FINDING_EMPTY_CASE, PL_EFFECT_NOTE, (int)i)
                ->calls = count;
        if (outside->count)
            note_outside(trial, outside, total);
    }
}
