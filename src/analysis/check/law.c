#include "analysis/check/law.h"

#include "analysis/check/tests.h"

#include <math.h>
#include <string.h>

/* How a case's chance of a false alarm is shared among its tests. */
static const double LEVEL_PART = 0.7, MIXTURE_PART = 0.1, TAIL_PART = 0.1, OUTSIDE_PART = 0.1;
/* Fewer timings than this, in either run, could all have been pre-empted. */
static const double FEWEST_TIMINGS = 3;

/* Whether the case holds only because the input has no such feature at all, as after a rename. */
static gboolean rests_on_absence(const PlContractTest *test, const PlCase *branch)
{
    for (guint i = 0; i < branch->when->len; i++) {
        if (!pl_column_find(test->columns, g_array_index(branch->when, PlCondition, i).feature))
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

GPtrArray *pl_sort_into_batches(const PlContractTest *test, PlBatch **unmatched)
{
    const PlLaw *law = test->contract->law;
    GPtrArray *batches = g_ptr_array_new_with_free_func((GDestroyNotify)pl_batch_free);
    for (guint i = 0; i < 2 * law->cases->len; i++)
        g_ptr_array_add(batches, pl_batch_new((int)(i / 2), i % 2 == 1));
    *unmatched = pl_batch_new(-1, FALSE);
    const double *weights = test->steady_weights ? test->steady_weights : test->calls->weights;
    for (size_t i = 0; i < test->calls->rows; i++) {
        PlBatchCall call = { i, weights[i], test->metric->values[i] / test->speed };
        if (!isfinite(call.cost) || !(call.weight > 0))
            continue;
        PlRow row = { test->columns, i };
        int index = pl_law_find_case(law, row);
        const PlCase *branch = index < 0 ? NULL : law->cases->pdata[index];
        if (!branch && test->contract->kind != PL_CONTRACT_LAW)
            continue;
        if (!branch || rests_on_absence(test, branch) || !predicts(branch, row))
            pl_batch_add(*unmatched, call);
        else
            pl_batch_add(batches->pdata[2 * index + (pl_first_unseen(law, branch, row) != NULL)], call);
    }
    return batches;
}

double pl_typical_shift(const PlContractTest *test, const GPtrArray *batches)
{
    /* Calls outside the seen range count only if there are no others. */
    for (guint side = 0; side < 2; side++) {
        double sum = 0, total = 0;
        for (guint i = side; i < batches->len; i += 2) {
            const PlBatch *batch = batches->pdata[i];
            if (!batch->count)
                continue;
            g_autoptr(PlForecast) forecast = pl_forecast_new(test, batch, PL_OFFSETS_NONE);
            guint mode = pl_forecast_likeliest_mode(forecast);
            g_autoptr(PlResiduals) residuals = pl_residuals_new_bare(forecast, mode, 0.5);
            sum += pl_batch_weight(batch) * pl_residuals_shift(residuals, (PlGroup){ .batch = batch });
            total += pl_batch_weight(batch);
        }
        if (total > 0)
            return sum / total;
    }
    return NAN;
}

static void test_inside(PlContractTest *test, PlForecast *upper, double alpha)
{
    guint first = test->verdict->reasons->len;
    if (upper->modes > 1) {
        g_autoptr(PlForecast) bare = pl_forecast_new(test, upper->batch, PL_OFFSETS_NONE);
        pl_test_mixture(test, bare, MIXTURE_PART * alpha);
        memcpy(upper->probabilities, bare->probabilities, sizeof upper->probabilities);
    }
    pl_test_level(test, upper, 1, LEVEL_PART * alpha);
    /* Whatever moves all calls moves the slowest too, and saying so twice would not help. */
    if (!pl_verdict_has_effect(test->verdict, first, PL_EFFECT_WORSE) &&
        !pl_verdict_has_effect(test->verdict, first, PL_EFFECT_DOUBTFUL))
        pl_test_tail(test, upper, TAIL_PART * alpha);
    if (pl_verdict_has_effect(test->verdict, first, PL_EFFECT_WORSE))
        return;
    g_autoptr(PlForecast) lower = pl_forecast_new(test, upper->batch, PL_OFFSETS_DOWN);
    memcpy(lower->probabilities, upper->probabilities, sizeof lower->probabilities);
    pl_test_level(test, lower, -1, LEVEL_PART * alpha);
}

static gboolean has_enough_calls(const PlContractTest *test, const PlBatch *batch)
{
    const PlLaw *law = test->contract->law;
    const PlCase *branch = law->cases->pdata[batch->case_index];
    double fewest = pl_law_is_noisy(law) ? FEWEST_TIMINGS : 1;
    return pl_group_size((PlGroup){ .batch = batch }).effective >= fewest &&
           (!branch->calls || (double)branch->calls >= fewest);
}

gboolean pl_law_can_be_tested(const PlContractTest *test, const GPtrArray *batches)
{
    for (guint i = 0; i < batches->len; i++)
        if (has_enough_calls(test, batches->pdata[i]))
            return TRUE;
    return FALSE;
}

PlExcess pl_law_excess(const PlContractTest *test, const GPtrArray *batches)
{
    PlExcess excess = { 0 };
    for (guint i = 0; i < batches->len; i++) {
        const PlBatch *batch = batches->pdata[i];
        g_autoptr(PlForecast) forecast = pl_forecast_new(test, batch, PL_OFFSETS_NONE);
        for (size_t call = 0; call < batch->count; call++) {
            double expected = 0, weight = batch->calls[call].weight * test->speed;
            for (guint mode = 0; mode < forecast->modes; mode++)
                expected += forecast->probabilities[mode] * forecast->medians[mode][call];
            double beyond = weight * (batch->calls[call].cost - expected);
            excess = (PlExcess){ excess.expected + weight * expected, excess.value + beyond,
                                 pl_law_is_noisy(test->contract->law) || batch->calls[call].weight > 1
                                     ? hypot(excess.error, beyond)
                                     : excess.error };
        }
    }
    return excess;
}

/* One or two timings prove nothing good, but no machine makes each of them this much too long. */
static gboolean test_gross_change(PlContractTest *test, const PlBatch *batch)
{
    const PlLaw *law = test->contract->law;
    const PlCase *branch = law->cases->pdata[batch->case_index];
    if (!batch->count || !pl_is_duration(&law->descriptor) ||
        (branch->calls && (double)branch->calls < FEWEST_TIMINGS))
        return FALSE;
    g_autoptr(PlForecast) forecast = pl_forecast_new(test, batch, PL_OFFSETS_UP);
    double ratio = INFINITY;
    for (size_t i = 0; i < batch->count; i++) {
        double slowest = forecast->references[forecast->modes - 1][i];
        if (!(batch->calls[i].cost > PL_BEYOND_MACHINE_NOISE * slowest + PL_LONGEST_WAIT_NS))
            return FALSE;
        ratio = fmin(ratio, batch->calls[i].cost / slowest);
    }
    PlReason *reason = pl_add_reason(test, PL_REASON_LEVEL, PL_EFFECT_WORSE, batch->case_index);
    reason->outside = batch->outside;
    reason->ratio = ratio;
    test->verdict->tested_calls += reason->calls = batch->count;
    return TRUE;
}

static gboolean test_batch(PlContractTest *test, const PlBatch *batch, double alpha)
{
    if (!has_enough_calls(test, batch))
        return test_gross_change(test, batch);
    test->verdict->tested_calls += batch->count;
    g_autoptr(PlForecast) upper = pl_forecast_new(test, batch, PL_OFFSETS_UP);
    if (batch->outside)
        pl_test_level(test, upper, 1, OUTSIDE_PART * alpha);
    else
        test_inside(test, upper, alpha);
    return TRUE;
}

static void note_outside(PlContractTest *test, const PlBatch *batch, double total)
{
    const PlLaw *law = test->contract->law;
    const PlCase *branch = law->cases->pdata[batch->case_index];
    PlReason *reason = pl_add_reason(test, PL_REASON_OUTSIDE, PL_EFFECT_NOTE, batch->case_index);
    reason->outside = TRUE;
    reason->calls = batch->count;
    reason->share = pl_batch_weight(batch) / total;
    const PlSeen *first = pl_first_unseen(law, branch, (PlRow){ test->columns, batch->calls[0].row });
    const PlColumn *column = pl_column_find(test->columns, first->feature);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < batch->count; i++) {
        low = fmin(low, column->values[batch->calls[i].row]);
        high = fmax(high, column->values[batch->calls[i].row]);
    }
    pl_reason_set_range(reason, column->name, column->labels ? NAN : low, column->labels ? NAN : high);
    if (column->labels)
        reason->where.label = g_strdup(column->labels->pdata[(guint)column->values[batch->calls[0].row]]);
}

void pl_check_law(PlContractTest *test, const GPtrArray *batches, double total)
{
    guint cases = batches->len / 2;
    test->verdict->ratio = exp(pl_typical_shift(test, batches));
    test->verdict->excess = pl_law_excess(test, batches);
    for (guint i = 0; i < cases; i++) {
        const PlBatch *inside = batches->pdata[2 * i], *outside = batches->pdata[2 * i + 1];
        gboolean tested = test_batch(test, inside, test->alpha / cases);
        tested |= test_batch(test, outside, test->alpha / cases);
        size_t count = inside->count + outside->count;
        if (!tested && (count || !isnan(test->verdict->ratio)))
            pl_add_reason(test, count ? PL_REASON_FEW_CALLS : PL_REASON_EMPTY_CASE, PL_EFFECT_NOTE, (int)i)
                ->calls = count;
        if (outside->count)
            note_outside(test, outside, total);
    }
}
