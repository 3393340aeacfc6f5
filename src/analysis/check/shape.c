#include "analysis/check/shape.h"

#include "analysis/check/reason.h"
#include "data/law/text.h"

#include <math.h>

enum { BANDS = 6, FIT_ROUNDS = 50 };
/* A band needs this many timings, and this share of all calls. */
static const double GREATEST_EXPONENT = 4;
static const double FEWEST_TIMINGS = 5, LEAST_BAND_SHARE = 0.02;
/* The median, and a level that follows a slow mode of a quarter of the calls where there are enough for it.
 */
static const double levels[] = { 0.5, 0.85 };
static const double FEWEST_ABOVE_LEVEL = 5;
/* What the machine alone does to the timings of one band, as a standard deviation. */
static const double TIMING_NOISE = 0.04;
/* Extra exponents: below the first, growth has stopped; above the second, one step is proof enough. */
static const double FLAT = 0.02, STEEP = 0.5;
static const double RISING_SCORE = 2;
/* Smaller values count as this, at which every shape is positive. */
static const double SMALLEST_INPUT = 2;

typedef struct {
    PlGroup group;
    double input;        /* Its median. */
    double level, error; /* Of log(cost / shape). */
} Band;

/* Shapes are kept as logs, since 2^n soon overflows. */
static double log_term_at(const PlTerm *term, PlRow row)
{
    double sum = 0;
    for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
        double x = fmax(pl_factor_input(factor, row), SMALLEST_INPUT);
        sum += factor->base ? x * log(factor->base) : factor->power * log(x) + factor->log * log(log2(x));
    }
    return sum;
}

static double log_of_sum(double log_a, double log_b)
{
    return fmax(log_a, log_b) + log1p(exp(-fabs(log_a - log_b)));
}

/* The log of the shape for each call. Its terms are weighted to fit the costs, by multiplicative updates that
 * keep the weights positive: in O(n + m), a call with large m may cost far more than one with large n. */
static double *log_shapes(const PlContractTest *test, const PlBatch *batch)
{
    const GArray *terms = pl_contract_formula(test->contract)->terms;
    size_t count = batch->count;
    double *values = g_new0(double, count);
    g_autofree double *parts = g_new0(double, count * terms->len);
    for (size_t i = 0; i < count * terms->len; i++)
        parts[i] = log_term_at(&g_array_index(terms, PlTerm, i / count),
                               (PlRow){ test->columns, batch->calls[i % count].row });
    for (int round = terms->len > 1 ? FIT_ROUNDS : 0;; round--) {
        for (size_t i = 0; i < count; i++) {
            for (guint j = 0; j < terms->len; j++)
                values[i] = j ? log_of_sum(values[i], parts[j * count + i]) : parts[i];
        }
        if (!round)
            return values;
        for (double *part = parts; part < parts + count * terms->len; part += count) {
            double excess = 0, total = 0;
            for (size_t i = 0; i < count; i++) {
                double influence =
                    batch->calls[i].cost > 0 ? batch->calls[i].weight * exp(part[i] - values[i]) : 0;
                excess += influence > 0 ? influence * (log(batch->calls[i].cost) - values[i]) : 0;
                total += influence;
            }
            for (size_t i = 0; total > 0 && i < count; i++)
                part[i] += excess / total;
        }
    }
}

/* Bands of equal width on a log scale, from the top down, merged until each has enough calls. */
static int find_bands(const PlContractTest *test, const PlBatch *batch, const PlRanking *feature, Band *bands)
{
    PlGroup all = { batch, feature->values, SMALLEST_INPUT / 2, INFINITY, FALSE }, band = all;
    double fewest = fmax(pl_law_is_noisy(test->contract->law) ? FEWEST_TIMINGS : 1,
                         LEAST_BAND_SHARE * pl_group_size(all).effective);
    double low = pl_group_quantile(all, feature, 0), high = pl_group_quantile(all, feature, 1);
    int count = 0;
    for (int step = BANDS - 1; step >= 0; step--) {
        band.low = low * pow(high / low, (double)step / BANDS);
        if (pl_group_size(band).effective < fewest)
            continue;
        bands[count++] = (Band){ .group = band, .input = pl_group_quantile(band, feature, 0.5) };
        band.high = nextafter(band.low, -INFINITY);
    }
    return count;
}

static gboolean measure_bands(Band *bands, int count, const PlRanking *ratios, double level)
{
    for (Band *band = bands; band < bands + count; band++) {
        if (level > 0.5 && pl_group_size(band->group).effective * (1 - level) < FEWEST_ABOVE_LEVEL)
            return FALSE;
        band->level = pl_group_quantile(band->group, ratios, level);
        band->error = pl_group_quantile_error(band->group, ratios, level);
    }
    return TRUE;
}

static double slope(Band upper, Band lower)
{
    return (upper.level - lower.level) / log(upper.input / lower.input);
}

static gboolean still_rises(const Band *bands, int count)
{
    if (slope(bands[0], bands[1]) < FLAT)
        return FALSE;
    gboolean last = bands[0].level - bands[1].level > RISING_SCORE * hypot(bands[0].error, bands[1].error);
    if (count == 2 || (last && slope(bands[0], bands[1]) > STEEP))
        return last;
    return slope(bands[1], bands[2]) > FLAT &&
           (last || slope(bands[0], bands[1]) > slope(bands[1], bands[2]) / 2);
}

static gboolean test_growth(PlContractTest *test, const PlColumn *column, const Band *bands, int count,
                            const double *shapes, double critical)
{
    Band top = bands[0], base = bands[1];
    for (int i = 2; i < count; i++)
        base = bands[i].level + bands[i].error < base.level + base.error ? bands[i] : base;
    double noise = pl_law_is_noisy(test->contract->law) ? G_SQRT2 * TIMING_NOISE : 0,
           rise = top.level - base.level;
    double score = rise / hypot(hypot(top.error, base.error), noise);
    if (!(rise > test->tolerance) || score < critical || !still_rises(bands, count))
        return FALSE;
    const PlBatch *batch = top.group.batch;
    PlReason *reason = pl_add_reason(test, PL_REASON_GROWTH, PL_EFFECT_WORSE, -1);
    reason->calls = batch->count;
    reason->ratio = exp(rise);
    /* Where costly calls take over from cheap ones, the last step is steeper than any growth. */
    reason->exponent = slope(top, slope(top, bands[1]) > GREATEST_EXPONENT ? base : bands[1]);
    reason->score = score;
    pl_reason_set_range(reason, column->name, base.input, top.input);
    g_autofree gboolean *marked = g_new(gboolean, batch->count);
    g_autofree double *expected = g_new(double, batch->count);
    for (size_t i = 0; i < batch->count; i++) {
        expected[i] = exp(base.level + shapes[i]);
        marked[i] = pl_group_has(top.group, i) && batch->calls[i].cost > expected[i];
    }
    pl_reason_add_examples(reason, test, batch, marked, expected);
    return TRUE;
}

/* log(cost / shape), where a cost of nothing counts as the least that was measured. */
static PlRanking *rank_ratios(const PlBatch *batch, const double *shapes)
{
    double least = INFINITY, *ratios = g_new(double, batch->count);
    for (size_t i = 0; i < batch->count; i++)
        least = batch->calls[i].cost > 0 ? fmin(least, batch->calls[i].cost) : least;
    for (size_t i = 0; i < batch->count; i++)
        ratios[i] = log(fmax(batch->calls[i].cost, isfinite(least) ? least : 1)) - shapes[i];
    return pl_ranking_new(ratios, batch->count);
}

/* A column for each min(n, m) in the shape. Along n alone, a cost that outgrows it still levels off at m. */
static GPtrArray *minimum_columns(const PlContractTest *test)
{
    const GArray *terms = pl_contract_formula(test->contract)->terms;
    GPtrArray *columns = g_ptr_array_new_with_free_func((GDestroyNotify)pl_column_free);
    for (guint i = 0; i < terms->len; i++) {
        const PlTerm *term = &g_array_index(terms, PlTerm, i);
        for (const PlFactor *factor = term->factors; factor < term->factors + term->factor_count; factor++) {
            g_autofree char *name = pl_input_text(factor);
            if (!factor->other || pl_column_find(columns, name))
                continue;
            PlColumn *column =
                pl_column_new(name, &(PlDescriptor){ .role = PL_ROLE_NUMBER }, test->calls->rows);
            for (size_t row = 0; row < test->calls->rows; row++)
                column->values[row] = pl_factor_input(factor, (PlRow){ test->columns, row });
            g_ptr_array_add(columns, column);
        }
    }
    return columns;
}

void pl_check_shape(PlContractTest *test, const PlBatch *batch)
{
    const GArray *terms = pl_contract_formula(test->contract)->terms;
    const GPtrArray *features = terms->len ? test->columns : test->calls->features;
    g_autoptr(GPtrArray) minima = minimum_columns(test);
    guint directions = features->len + minima->len;
    g_autofree double *shapes = log_shapes(test, batch);
    g_autoptr(PlRanking) ratios = rank_ratios(batch, shapes);
    double critical =
        pl_critical_score(test->alpha / MAX(directions, 1) / G_N_ELEMENTS(levels) / (BANDS - 1));
    for (guint i = 0; i < directions; i++) {
        gboolean is_minimum = i < minima->len;
        const PlColumn *column = is_minimum ? minima->pdata[i] : features->pdata[i - minima->len];
        if (column->labels || !pl_column_is_input(column) ||
            (terms->len && !is_minimum &&
             !pl_formula_names(pl_contract_formula(test->contract), column->name)))
            continue;
        g_autoptr(PlRanking) feature = pl_ranking_of_feature(batch, column);
        Band bands[BANDS];
        int count = find_bands(test, batch, feature, bands);
        if (count < 2) {
            if (terms->len)
                pl_reason_set_range(pl_add_reason(test, PL_REASON_FEW_SIZES, PL_EFFECT_NOTE, -1),
                                    column->name, NAN, NAN);
            continue;
        }
        test->verdict->tested_calls = batch->count;
        for (size_t j = 0; j < G_N_ELEMENTS(levels); j++) {
            if (measure_bands(bands, count, ratios, levels[j]) &&
                test_growth(test, column, bands, count, shapes, critical))
                return;
        }
    }
    if (!terms->len && !test->verdict->tested_calls)
        pl_add_reason(test, PL_REASON_FEW_SIZES, PL_EFFECT_NOTE, -1);
}
