/* A change that leaves the medians alone: in the slowest calls. */
#include "analysis/check/tests.h"

#include <math.h>

/* Timings' tails move with the machine's load far more than their medians do. */
static const double TIMING_TAIL_TOLERANCES = 3;
static const double tail_levels[] = { 0.95, 0.99 };

void pl_test_tail(PlContractTest *test, const PlForecast *forecast, double alpha)
{
    const PlBatch *batch = forecast->batch;
    PlGroup all = { .batch = batch };
    double tolerance = test->tolerance * (pl_law_is_noisy(test->contract->law) ? TIMING_TAIL_TOLERANCES : 1);
    double critical = pl_critical_score(alpha / G_N_ELEMENTS(tail_levels) / forecast->modes);
    for (guint index = 0; index < forecast->modes * G_N_ELEMENTS(tail_levels); index++) {
        guint mode = index / G_N_ELEMENTS(tail_levels);
        g_autoptr(PlResiduals) residuals =
            pl_residuals_new(forecast, mode, tail_levels[index % G_N_ELEMENTS(tail_levels)]);
        double shift = pl_residuals_shift(residuals, all);
        if (!(shift > tolerance))
            continue;
        /* The furthest calls may be a few outliers, so count from just past the tolerance as well. */
        double margin = PL_MARGIN_PART * tolerance, nearest = fmin(shift, 2 * tolerance - margin);
        double score = fmax(pl_residuals_score(residuals, all, shift, margin),
                            pl_residuals_score(residuals, all, nearest, margin));
        if (score < critical)
            continue;
        PlReason *reason = pl_add_reason(test, PL_REASON_TAIL, PL_EFFECT_WORSE, batch->case_index);
        g_autofree gboolean *marked = pl_residuals_mark(residuals, all, tolerance);
        reason->calls = batch->count;
        reason->ratio = exp(shift);
        reason->score = score;
        reason->expected_share = pl_residuals_expected_share(residuals, all);
        reason->share = pl_group_share(all, marked, 1).share;
        pl_reason_locate(reason, test, batch, marked);
        pl_reason_add_examples(reason, test, batch, marked, forecast->medians[mode]);
        return;
    }
}
