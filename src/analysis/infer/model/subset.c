#include "analysis/infer/model/subset.h"

#include "analysis/stats/kernels.h"
#include "analysis/stats/random_effects.h"

#include <math.h>
#include <string.h>

/* Fits tighter than this earn no more credit, so that ties and exact counts cannot swamp the score. */
static const double LEAST_TIME_SIGMA = 0.01, LEAST_COUNT_SIGMA = 0.002;
/* The standard deviation of a difference of two readings of a clock, in ticks: 1 / sqrt(6). */
static const double TICK_SIGMA = 0.41;
/* Values this close, as a share of their size and of their range, are one level. */
static const double LEVEL_WIDTH = 0.01;
/* A factor with a parameter of its own needs values to spare. No exponential cost ever grew further. */
static const double GREATEST_FREE_FACTOR = 1e30;
enum { LEAST_FREE_LEVELS = 5, LEAST_REPEATS = 3, MOST_ISOLATED_CALLS = 2, LEAST_CALLS_PER_ISOLATED = 8 };

static PlSubset *subset_new(const PlDataset *dataset, size_t room, gboolean has_slots)
{
    PlSubset *subset = g_new0(PlSubset, 1);
    subset->dataset = dataset;
    subset->rows = g_new(size_t, room);
    subset->slots = has_slots ? g_new(guint16, room) : NULL;
    subset->weights = g_new(double, room);
    subset->values = g_new0(PlSubsetColumn *, dataset->feature_count);
    return subset;
}

static void add_row(PlSubset *subset, size_t row, size_t slot, double weight)
{
    if (subset->slots)
        subset->slots[subset->size] = slot;
    subset->rows[subset->size] = row;
    subset->weights[subset->size++] = weight;
    subset->mass += weight;
}

static void copy_row(PlSubset *subset, const PlSubset *source, size_t i)
{
    add_row(subset, source->rows[i], source->slots ? source->slots[i] : 0, source->weights[i]);
}

static PlSubset *finish(PlSubset *subset)
{
    const PlCostScale *scale = &subset->dataset->scale;
    subset->costs = g_new0(double, subset->size);
    subset->log_costs = g_new(double, subset->size);
    subset->stretches = g_new(guint16, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        subset->costs[i] = subset->dataset->metric->values[subset->rows[i]];
        subset->stretches[i] = subset->dataset->stretches.of_row[subset->rows[i]];
    }
    pl_symlog(subset->log_costs, subset->costs, scale->knee, subset->size);
    double level = subset->size ? pl_dot(subset->log_costs, subset->weights, subset->size) / subset->mass : 0;
    subset->least_sigma = fmax(scale->noisy ? LEAST_TIME_SIGMA : LEAST_COUNT_SIGMA,
                               TICK_SIGMA * scale->tick / (scale->knee * exp(fabs(level))));
    return subset;
}

static PlSubset *of_sample(const PlDataset *dataset, const PlRowSample *sample, gboolean has_slots)
{
    PlSubset *subset = subset_new(dataset, sample->size, has_slots);
    for (size_t i = 0; i < sample->size; i++)
        add_row(subset, sample->rows[i], i, sample->weights[i]);
    return finish(subset);
}

PlSubset *pl_subset_of_dataset(const PlDataset *dataset)
{
    return of_sample(dataset, &dataset->sample, TRUE);
}

PlSubset *pl_subset_of_sample(const PlDataset *dataset, const PlRowSample *sample)
{
    return of_sample(dataset, sample, FALSE);
}

PlSubset *pl_subset_part(const PlSubset *subset, const guint8 *groups, guint8 group)
{
    PlSubset *part = subset_new(subset->dataset, subset->size, subset->slots != NULL);
    part->banned = subset->banned;
    for (size_t i = 0; i < subset->size; i++) {
        if (groups[i] == group)
            copy_row(part, subset, i);
    }
    return finish(part);
}

PlSubset *pl_subset_union(const PlSubset *a, const PlSubset *b)
{
    PlSubset *both = subset_new(a->dataset, a->size + b->size, TRUE);
    both->banned = a->banned;
    for (size_t i = 0, j = 0; i < a->size || j < b->size;) {
        if (j == b->size || (i < a->size && a->rows[i] < b->rows[j]))
            copy_row(both, a, i++);
        else
            copy_row(both, b, j++);
    }
    return finish(both);
}

void pl_subset_free(PlSubset *subset)
{
    if (!subset)
        return;
    for (int feature = 0; feature < subset->dataset->feature_count; feature++) {
        PlSubsetColumn *values = subset->values[feature];
        if (!values)
            continue;
        for (int shape = 0; shape < PL_SHAPES; shape++)
            g_free(values->shaped[shape]);
        g_free(values->unlisted_values);
        g_free(values->places);
        g_free(values);
    }
    g_free(subset->values);
    g_free(subset->rows);
    g_free(subset->slots);
    g_free(subset->stretches);
    g_free(subset->costs);
    g_free(subset->log_costs);
    g_free(subset->weights);
    g_free(subset);
}

static void count_levels(PlSubsetColumn *values, size_t n)
{
    const double *x = values->shaped[PL_SHAPE_LINEAR];
    double levels[PL_MANY_LEVELS], range = values->high - values->low;
    size_t calls[PL_MANY_LEVELS] = { 0 }, repeated = 0, isolated = 0;
    int count = 0;
    for (size_t i = 0; i < n && count < PL_MANY_LEVELS; i++) {
        double width = LEVEL_WIDTH * MIN(fabs(x[i]), range);
        int level = 0;
        while (level < count && fabs(x[i] - levels[level]) > width)
            level++;
        if (level == count)
            levels[count++] = x[i];
        calls[level]++;
    }
    for (int level = 0; level < count; level++) {
        repeated += calls[level] >= LEAST_REPEATS;
        isolated += calls[level] < LEAST_REPEATS ? calls[level] : 0;
    }
    values->levels = count;
    /* Every shape passes through two levels, and an isolated call or two must not choose among them. */
    values->shapeless = repeated <= 2 && isolated <= MIN(MOST_ISOLATED_CALLS, n / LEAST_CALLS_PER_ISOLATED);
}

const PlSubsetColumn *pl_subset_values(PlSubset *subset, int feature)
{
    if (subset->values[feature])
        return subset->values[feature];
    const PlColumn *column = subset->dataset->features[feature].column;
    PlSubsetColumn *values = subset->values[feature] = g_new(PlSubsetColumn, 1);
    *values = (PlSubsetColumn){
        .low = INFINITY, .high = -INFINITY, .least_positive = INFINITY, .complete = !column->labels
    };
    double *x = values->shaped[PL_SHAPE_LINEAR] = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        x[i] = column->values[subset->rows[i]];
        values->complete &= !isnan(x[i]);
        values->low = x[i] < values->low ? x[i] : values->low;
        values->least_positive = x[i] > 0 && x[i] < values->least_positive ? x[i] : values->least_positive;
        values->top = x[i] > values->high ? i : values->top;
        values->high = x[i] > values->high ? x[i] : values->high;
    }
    if (values->complete)
        count_levels(values, subset->size);
    return values;
}

const double *pl_subset_places(PlSubset *subset, int feature)
{
    const PlBinnedFeature *binned = &subset->dataset->features[feature];
    PlSubsetColumn *values = (PlSubsetColumn *)pl_subset_values(subset, feature);
    if (values->places)
        return values->places;
    values->places = g_new(double, subset->size);
    for (size_t i = 0; i < subset->size; i++) {
        double octaves = log2(fmax(values->shaped[PL_SHAPE_LINEAR][i] / binned->least_size, 1));
        values->places[i] = fmin(octaves * binned->knots_per_octave, PL_SPLINE_SIZE - PL_SPLINE_REACH);
    }
    return values->places;
}

gboolean pl_subset_allows(PlSubset *subset, PlPower power)
{
    const PlSubsetColumn *values = pl_subset_values(subset, power.feature);
    const PlFactorShape *shape = &pl_shapes[power.shape];
    PlFeatureCategory category = subset->dataset->features[power.feature].category;
    if (category == PL_CATEGORY_GARBAGE || subset->dataset->features[power.feature].is_code ||
        !values->complete || values->shapeless)
        return FALSE;
    if (category == PL_CATEGORY_COUNTER)
        return power.shape == PL_SHAPE_LINEAR;
    if (power.shape == PL_SHAPE_MIN)
        return pl_subset_allows(subset, (PlPower){ .feature = power.other });
    if (power.shape > PL_SHAPE_MIN)
        return values->low >= 0 && values->levels >= LEAST_FREE_LEVELS &&
               pl_power_value(power, values->high) < GREATEST_FREE_FACTOR;
    if (values->low < 0)
        return !shape->log && (shape->power == 1 || shape->power == 2);
    return (shape->power >= 0 || values->low > 0) && (!shape->log || values->high > 2);
}

gboolean pl_subset_allows_mode(PlSubset *subset, const PlMode *mode)
{
    for (int i = 0; i < mode->count; i++) {
        for (int j = 0; j < mode->terms[i].count; j++) {
            if (!pl_subset_allows(subset, mode->terms[i].powers[j]))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean pl_subset_can_evaluate(PlSubset *subset, const PlModel *model)
{
    int features[PL_MAX_USED];
    for (int i = pl_model_features(model, features); i--;) {
        if (!pl_subset_values(subset, features[i])->complete)
            return FALSE;
    }
    return TRUE;
}

static int find_shape(double power, int log)
{
    int shape = 0;
    while (pl_shapes[shape].power != power || pl_shapes[shape].log != log)
        shape++;
    return shape;
}

/* Each shape is built from two simpler ones. Outside its domain, a factor counts as 0. */
static const double *shaped(PlSubset *subset, int feature, double power, int log)
{
    const double *x = pl_subset_values(subset, feature)->shaped[PL_SHAPE_LINEAR];
    double **kept = &subset->values[feature]->shaped[find_shape(power, log)];
    if (*kept)
        return *kept;
    size_t n = subset->size;
    double *out = g_new(double, n);
    if (power == 0 && log == 1) {
        for (size_t i = 0; i < n; i++)
            out[i] = x[i] > 1 ? log2(x[i]) : 0;
    } else if (log) {
        pl_multiply(out, shaped(subset, feature, power, log - 1), shaped(subset, feature, 0, 1), n);
    } else if (power < -1) {
        pl_multiply(out, shaped(subset, feature, power + 1, 0), shaped(subset, feature, -1, 0), n);
    } else if (power > 1) {
        pl_multiply(out, shaped(subset, feature, power - 1, 0), x, n);
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = x[i] <= 0 ? 0 : power < 0 ? 1 / x[i] : sqrt(x[i]);
    }
    return *kept = out;
}

static double factor_in_call(PlSubset *subset, PlPower factor, size_t i, int changed, double x)
{
    double own = factor.feature == changed ? x : shaped(subset, factor.feature, 1, 0)[i];
    if (factor.shape == PL_SHAPE_MIN)
        return fmin(own, factor.other == changed ? x : shaped(subset, factor.other, 1, 0)[i]);
    return pl_power_value(factor, own);
}

static const double *factor_values(PlSubset *subset, PlPower factor)
{
    if (factor.shape < PL_SHAPES)
        return shaped(subset, factor.feature, pl_shapes[factor.shape].power, pl_shapes[factor.shape].log);
    PlSubsetColumn *values = (PlSubsetColumn *)pl_subset_values(subset, factor.feature);
    if (memcmp(&values->unlisted, &factor, sizeof factor) != 0) {
        values->unlisted = factor;
        values->unlisted_values = g_renew(double, values->unlisted_values, subset->size);
        for (size_t i = 0; i < subset->size; i++)
            values->unlisted_values[i] = factor_in_call(subset, factor, i, -1, 0);
    }
    return values->unlisted_values;
}

const double *pl_subset_term(PlSubset *subset, const PlProduct *term, double *scratch)
{
    const double *product = factor_values(subset, term->powers[0]);
    for (int i = 1; i < term->count; i++) {
        pl_multiply(scratch, product, factor_values(subset, term->powers[i]), subset->size);
        product = scratch;
    }
    return product;
}

void pl_subset_predict(PlSubset *subset, const PlMode *mode, double *medians)
{
    g_autofree double *scratch = g_new(double, subset->size);
    pl_fill(medians, mode->coefficients[0], subset->size);
    for (int i = 0; i < mode->count; i++)
        pl_add_scaled(medians, mode->coefficients[1 + i], pl_subset_term(subset, &mode->terms[i], scratch),
                      subset->size);
}

double pl_subset_median_at(PlSubset *subset, const PlMode *mode, int feature, double x)
{
    size_t top = pl_subset_values(subset, feature)->top;
    double median = mode->coefficients[0];
    for (int t = 0; t < mode->count; t++) {
        double term = mode->coefficients[1 + t];
        for (int j = 0; j < mode->terms[t].count; j++)
            term *= factor_in_call(subset, mode->terms[t].powers[j], top, feature, x);
        median += term;
    }
    return median;
}
