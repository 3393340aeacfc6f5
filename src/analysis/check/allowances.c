#include "analysis/check/allowances.h"

#include "analysis/check/law.h"
#include "analysis/check/tests.h"
#include "data/law/text.h"

#include <math.h>

/* Offsets are kept if they are this large and this significant. */
static const double LEAST_OFFSET = 0.03, OFFSET_SCORE = 2.5, LOWEST_OFFSET = -0.99;
enum { OFFSET_DIGITS = 2 };
/* Larger swings come from phases of the program, and must not blind the check. */
static const double GREATEST_SWING = 1, SWING_SCORE = 3;
enum { FEWEST_IN_STRETCH = 30 };

/* The largest significant shift of any common mode in @direction, as a deviation; 0 for none. */
static double find_offset(const GPtrArray *by_mode, PlGroup group, int direction)
{
    double largest = 0;
    for (guint i = 0; i < by_mode->len; i++) {
        const PlResiduals *residuals = by_mode->pdata[i];
        double size = direction * pl_residuals_shift(residuals, group),
               above = pl_residuals_expected_share(residuals, group);
        if (!(size > fmax(LEAST_OFFSET, largest)))
            continue;
        g_autofree gboolean *marked = pl_residuals_mark(residuals, group, direction * G_MINDOUBLE);
        if (pl_share_score(pl_group_share(group, marked, 1).share, pl_group_size(group).effective,
                           direction > 0 ? above : 1 - above, INFINITY) > OFFSET_SCORE)
            largest = size;
    }
    return CLAMP(pl_round_digits(expm1(direction * largest), OFFSET_DIGITS), LOWEST_OFFSET, G_MAXFLOAT);
}

/* Along @column, or for the whole case if that is NULL. It sees what the offsets before it have left. */
static void add_offsets(PlContract *contract, const PlContractTest *test, const PlBatch *batch,
                        const PlColumn *column, int direction)
{
    g_autoptr(PlForecast) forecast =
        pl_forecast_new(test, batch, direction > 0 ? PL_OFFSETS_UP : PL_OFFSETS_DOWN);
    g_autoptr(GPtrArray) by_mode = g_ptr_array_new_with_free_func((GDestroyNotify)pl_residuals_free);
    for (guint mode = 0; mode < forecast->modes; mode++) {
        if (pl_forecast_is_common(forecast, mode))
            g_ptr_array_add(by_mode, pl_residuals_new(forecast, mode, 0.5));
    }
    if (!column) {
        double deviation = find_offset(by_mode, (PlGroup){ .batch = batch }, direction);
        if (deviation != 0)
            pl_contract_add_offset(contract, (guint)batch->case_index, NULL, NAN, NAN, deviation);
        return;
    }
    g_autoptr(PlRanking) feature = pl_ranking_of_feature(batch, column);
    g_autoptr(GArray) bins = pl_batch_bins(batch, feature, PL_FEWEST_IN_RANGE);
    for (guint i = 0; i < bins->len; i++) {
        PlGroup bin = g_array_index(bins, PlGroup, i);
        double deviation = find_offset(by_mode, bin, direction);
        /* Up to the next bin, so that values between the two are covered. */
        if (i + 1 < bins->len && bin.high == trunc(bin.high))
            bin.high = fmax(bin.high, ceil(g_array_index(bins, PlGroup, i + 1).low) - 1);
        if (deviation != 0)
            pl_contract_add_offset(contract, (guint)batch->case_index, column->name, bin.low, bin.high,
                                   deviation);
    }
}

/* The slowest stretch of the run that chance does not explain. The first is left out, as a warm-up. */
static double find_swing(const PlContractTest *test, const PlBatch *batch)
{
    g_autoptr(PlForecast) forecast = pl_forecast_new(test, batch, PL_OFFSETS_UP);
    g_autoptr(PlResiduals) residuals = pl_residuals_new(forecast, pl_forecast_likeliest_mode(forecast), 0.5);
    g_autofree double *times = g_new(double, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        times[i] = (double)i / (double)batch->count;
    size_t count = MIN(batch->count / FEWEST_IN_STRETCH, PL_MOST_STRETCHES);
    double slowest = 0;
    for (size_t i = 1; i < count; i++) {
        PlGroup stretch = { batch, times, (double)i / (double)count, (double)(i + 1) / (double)count, FALSE };
        double p = 1 - pl_residuals_expected_share(residuals, stretch);
        double error = pl_share_error(p, pl_group_size(stretch).effective);
        if (p > SWING_SCORE * error &&
            pl_group_quantile(stretch, residuals->shifts, p - SWING_SCORE * error) > LEAST_OFFSET)
            slowest = fmax(slowest, pl_group_quantile(stretch, residuals->shifts, p - error));
    }
    return expm1(slowest);
}

void pl_find_allowances(const PlContractTest *test, PlContract *contract)
{
    g_autoptr(PlBatch) unmatched = NULL;
    g_autoptr(GPtrArray) batches = pl_sort_into_batches(test, &unmatched);
    contract->is_untestable = !pl_law_can_be_tested(test, batches);
    for (guint i = 0; i < batches->len; i += 2) {
        const PlBatch *batch = batches->pdata[i];
        for (guint j = 0; batch->count && j <= test->columns->len; j++) {
            const PlColumn *column = j < test->columns->len ? test->columns->pdata[j] : NULL;
            if (column && column->labels)
                continue;
            add_offsets(contract, test, batch, column, 1);
            add_offsets(contract, test, batch, column, -1);
        }
        double swing = batch->count && pl_law_is_noisy(contract->law) ? find_swing(test, batch) : 0;
        if (swing > LEAST_OFFSET)
            contract->swing =
                fmax(contract->swing, pl_round_digits(fmin(swing, GREATEST_SWING), OFFSET_DIGITS));
    }
}
