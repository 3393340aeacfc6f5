#include "analysis/diff/points.h"

#include "base/names.h"

#include <math.h>

enum { MOST_CALLS = 2000, POINTS_PER_CASE = 128, SEED = 1 };
/* For a law written by hand that gives no range. */
static const PlInterval UNSTATED_RANGE = { 1, 1e6 };

static gboolean knows_equal(const PlLaw *law, const char *feature, const char *rival)
{
    for (guint i = 0; i < law->lookalikes->len; i++) {
        const PlLookalike *pair = &g_array_index(law->lookalikes, PlLookalike, i);
        if (pair->identical && g_str_equal(pair->feature, feature) && g_str_equal(pair->rival, rival))
            return TRUE;
    }
    return FALSE;
}

PlLawPair pl_law_pair(const PlLaw *old, const PlLaw *new)
{
    PlLawPair pair = { old, new, pl_law_features(old), g_hash_table_new(g_str_hash, g_str_equal), FALSE };
    g_autoptr(GPtrArray) fresh = pl_law_features(new);
    guint old_count = pair.features->len, shared = 0;
    for (guint i = 0; i < fresh->len; i++) {
        char *feature = fresh->pdata[i];
        if (pl_names_have(pair.features, feature)) {
            shared++;
            continue;
        }
        g_ptr_array_add(pair.features, feature);
        for (guint j = 0; j < old_count; j++) {
            char *other = pair.features->pdata[j];
            if (!pl_names_have(fresh, other) &&
                (knows_equal(old, other, feature) || knows_equal(new, feature, other)))
                g_hash_table_insert(pair.aliases, feature, other);
        }
    }
    shared += g_hash_table_size(pair.aliases);
    pair.unrelated = shared < old_count && shared < fresh->len;
    return pair;
}

void pl_law_pair_clear(PlLawPair *pair)
{
    g_ptr_array_unref(pair->features);
    g_hash_table_unref(pair->aliases);
}

static void copy_value(PlCalls *points, size_t row, const char *feature, const PlColumn *source,
                       size_t source_row)
{
    double x = source->values[source_row];
    if (!isnan(x))
        pl_calls_set_feature(points, row, feature, source->labels ? source->labels->pdata[(guint)x] : NULL,
                             x);
    else if (pl_column_find(points->features, feature))
        pl_calls_set_feature(points, row, feature, NULL, NAN);
}

void pl_points_copy_aliases(const PlLawPair *pair, PlCalls *points, size_t row)
{
    for (guint i = 0; i < pair->features->len; i++) {
        const char *equal = g_hash_table_lookup(pair->aliases, pair->features->pdata[i]);
        const PlColumn *source = equal ? pl_column_find(points->features, equal) : NULL;
        if (source)
            copy_value(points, row, pair->features->pdata[i], source, row);
    }
}

PlCalls *pl_points_of_calls(const PlLawPair *pair, const PlCalls *calls)
{
    if (!calls || !calls->rows)
        return NULL;
    g_autoptr(PlCalls) points = pl_calls_new(calls->function, MIN(calls->rows, MOST_CALLS));
    g_autofree size_t *rows = g_new0(size_t, points->rows);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t i = 0; i < points->rows; i++) {
        /* At random, since inputs often cycle with a short period. */
        rows[i] = calls->rows == points->rows ? i : (size_t)(g_rand_double(random) * (double)calls->rows);
        points->weights[i] = calls->weights[rows[i]];
    }
    for (guint i = 0; i < pair->features->len; i++) {
        const PlColumn *source = pl_column_find(calls->features, pair->features->pdata[i]);
        if (!source)
            return NULL;
        for (size_t row = 0; row < points->rows; row++)
            copy_value(points, row, source->name, source, rows[row]);
    }
    return g_steal_pointer(&points);
}

static guint pick(double position, guint count)
{
    return MIN((guint)(position * count), count - 1);
}

/* A value of @feature for @branch, a case of @law; @position runs from 0 to 1 over what is possible. */
static PlFeatureValue draw(const PlLaw *law, const PlCase *branch, const PlLaw *other, const char *feature,
                           double position)
{
    const PlSeen *seen = pl_case_seen(law, branch, feature);
    seen = seen ? seen : pl_seen_find(other->seen, feature);
    PlInterval range = seen && !seen->labels ? (PlInterval){ seen->low, seen->high } : UNSTATED_RANGE;
    gboolean whole = range.low == trunc(range.low) && range.high == trunc(range.high);
    for (guint i = 0; i < branch->when->len; i++) {
        const PlCondition *condition = &g_array_index(branch->when, PlCondition, i);
        if (!g_str_equal(condition->feature, feature) || condition->op == PL_OP_PRESENT)
            continue;
        if (condition->op == PL_OP_MISSING)
            return (PlFeatureValue){ NULL, NAN };
        PlFeatureValue value =
            g_array_index(condition->values, PlFeatureValue, pick(position, condition->values->len));
        if (condition->op == PL_OP_EQ || condition->op == PL_OP_IN)
            return value;
        double next = whole ? floor(value.number) + 1 : nextafter(value.number, INFINITY);
        if (condition->op == PL_OP_LE)
            range = (PlInterval){ fmin(range.low, value.number), fmin(range.high, value.number) };
        else if (condition->op == PL_OP_GT)
            range = (PlInterval){ fmax(range.low, next), fmax(range.high, next) };
    }
    g_autoptr(GPtrArray) known = pl_law_labels(pl_law_has_labels(law, feature) ? law : other, feature);
    const GPtrArray *labels = seen && seen->labels ? seen->labels : known;
    if (labels->len)
        return (PlFeatureValue){ labels->pdata[pick(position, labels->len)], NAN };
    double x = sinh(asinh(range.low) + position * (asinh(range.high) - asinh(range.low)));
    return (PlFeatureValue){ NULL, fmin(fmax(whole ? round(x) : x, range.low), range.high) };
}

PlCalls *pl_points_of_laws(const PlLawPair *pair)
{
    guint old_cases = pair->old->cases->len;
    PlCalls *points =
        pl_calls_new(pair->old->function, (old_cases + pair->new->cases->len) * POINTS_PER_CASE);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (size_t row = 0; row < points->rows; row++) {
        guint index = row / POINTS_PER_CASE, step = row % POINTS_PER_CASE;
        const PlLaw *law = index < old_cases ? pair->old : pair->new,
                    *other = index < old_cases ? pair->new : pair->old;
        const PlCase *branch = law->cases->pdata[index < old_cases ? index : index - old_cases];
        points->weights[row] = branch->share > 0 ? branch->share : 1.0 / law->cases->len;
        for (guint i = 0; i < pair->features->len; i++) {
            /* The first two points are the corners. */
            PlFeatureValue value =
                draw(law, branch, other, pair->features->pdata[i], step < 2 ? step : g_rand_double(random));
            if (value.label || !isnan(value.number))
                pl_calls_set_feature(points, row, pair->features->pdata[i], value.label, value.number);
        }
        pl_points_copy_aliases(pair, points, row);
    }
    return points;
}
