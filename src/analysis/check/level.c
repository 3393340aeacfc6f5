/* Finds a shift of the median anywhere in a case, then tells a new level from a new shape or a slow range. */
#include "analysis/check/tests.h"

#include <math.h>

/* Where calls scatter more than the law says, it describes them badly, and their median is uncertain from run
 * to run by this part of the excess. */
static const double EXCESS_SCATTER_ERROR = 0.5;
static const double NORMAL_INTERQUARTILE_RANGE = 1.349;
/* A busy machine slows short calls more than long ones. */
static const double TIMING_RANGE_TOLERANCES = 1.5;
/* The standard error of a median over that of a mean, for normal noise. */
static const double MEDIAN_ERROR = 1.25;
/* Two groups differ, for the wording of a reason, at this many standard errors. */
static const double DISTINCT_SCORE = 3;
/* The ends of a feature's range, where a new shape is quoted. */
static const double END_SHARE = 0.1;

typedef struct {
    PlGroup group;
    const PlColumn *column; /* NULL for all calls. */
    const PlRanking *feature;
} Place;

typedef struct {
    Place place;
    const PlResiduals *residuals;
    double shift, score;
    double merit; /* How well it describes the change; 0 if there is none. */
} Change;

/* Each bin, each pair of neighbours, and each run of bins from either end. */
static void add_places(GArray *places, const PlBatch *batch, const PlColumn *column, const PlRanking *feature)
{
    g_autoptr(GArray) bins = pl_batch_bins(batch, feature, PL_FEWEST_IN_RANGE);
    for (guint first = 0; first < bins->len; first++) {
        for (guint last = first; last < bins->len; last++) {
            gboolean from_start = first == 0, to_end = last + 1 == bins->len;
            if ((from_start && to_end) || !(from_start || to_end || last <= first + 1))
                continue;
            Place place = { g_array_index(bins, PlGroup, first), column, feature };
            place.group.high = g_array_index(bins, PlGroup, last).high;
            g_array_append_val(places, place);
        }
    }
}

static PlGroup complement(PlGroup group)
{
    group.inverted = TRUE;
    return group;
}

static double shift_error(const PlResiduals *residuals, PlGroup group)
{
    double error =
        pl_group_quantile_error(group, residuals->shifts, 1 - pl_residuals_expected_share(residuals, group));
    /* A new trend within the group is not noise, and where there is one mode, its spread tells what is. */
    const PlSpread *spread = &pl_forecast_mode(residuals->forecast, residuals->mode)->spread;
    if (residuals->forecast->modes > 1 || spread->absolute)
        return error;
    return fmin(error, MEDIAN_ERROR * spread->width / sqrt(pl_group_size(group).effective));
}

/* Whether @far has moved further in @direction than @near, by more than chance and than @least. */
static gboolean differ(const PlResiduals *residuals, PlGroup far, PlGroup near, int direction, double least)
{
    double gap = direction * (pl_residuals_shift(residuals, far) - pl_residuals_shift(residuals, near));
    return gap > least &&
           gap > DISTINCT_SCORE * hypot(shift_error(residuals, far), shift_error(residuals, near));
}

/* The bins' edges are arbitrary: this finds those of the change itself. */
static PlGroup sharpen(const PlResiduals *residuals, Place place, int direction)
{
    PlGroup rest = complement(place.group), all = { .batch = place.group.batch };
    double between = (pl_residuals_shift(residuals, place.group) + pl_residuals_shift(residuals, rest)) / 2;
    g_autofree gboolean *marked = g_new(gboolean, all.batch->count);
    for (size_t i = 0; i < all.batch->count; i++)
        marked[i] = direction * (residuals->shifts->values[i] - between) > 0;
    double par = (pl_group_share(place.group, marked, 1).share + pl_group_share(rest, marked, 1).share) / 2;
    PlGroup sharp = pl_batch_densest(all.batch, place.feature, marked, par);
    return isnan(sharp.low) || !pl_group_size(complement(sharp)).count ? place.group : sharp;
}

static PlGroup slice(PlGroup group, const PlRanking *feature, double from, double to)
{
    PlGroup part = group;
    part.low = pl_group_quantile(group, feature, from);
    part.high = pl_group_quantile(group, feature, to);
    return part;
}

/* Returns the calls to take examples from. */
static PlGroup describe_place(PlReason *reason, const PlResiduals *bare, Place place, int direction,
                              double tolerance)
{
    const PlRanking *feature = place.feature;
    PlGroup range = sharpen(bare, place, direction), all = range;
    all.low = -INFINITY;
    all.high = INFINITY;
    PlGroup lower = slice(range, feature, 0, 0.5), upper = slice(range, feature, 0.5, 1);
    PlGroup start = slice(all, feature, 0, END_SHARE), end = slice(all, feature, 1 - END_SHARE, 1);
    if (lower.high == upper.high)
        lower.high = nextafter(lower.high, -INFINITY);
    else
        upper.low = nextafter(upper.low, INFINITY);
    double near = pl_group_quantile(lower, feature, 0.5), far = pl_group_quantile(upper, feature, 0.5);
    gboolean ends_differ =
        direction * (pl_residuals_shift(bare, end) - pl_residuals_shift(bare, start)) > tolerance;
    if (range.high < end.low || !ends_differ || !(near > 0) ||
        !differ(bare, upper, lower, direction, tolerance)) {
        reason->kind = PL_REASON_RANGE;
        reason->ratio = exp(pl_residuals_shift(bare, range));
        reason->base_ratio = exp(pl_residuals_shift(bare, complement(range)));
        reason->calls = pl_group_size(range).count;
        pl_reason_set_range(reason, place.column->name, range.low, range.high);
        return range;
    }
    reason->kind = PL_REASON_SHAPE;
    reason->ratio = exp(pl_residuals_shift(bare, end));
    reason->base_ratio = exp(pl_residuals_shift(bare, start));
    reason->exponent = (pl_residuals_shift(bare, upper) - pl_residuals_shift(bare, lower)) / log(far / near);
    pl_reason_set_range(reason, place.column->name, pl_group_quantile(start, feature, 0.5),
                        pl_group_quantile(end, feature, 0.5));
    return range;
}

static void report(PlContractTest *test, Change change, PlEffect effect, int direction)
{
    const PlForecast *forecast = change.residuals->forecast;
    const PlBatch *batch = forecast->batch;
    guint mode = change.residuals->mode;
    g_autoptr(PlResiduals) bare = pl_residuals_new_bare(forecast, mode, 0.5);
    PlReason *reason = pl_add_reason(test, PL_REASON_LEVEL, effect, batch->case_index);
    PlGroup group = change.place.group;
    reason->outside = batch->outside;
    reason->score = change.score;
    reason->calls = batch->count;
    reason->ratio = exp(pl_residuals_shift(bare, group));
    if (change.place.column)
        group = describe_place(reason, bare, change.place, direction, test->tolerance);
    if (forecast->modes > 1)
        reason->component = (int)mode;
    if (effect != PL_EFFECT_WORSE)
        return;
    /* In a mixture, calls further off than the shift explains belong to a slower mode. */
    double top =
        pl_group_quantile(group, bare->shifts,
                          1 - pl_residuals_expected_share(bare, group) + forecast->probabilities[mode] / 2);
    g_autofree gboolean *marked = pl_residuals_mark(bare, group, change.shift / 2);
    for (size_t i = 0; i < batch->count; i++)
        marked[i] &= bare->shifts->values[i] <= top;
    pl_reason_add_examples(reason, test, batch, marked, bare->quantiles);
}

static double excess_scatter(const PlResiduals *residuals, PlGroup group)
{
    double p = 1 - pl_residuals_expected_share(residuals, group),
           reach = residuals->forecast->probabilities[residuals->mode] / 4;
    double range = pl_group_quantile(group, residuals->shifts, p + reach) -
                   pl_group_quantile(group, residuals->shifts, p - reach);
    const PlSpread *spread = &pl_forecast_mode(residuals->forecast, residuals->mode)->spread;
    return spread->absolute ? 0 : fmax(range / NORMAL_INTERQUARTILE_RANGE - log1p(spread->width), 0);
}

static Change measure(const PlContractTest *test, const PlResiduals *residuals, Place place, int direction)
{
    Change change = { place, residuals, pl_residuals_shift(residuals, place.group), 0, 0 };
    if (!(direction * change.shift > test->tolerance))
        return change;
    /* The machine moves all timings at once, so a range of them must stand out from the others. */
    gboolean relative = place.column && pl_law_is_noisy(test->contract->law);
    double level = relative ? fmax(direction * pl_residuals_shift(residuals, complement(place.group)), 0) : 0;
    if (direction * change.shift > level + (relative ? TIMING_RANGE_TOLERANCES : 1) * test->tolerance)
        change.score = pl_residuals_score(residuals, place.group, change.shift,
                                          level + PL_MARGIN_PART * test->tolerance);
    if (relative && change.score > 0) {
        double size = fabs(change.shift) - level;
        change.score =
            size / hypot(size / change.score, EXCESS_SCATTER_ERROR * excess_scatter(residuals, place.group));
    }
    return change;
}

/* Among the significant ranges, the one that best sets changed calls apart from the others. */
static Change best_range(const PlContractTest *test, const PlResiduals *residuals, const GArray *places,
                         int direction, double critical)
{
    Change best = { 0 };
    double total = pl_batch_weight(residuals->forecast->batch);
    for (guint i = 0; i < places->len; i++) {
        Change change = measure(test, residuals, g_array_index(places, Place, i), direction);
        if (change.score < critical)
            continue;
        double part = pl_group_size(change.place.group).weight / total;
        double contrast =
            direction * (change.shift - pl_residuals_shift(residuals, complement(change.place.group)));
        change.merit = fmax(contrast * sqrt(part * (1 - part)), G_MINDOUBLE);
        best = change.merit > best.merit ? change : best;
    }
    return best;
}

void pl_test_level(PlContractTest *test, const PlForecast *forecast, int direction, double alpha)
{
    const PlBatch *batch = forecast->batch;
    g_autoptr(GPtrArray) features = g_ptr_array_new_with_free_func((GDestroyNotify)pl_ranking_free);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    for (guint i = 0; i < test->columns->len; i++) {
        const PlColumn *column = test->columns->pdata[i];
        if (column->labels)
            continue;
        g_ptr_array_add(features, pl_ranking_of_feature(batch, column));
        add_places(places, batch, column, features->pdata[features->len - 1]);
    }

    g_autoptr(GPtrArray) by_mode = g_ptr_array_new_with_free_func((GDestroyNotify)pl_residuals_free);
    double each_alpha = alpha / 2 / forecast->modes;
    Change whole = { 0 }, range = { 0 }, doubtful = { 0 };
    guint likeliest = pl_forecast_likeliest_mode(forecast);
    for (guint mode = 0; mode < forecast->modes; mode++) {
        if (!pl_forecast_is_common(forecast, mode))
            continue;
        PlResiduals *residuals = pl_residuals_new(forecast, mode, 0.5);
        g_ptr_array_add(by_mode, residuals);
        Change change = measure(test, residuals, (Place){ .group.batch = batch }, direction);
        if (change.score >= pl_critical_score(each_alpha) && change.score > whole.score)
            whole = change;
        if (mode == likeliest && change.shift > test->tolerance)
            doubtful = change;
        change = best_range(test, residuals, places, direction,
                            pl_critical_score(each_alpha / MAX(places->len, 1)));
        range = change.merit > range.merit ? change : range;
    }

    if (range.residuals &&
        (!whole.residuals || differ(range.residuals, range.place.group, complement(range.place.group),
                                    direction, test->tolerance)))
        whole = range;
    if (whole.residuals)
        report(test, whole, direction > 0 ? PL_EFFECT_WORSE : PL_EFFECT_BETTER, direction);
    else if (doubtful.residuals && direction > 0)
        report(test, doubtful, PL_EFFECT_DOUBTFUL, direction);
}
