/* A change that leaves the medians alone: in how often each mode occurs. */
#include "analysis/check/tests.h"

#include "data/law/evaluate.h"

#include <math.h>

/* In a mode's likelihood, no call counts as further off than this many widths, or a width as less than this.
 */
static const double FURTHEST_WIDTHS = 3, LEAST_WIDTH = 0.02;
static const double LEAST_PROBABILITY = 1e-4;

static double relative_width(const PlSpread *spread, double median)
{
    return fmax(spread->absolute ? spread->width / fmax(fabs(median), spread->width) : spread->width,
                LEAST_WIDTH);
}

/* How far the calls lie from their nearest modes once all of those are scaled by @factor. */
static double misfit(const PlForecast *forecast, double factor)
{
    double sum = 0;
    for (size_t i = 0; i < forecast->batch->count; i++) {
        PlBatchCall call = forecast->batch->calls[i];
        double least = INFINITY;
        for (guint mode = 0; mode < forecast->modes; mode++) {
            double median = factor * forecast->references[mode][i];
            double width = relative_width(&pl_forecast_mode(forecast, mode)->spread, median);
            double widths = fabs(asinh(call.cost) - asinh(median)) / width;
            least = fmin(least, fmin(widths, FURTHEST_WIDTHS) + log(width));
        }
        sum += call.weight * least;
    }
    return sum;
}

/* The factor by which all modes have moved together. Without it, a slowdown would pass for a new mixture. */
static double common_factor(const PlForecast *forecast)
{
    double best = 1, least = misfit(forecast, 1);
    for (guint mode = 0; mode < forecast->modes; mode++) {
        g_autoptr(PlResiduals) residuals = pl_residuals_new(forecast, mode, 0.5);
        double factor = exp(pl_residuals_shift(residuals, (PlGroup){ .batch = forecast->batch }));
        double found = misfit(forecast, factor);
        if (found < least) {
            least = found;
            best = factor;
        }
    }
    return best;
}

/* The calls on the slow side of the gap below one mode. */
typedef struct {
    guint mode;
    gboolean *marked;
    double share, expected;
} Divide;

static Divide divide_below(const PlForecast *forecast, guint mode, double factor)
{
    const PlBatch *batch = forecast->batch;
    Divide divide = { mode, g_new(gboolean, batch->count), 0, 0 };
    double total = 0;
    for (size_t i = 0; i < batch->count; i++) {
        double gap =
            sinh((asinh(forecast->references[mode - 1][i]) + asinh(forecast->references[mode][i])) / 2);
        divide.marked[i] = batch->calls[i].cost > factor * gap;
        divide.share += divide.marked[i] ? batch->calls[i].weight : 0;
        divide.expected += batch->calls[i].weight * pl_forecast_share_above(forecast, i, gap);
        total += batch->calls[i].weight;
    }
    divide.share /= total;
    divide.expected /= total;
    return divide;
}

/* The log ratio of the mean cost under @probabilities to that under the forecast's own, for a typical call.
 */
static double mean_shift(const PlForecast *forecast, const double *probabilities)
{
    double sum = 0, total = 0;
    for (size_t i = 0; i < forecast->batch->count; i++) {
        double before = 0, after = 0, weight = forecast->batch->calls[i].weight;
        for (guint mode = 0; mode < forecast->modes; mode++) {
            before += forecast->probabilities[mode] * fabs(forecast->references[mode][i]);
            after += probabilities[mode] * fabs(forecast->references[mode][i]);
        }
        sum += before > 0 ? weight * log(after / before) : 0;
        total += weight;
    }
    return sum / total;
}

static void report_mixture(PlContractTest *test, const PlForecast *forecast, Divide divide, double shift,
                           double score)
{
    const PlBatch *batch = forecast->batch;
    PlReason *reason = pl_add_reason(test, PL_REASON_MIXTURE, shift > 0 ? PL_EFFECT_WORSE : PL_EFFECT_BETTER,
                                     batch->case_index);
    reason->component = (int)divide.mode;
    reason->calls = batch->count;
    reason->ratio = exp(shift);
    reason->score = score;
    reason->share = divide.share;
    reason->expected_share = divide.expected;
    if (shift < 0)
        return;
    pl_reason_locate(reason, test, batch, divide.marked);
    pl_reason_add_examples(reason, test, batch, divide.marked, forecast->medians[divide.mode - 1]);
}

void pl_test_mixture(PlContractTest *test, PlForecast *forecast, double alpha)
{
    const PlBatch *batch = forecast->batch;
    double factor = common_factor(forecast), probabilities[PL_MAX_COMPONENTS] = { 0 };
    Divide divides[PL_MAX_COMPONENTS] = { 0 };
    for (guint mode = 1; mode < forecast->modes; mode++) {
        divides[mode] = divide_below(forecast, mode, factor);
        probabilities[mode] += divides[mode].share - divides[mode].expected;
        probabilities[mode - 1] -= divides[mode].share - divides[mode].expected;
    }
    for (guint mode = 0; mode < forecast->modes; mode++)
        probabilities[mode] =
            CLAMP(probabilities[mode] + forecast->probabilities[mode], LEAST_PROBABILITY, 1);

    double shift = mean_shift(forecast, probabilities),
           best_score = pl_critical_score(alpha / forecast->modes);
    guint best = 0;
    g_autofree gboolean *moved = g_new(gboolean, batch->count);
    for (guint mode = 1; mode < forecast->modes && fabs(shift) > test->tolerance; mode++) {
        for (size_t i = 0; i < batch->count; i++)
            moved[i] = divides[mode].marked[i] == (shift > 0);
        double expected = shift > 0 ? divides[mode].expected : 1 - divides[mode].expected;
        double score = pl_change_score(forecast, (PlGroup){ .batch = batch }, moved, expected,
                                       fabs(shift) - PL_MARGIN_PART * test->tolerance);
        if (score > best_score &&
            pl_change_is_sustained(forecast, (PlGroup){ .batch = batch }, moved, expected)) {
            best_score = score;
            best = mode;
        }
    }
    /* Calls that all got cheaper may then fit any mode. */
    if (best && (shift < 0 || shift + log(fmin(factor, 1)) > test->tolerance))
        report_mixture(test, forecast, divides[best], shift, best_score);
    for (guint mode = 0; mode < forecast->modes; mode++) {
        if (best)
            forecast->probabilities[mode] = probabilities[mode];
        g_free(divides[mode].marked);
    }
}
