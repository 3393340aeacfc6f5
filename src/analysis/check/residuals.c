#include "analysis/check/residuals.h"

#include "data/law/evaluate.h"

#include <math.h>

/* A share of timings that pre-emption may make arbitrarily slow in any run. */
static const double PREEMPTED_SHARE = 0.02;
/* A run is cut into as many stretches as each have this much evidence, in squared standard errors. */
static const double EVIDENCE_PER_STRETCH = 16;
/* One stretch in this many may fail to show a change. */
enum { STRETCHES_PER_EXCEPTION = 16 };
/* A stretch shows a change if it has this part of it. */
static const double PART_OF_CHANGE = 0.25;
static const double COMMON_MODE = 0.1;
static const double SMALLEST_RATIO = 1e-9;

/* Costs are compared by ratio. Where a law allows zero, its spread, or else one unit, takes the place of it.
 */
static double scale_of(const PlSpread *spread, double reference)
{
    double scale = fmax(fabs(reference), spread->absolute ? spread->width : 0);
    return scale > 0 ? scale : 1;
}

static double shift_between(const PlSpread *spread, double reference, double cost)
{
    return log(fmax(1 + (cost - reference) / scale_of(spread, reference), SMALLEST_RATIO));
}

static double shifted(const PlSpread *spread, double reference, double shift)
{
    return reference + scale_of(spread, reference) * expm1(shift);
}

const PlComponent *pl_forecast_mode(const PlForecast *forecast, guint mode)
{
    return forecast->branch->components->pdata[mode];
}

static void add_offset(PlForecast *forecast, const PlOffset *offset)
{
    const PlBatch *batch = forecast->batch;
    const PlColumn *column =
        offset->feature ? pl_column_find(forecast->test->columns, offset->feature) : NULL;
    if (offset->feature && (!column || column->labels))
        return;
    /* An offset at an end of the seen range carries on past it. */
    const PlSeen *seen =
        column ? pl_case_seen(forecast->test->contract->law, forecast->branch, column->name) : NULL;
    double low = seen && offset->low <= seen->low ? -INFINITY : offset->low;
    double high = seen && offset->high >= seen->high ? INFINITY : offset->high;
    for (size_t call = 0; call < batch->count; call++) {
        if (column && !(column->values[batch->calls[call].row] >= low &&
                        column->values[batch->calls[call].row] <= high))
            continue;
        for (guint mode = 0; mode < forecast->modes; mode++) {
            double *reference = &forecast->references[mode][call];
            *reference =
                shifted(&pl_forecast_mode(forecast, mode)->spread, *reference, log1p(offset->deviation));
        }
    }
}

PlForecast *pl_forecast_new(const PlContractTest *test, const PlBatch *batch, PlOffsetChoice offsets)
{
    const PlLaw *law = test->contract->law;
    const PlCase *branch = law->cases->pdata[batch->case_index];
    PlForecast *forecast = g_new(PlForecast, 1);
    *forecast =
        (PlForecast){ .test = test, .batch = batch, .branch = branch, .modes = branch->components->len };
    for (guint mode = 0; mode < forecast->modes; mode++) {
        const PlComponent *component = pl_forecast_mode(forecast, mode);
        forecast->probabilities[mode] = component->probability;
        forecast->medians[mode] = g_new(double, batch->count);
        forecast->references[mode] = g_new(double, batch->count);
        for (size_t i = 0; i < batch->count; i++) {
            PlRow row = { test->columns, batch->calls[i].row };
            forecast->medians[mode][i] = pl_formula_value(&component->formula, row);
            forecast->references[mode][i] = batch->outside
                                                ? pl_plausible_medians(law, branch, component, row).high
                                                : forecast->medians[mode][i];
        }
    }
    for (guint i = 0; i < test->contract->offsets->len; i++) {
        const PlOffset *offset = &g_array_index(test->contract->offsets, PlOffset, i);
        if ((int)offset->case_index == batch->case_index &&
            offsets == (offset->deviation > 0 ? PL_OFFSETS_UP : PL_OFFSETS_DOWN))
            add_offset(forecast, offset);
    }
    return forecast;
}

void pl_forecast_free(PlForecast *forecast)
{
    for (guint mode = 0; mode < forecast->modes; mode++) {
        g_free(forecast->medians[mode]);
        g_free(forecast->references[mode]);
    }
    g_free(forecast);
}

guint pl_forecast_likeliest_mode(const PlForecast *forecast)
{
    guint best = 0;
    for (guint mode = 1; mode < forecast->modes; mode++)
        best = forecast->probabilities[mode] > forecast->probabilities[best] ? mode : best;
    return best;
}

gboolean pl_forecast_is_common(const PlForecast *forecast, guint mode)
{
    return forecast->probabilities[mode] >= COMMON_MODE || mode == pl_forecast_likeliest_mode(forecast);
}

static double mode_share_above(const PlForecast *forecast, guint mode, double median, double cost)
{
    return forecast->probabilities[mode] *
           (1 - pl_spread_cdf(&pl_forecast_mode(forecast, mode)->spread, median, cost));
}

double pl_forecast_share_above(const PlForecast *forecast, size_t call, double cost)
{
    double share = 0;
    for (guint mode = 0; mode < forecast->modes; mode++)
        share += mode_share_above(forecast, mode, forecast->references[mode][call], cost);
    return share;
}

static PlResiduals *residuals_from(const PlForecast *forecast, double *const *medians, guint mode,
                                   double level)
{
    size_t count = forecast->batch->count;
    const PlSpread *spread = &pl_forecast_mode(forecast, mode)->spread;
    PlResiduals *residuals = g_new(PlResiduals, 1);
    *residuals = (PlResiduals){ forecast, mode, level, g_new(double, count), g_new(double, count), NULL };
    /* A coarse clock moves a median by up to half a step, and a reading in the tail by a whole one. */
    double *shifts = g_new(double, count), step = forecast->test->clock_step,
           rounding = step <= 1      ? 0
                      : level == 0.5 ? step / 2
                                     : step;
    for (size_t i = 0; i < count; i++) {
        double quantile =
            level == 0.5 ? medians[mode][i] : pl_spread_quantile(spread, medians[mode][i], level);
        residuals->quantiles[i] = quantile;
        residuals->above[i] = forecast->probabilities[mode] * (1 - level);
        for (guint other = 0; other < forecast->modes; other++)
            residuals->above[i] +=
                other == mode ? 0 : mode_share_above(forecast, other, medians[other][i], quantile);
        double cost = forecast->batch->calls[i].cost;
        shifts[i] = shift_between(spread, quantile, CLAMP(quantile, cost - rounding, cost + rounding));
    }
    residuals->shifts = pl_ranking_new(shifts, count);
    return residuals;
}

PlResiduals *pl_residuals_new(const PlForecast *forecast, guint mode, double level)
{
    return residuals_from(forecast, forecast->references, mode, level);
}

PlResiduals *pl_residuals_new_bare(const PlForecast *forecast, guint mode, double level)
{
    return residuals_from(forecast, forecast->medians, mode, level);
}

void pl_residuals_free(PlResiduals *residuals)
{
    g_free(residuals->quantiles);
    g_free(residuals->above);
    pl_ranking_free(residuals->shifts);
    g_free(residuals);
}

double pl_residuals_expected_share(const PlResiduals *residuals, PlGroup group)
{
    double above = 0, total = 0;
    for (size_t i = 0; i < group.batch->count; i++) {
        double weight = pl_group_weight(group, i);
        above += weight * residuals->above[i];
        total += weight;
    }
    return above / total;
}

double pl_residuals_shift(const PlResiduals *residuals, PlGroup group)
{
    return pl_group_quantile(group, residuals->shifts, 1 - pl_residuals_expected_share(residuals, group));
}

gboolean *pl_residuals_mark(const PlResiduals *residuals, PlGroup group, double shift)
{
    gboolean *marked = g_new(gboolean, group.batch->count);
    for (size_t i = 0; i < group.batch->count; i++)
        marked[i] = pl_group_has(group, i) && (residuals->shifts->values[i] > shift) == (shift > 0);
    return marked;
}

gboolean pl_change_is_sustained(const PlForecast *forecast, PlGroup group, const gboolean *marked,
                                double expected)
{
    if (!pl_law_is_noisy(forecast->test->contract->law))
        return TRUE;
    double calls = pl_group_size(group).effective;
    double score = pl_share_score(pl_group_share(group, marked, 1).share, calls, expected, calls);
    int count = (int)CLAMP(score * score / EVIDENCE_PER_STRETCH, 1, PL_MOST_STRETCHES), unchanged = 0;
    PlShare found = pl_group_share(group, marked, count);
    for (int i = 0; i < count; i++)
        unchanged += found.stretches[i] < expected + PART_OF_CHANGE * (found.share - expected);
    return unchanged <= lround((double)count / STRETCHES_PER_EXCEPTION);
}

static gboolean is_beyond_noise(PlGroup group, const gboolean *marked, double size)
{
    return size > log(PL_BEYOND_MACHINE_NOISE) && pl_group_share(group, marked, 1).share > PART_OF_CHANGE;
}

double pl_change_score(const PlForecast *forecast, PlGroup group, const gboolean *marked, double expected,
                       double size)
{
    const PlContract *contract = forecast->test->contract;
    PlGroupSize calls = pl_group_size(group);
    double part = calls.weight / pl_batch_weight(group.batch);
    double old_calls = forecast->branch->calls ? part * (double)forecast->branch->calls : INFINITY;
    PlShare found = pl_group_share(group, marked, PL_STRETCHES);
    double score = pl_share_score(found.share, calls.effective, expected, old_calls);
    if (!pl_law_is_noisy(contract->law))
        return fmax(score, 0);
    score = fmin(score, pl_share_score(found.share, calls.effective, PREEMPTED_SHARE, INFINITY));
    if (!(score > 0) || size <= log1p(contract->swing))
        return 0;
    /* A whole run can sit on one of the levels that the machine drifts between, so drift is not averaged. */
    double drift = isfinite(contract->law->drift) ? contract->law->drift : 0;
    return size /
           hypot(size * sqrt(is_beyond_noise(group, marked, size) ? 1 : found.clustering) / score, drift);
}

/* The share of @group that the law puts above @shift or, if @direction is negative, below it. */
static double expected_past(const PlResiduals *residuals, PlGroup group, double shift, double direction)
{
    const PlSpread *spread = &pl_forecast_mode(residuals->forecast, residuals->mode)->spread;
    double above = 0, total = 0;
    for (size_t i = 0; i < group.batch->count; i++) {
        if (!pl_group_has(group, i))
            continue;
        double weight = group.batch->calls[i].weight;
        above += weight * pl_forecast_share_above(residuals->forecast, i,
                                                  shifted(spread, residuals->quantiles[i], shift));
        total += weight;
    }
    return direction > 0 ? above / total : 1 - above / total;
}

double pl_residuals_score(const PlResiduals *residuals, PlGroup group, double shift, double margin)
{
    double size = fabs(shift) - margin;
    if (size <= 0)
        return 0;
    /* Counting the calls past the halfway point is nearly as sharp as comparing means, and no outlier sways
     * it. */
    g_autofree gboolean *halfway = pl_residuals_mark(residuals, group, copysign(margin + size / 2, shift));
    double score = pl_change_score(residuals->forecast, group, halfway,
                                   expected_past(residuals, group, copysign(size / 2, shift), shift), size);
    if (score == 0 || is_beyond_noise(group, halfway, size))
        return score;
    double part = copysign(PART_OF_CHANGE * size, shift);
    g_autofree gboolean *begun = pl_residuals_mark(residuals, group, copysign(margin, shift) + part);
    return pl_change_is_sustained(residuals->forecast, group, begun,
                                  expected_past(residuals, group, part, shift))
               ? score
               : 0;
}
