#include "analysis/infer/model/subset.h"

#include "analysis/stats/kernels.h"

#include <math.h>

/* Fits tighter than this earn no more credit, so that ties and exact counts cannot swamp the score. */
static const double LEAST_TIME_SIGMA = 0.01, LEAST_COUNT_SIGMA = 0.002;
/* The standard deviation of a difference of two readings of a clock, in ticks: 1 / sqrt(6). */
static const double TICK_SIGMA = 0.41;
/* Values this close, as a share of their size and of their range, are one level. */
static const double LEVEL_WIDTH = 0.01, NARROW_RATIO = 4;
enum { LEAST_REPEATS = 3, MOST_STRAY_CALLS = 2, LEAST_CALLS_PER_STRAY = 8 };

static PlFrame *frame_new(const PlStudy *study, size_t room, gboolean has_slots)
{
    PlFrame *frame = g_new0(PlFrame, 1);
    frame->study = study;
    frame->rows = g_new(size_t, room);
    frame->slots = has_slots ? g_new(guint16, room) : NULL;
    frame->weights = g_new(double, room);
    frame->values = g_new0(PlValues *, study->feature_count);
    return frame;
}

static void add_row(PlFrame *frame, size_t row, size_t slot, double weight)
{
    if (frame->slots)
        frame->slots[frame->size] = slot;
    frame->rows[frame->size] = row;
    frame->weights[frame->size++] = weight;
    frame->mass += weight;
}

static void copy_row(PlFrame *frame, const PlFrame *source, size_t i)
{
    add_row(frame, source->rows[i], source->slots ? source->slots[i] : 0, source->weights[i]);
}

static PlFrame *finish(PlFrame *frame)
{
    const PlScale *scale = &frame->study->scale;
    frame->costs = g_new0(double, frame->size);
    frame->levels = g_new(double, frame->size);
    for (size_t i = 0; i < frame->size; i++)
        frame->costs[i] = frame->study->metric->values[frame->rows[i]];
    pl_soft_log(frame->levels, frame->costs, scale->knee, frame->size);
    double level = frame->size ? pl_dot(frame->levels, frame->weights, frame->size) / frame->mass : 0;
    frame->least_sigma = fmax(scale->noisy ? LEAST_TIME_SIGMA : LEAST_COUNT_SIGMA,
                              TICK_SIGMA * scale->tick / (scale->knee * exp(fabs(level))));
    return frame;
}

static PlFrame *of_sample(const PlStudy *study, const PlSample *sample, gboolean has_slots)
{
    PlFrame *frame = frame_new(study, sample->size, has_slots);
    for (size_t i = 0; i < sample->size; i++)
        add_row(frame, sample->rows[i], i, sample->weights[i]);
    return finish(frame);
}

PlFrame *pl_frame_of_study(const PlStudy *study)
{
    return of_sample(study, &study->sample, TRUE);
}

PlFrame *pl_frame_of_sample(const PlStudy *study, const PlSample *sample)
{
    return of_sample(study, sample, FALSE);
}

PlFrame *pl_frame_part(const PlFrame *frame, const guint8 *groups, guint8 group)
{
    PlFrame *part = frame_new(frame->study, frame->size, frame->slots != NULL);
    for (size_t i = 0; i < frame->size; i++) {
        if (groups[i] == group)
            copy_row(part, frame, i);
    }
    return finish(part);
}

PlFrame *pl_frame_union(const PlFrame *a, const PlFrame *b)
{
    PlFrame *both = frame_new(a->study, a->size + b->size, TRUE);
    for (size_t i = 0, j = 0; i < a->size || j < b->size;) {
        if (j == b->size || (i < a->size && a->rows[i] < b->rows[j]))
            copy_row(both, a, i++);
        else
            copy_row(both, b, j++);
    }
    return finish(both);
}

void pl_frame_free(PlFrame *frame)
{
    if (!frame)
        return;
    for (int feature = 0; feature < frame->study->feature_count; feature++) {
        for (int shape = 0; frame->values[feature] && shape < PL_SHAPES; shape++)
            g_free(frame->values[feature]->shaped[shape]);
        g_free(frame->values[feature]);
    }
    g_free(frame->values);
    g_free(frame->rows);
    g_free(frame->slots);
    g_free(frame->costs);
    g_free(frame->levels);
    g_free(frame->weights);
    g_free(frame);
}

static void count_levels(PlValues *values, size_t n)
{
    const double *x = values->shaped[PL_SHAPE_LINEAR];
    double levels[PL_MANY_LEVELS], range = values->high - values->low;
    size_t calls[PL_MANY_LEVELS] = { 0 }, repeated = 0, strays = 0;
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
        strays += calls[level] < LEAST_REPEATS ? calls[level] : 0;
    }
    values->levels = count;
    /* Every shape passes through two levels, and a stray call or two must not choose among them. */
    values->shapeless = repeated <= 2 && strays <= MIN(MOST_STRAY_CALLS, n / LEAST_CALLS_PER_STRAY);
}

const PlValues *pl_frame_values(PlFrame *frame, int feature)
{
    if (frame->values[feature])
        return frame->values[feature];
    const PlColumn *column = frame->study->features[feature].column;
    PlValues *values = frame->values[feature] = g_new(PlValues, 1);
    *values = (PlValues){ .low = INFINITY, .high = -INFINITY, .complete = !column->labels };
    double *x = values->shaped[PL_SHAPE_LINEAR] = g_new(double, frame->size);
    for (size_t i = 0; i < frame->size; i++) {
        x[i] = column->values[frame->rows[i]];
        values->complete &= !isnan(x[i]);
        values->low = x[i] < values->low ? x[i] : values->low;
        values->high = x[i] > values->high ? x[i] : values->high;
    }
    values->two_valued = values->low < values->high;
    for (size_t i = 0; i < frame->size && values->two_valued; i++)
        values->two_valued = x[i] == values->low || x[i] == values->high;
    values->narrow = values->low > 0 && values->high < NARROW_RATIO * values->low;
    if (values->complete)
        count_levels(values, frame->size);
    return values;
}

gboolean pl_frame_allows(PlFrame *frame, PlPower power)
{
    const PlValues *values = pl_frame_values(frame, power.feature);
    const PlShape *shape = &pl_shapes[power.shape];
    PlTrust trust = frame->study->features[power.feature].trust;
    if (trust == PL_TRUST_GARBAGE || frame->study->features[power.feature].is_code || !values->complete ||
        !(values->low < values->high))
        return FALSE;
    if (values->two_valued || values->shapeless || trust == PL_TRUST_TALLY)
        return power.shape == PL_SHAPE_LINEAR;
    if (values->low < 0)
        return !shape->log && (shape->power == 1 || shape->power == 2);
    return (shape->power >= 0 || values->low > 0) && (!shape->log || values->high > 2);
}

gboolean pl_frame_allows_mode(PlFrame *frame, const PlMode *mode)
{
    for (int i = 0; i < mode->count; i++) {
        for (int j = 0; j < mode->terms[i].count; j++) {
            if (!pl_frame_allows(frame, mode->terms[i].powers[j]))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean pl_frame_can_evaluate(PlFrame *frame, const PlModel *model)
{
    int features[PL_MAX_USED];
    for (int i = pl_model_features(model, features); i--;) {
        if (!pl_frame_values(frame, features[i])->complete)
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
static const double *shaped(PlFrame *frame, int feature, double power, int log)
{
    const double *x = pl_frame_values(frame, feature)->shaped[PL_SHAPE_LINEAR];
    double **kept = &frame->values[feature]->shaped[find_shape(power, log)];
    if (*kept)
        return *kept;
    size_t n = frame->size;
    double *out = g_new(double, n);
    if (power == 0 && log == 1) {
        for (size_t i = 0; i < n; i++)
            out[i] = x[i] > 1 ? log2(x[i]) : 0;
    } else if (log) {
        pl_multiply(out, shaped(frame, feature, power, log - 1), shaped(frame, feature, 0, 1), n);
    } else if (power > 1) {
        pl_multiply(out, shaped(frame, feature, power - 1, 0), x, n);
    } else {
        for (size_t i = 0; i < n; i++)
            out[i] = x[i] <= 0 ? 0 : power < 0 ? 1 / x[i] : sqrt(x[i]);
    }
    return *kept = out;
}

const double *pl_frame_term(PlFrame *frame, const PlProduct *term, double *scratch)
{
    const double *product = NULL;
    for (int j = 0; j < term->count; j++) {
        const PlShape *shape = &pl_shapes[term->powers[j].shape];
        const double *factor = shaped(frame, term->powers[j].feature, shape->power, shape->log);
        if (product)
            pl_multiply(scratch, product, factor, frame->size);
        product = product ? scratch : factor;
    }
    return product;
}

void pl_frame_predict(PlFrame *frame, const PlMode *mode, double *medians)
{
    g_autofree double *scratch = g_new(double, frame->size);
    pl_fill(medians, mode->coefficients[0], frame->size);
    for (int i = 0; i < mode->count; i++)
        pl_add_scaled(medians, mode->coefficients[1 + i], pl_frame_term(frame, &mode->terms[i], scratch),
                      frame->size);
}
