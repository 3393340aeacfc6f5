/* What the calls behind a law show about its flaws and about the machine. A later check allows for both. */
#include "analyse/check_level.h"

#include "law/text.h"

#include <math.h>

/* Offsets are kept if they are this large and this significant. */
static const double LEAST_OFFSET = 0.03, OFFSET_SCORE = 2.5;
enum { OFFSET_DIGITS = 2 };
/* Larger swings come from phases of the program, and must not blind the check. */
static const double GREATEST_SWING = 1, SWING_SCORE = 3;
enum { FEWEST_IN_STRETCH = 30 };

/* One feature at a time, so that each sees what those before it have left. */
static void add_offsets(PlContract *contract, const PlTrial *trial, const PlBatch *batch,
                        const PlColumn *column)
{
    g_autoptr(PlForecast) forecast = pl_forecast_new(trial, batch);
    g_autoptr(PlGauge) gauge = pl_gauge_new(forecast, pl_forecast_likeliest_mode(forecast), 0.5);
    g_autoptr(PlRanking) feature = pl_ranking_of_feature(batch, column);
    g_autoptr(GArray) bins = pl_batch_bins(batch, feature, PL_FEWEST_IN_RANGE);
    for (guint i = 0; i < bins->len; i++) {
        PlGroup bin = g_array_index(bins, PlGroup, i);
        double shift = pl_gauge_shift(gauge, bin);
        if (!(fabs(shift) > LEAST_OFFSET))
            continue;
        g_autofree gboolean *marked = pl_gauge_mark(gauge, bin, copysign(G_MINDOUBLE, shift));
        double above = pl_gauge_expected_share(gauge, bin),
               deviation = pl_round_digits(expm1(shift), OFFSET_DIGITS);
        double score = pl_share_score(pl_group_share(bin, marked, 1).share, pl_group_size(bin).effective,
                                      shift > 0 ? above : 1 - above, INFINITY);
        /* Up to the next bin, so that values between the two are covered. */
        double high = bin.high;
        if (i + 1 < bins->len && high == trunc(high))
            high = fmax(high, ceil(g_array_index(bins, PlGroup, i + 1).low) - 1);
        if (score > OFFSET_SCORE && deviation > -1 && isfinite(deviation))
            pl_contract_add_offset(contract, (guint)batch->case_index, column->name, bin.low, high,
                                   deviation);
    }
}

/* The slowest stretch of the run that chance does not explain. The first is left out, as a warm-up. */
static double find_swing(const PlTrial *trial, const PlBatch *batch)
{
    g_autoptr(PlForecast) forecast = pl_forecast_new(trial, batch);
    g_autoptr(PlGauge) gauge = pl_gauge_new(forecast, pl_forecast_likeliest_mode(forecast), 0.5);
    g_autofree double *times = g_new(double, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        times[i] = (double)i / (double)batch->count;
    size_t count = MIN(batch->count / FEWEST_IN_STRETCH, PL_MOST_STRETCHES);
    double slowest = 0;
    for (size_t i = 1; i < count; i++) {
        PlGroup stretch = { batch, times, (double)i / (double)count, (double)(i + 1) / (double)count, FALSE };
        double p = 1 - pl_gauge_expected_share(gauge, stretch);
        double error = sqrt(p * (1 - p) / pl_group_size(stretch).effective);
        if (p > SWING_SCORE * error &&
            pl_group_quantile(stretch, gauge->shifts, p - SWING_SCORE * error) > LEAST_OFFSET)
            slowest = fmax(slowest, pl_group_quantile(stretch, gauge->shifts, p - error));
    }
    return expm1(slowest);
}

void pl_trial_find_leeway(const PlTrial *trial, PlContract *contract)
{
    g_autoptr(PlBatch) unmatched = NULL;
    g_autoptr(GPtrArray) batches = pl_trial_batches(trial, &unmatched);
    for (guint i = 0; i < batches->len; i += 2) {
        const PlBatch *batch = batches->pdata[i];
        for (guint j = 0; batch->count && j < trial->columns->len; j++) {
            const PlColumn *column = trial->columns->pdata[j];
            if (!column->labels)
                add_offsets(contract, trial, batch, column);
        }
        double swing = batch->count && pl_is_timing(contract->law) ? find_swing(trial, batch) : 0;
        if (swing > LEAST_OFFSET)
            contract->swing =
                fmax(contract->swing, pl_round_digits(fmin(swing, GREATEST_SWING), OFFSET_DIGITS));
    }
}
