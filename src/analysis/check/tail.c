/* A change that leaves the medians alone: in the slowest calls. */
#include "analysis/check/tests.h"

#include <math.h>

/* Timings' tails move with the machine's load far more than their medians do. */
static const double TIMING_TAIL_TOLERANCES = 3;
static const double tail_levels[] = { 0.95, 0.99 };

void pl_test_tail(PlTrial *trial, const PlForecast *forecast, double alpha)
{
    const PlBatch *batch = forecast->batch;
    PlGroup all = { .batch = batch };
    double tolerance = trial->tolerance * (pl_is_timing(trial->contract->law) ? TIMING_TAIL_TOLERANCES : 1);
    double critical = pl_critical_score(alpha / G_N_ELEMENTS(tail_levels) / forecast->modes);
    for (guint test = 0; test < forecast->modes * G_N_ELEMENTS(tail_levels); test++) {
        guint mode = test / G_N_ELEMENTS(tail_levels);
        g_autoptr(PlGauge) gauge =
            pl_gauge_new(forecast, mode, tail_levels[test % G_N_ELEMENTS(tail_levels)]);
        double shift = pl_gauge_shift(gauge, all);
        if (!(shift > tolerance))
            continue;
        /* The furthest calls may be a few outliers, so count from just past the tolerance as well. */
        double margin = PL_MARGIN_PART * tolerance, nearest = fmin(shift, 2 * tolerance - margin);
        double score =
            fmax(pl_gauge_score(gauge, all, shift, margin), pl_gauge_score(gauge, all, nearest, margin));
        if (score < critical)
            continue;
        PlFinding *finding = pl_trial_add(trial, PL_FINDING_TAIL, PL_EFFECT_WORSE, batch->case_index);
        g_autofree gboolean *marked = pl_gauge_mark(gauge, all, tolerance);
        finding->calls = batch->count;
        finding->ratio = exp(shift);
        finding->score = score;
        finding->expected_share = pl_gauge_expected_share(gauge, all);
        finding->share = pl_group_share(all, marked, 1).share;
        pl_finding_locate(finding, trial, batch, marked);
        pl_finding_add_examples(finding, trial, batch, marked, forecast->medians[mode]);
        return;
    }
}
