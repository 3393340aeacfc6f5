#include "present/report/sample.h"

#include "base/arrays.h"
#include "base/json.h"
#include "present/report/pack.h"

#include <math.h>
#include <string.h>

/* Calls go first, down to PREFERRED_ROWS; then the features that no law names; then more calls. */
enum { MOST_ROWS = 2000, PREFERRED_ROWS = 300, FEWEST_ROWS = 40, COSTLIEST_ROWS = 10 };
/* Room is planned in cells. Each row has its place, cost and weight, and a name is worth a few cells. */
enum { OWN_CELLS = 3, NAME_CELLS = 8, FIRST_CELLS_PER_BYTE = 1 };
enum { VALUE_DIGITS = 9, WEIGHT_SCALE = 100, SEED = 1 };
static const double SHRINK_MARGIN = 0.9;

typedef struct {
    size_t row;
    double key;
} Candidate;

typedef struct {
    const PlCalls *calls;
    const PlColumn *metric;
    GArray *candidates;  /* Candidate, first choice first. */
    GPtrArray *features; /* PlColumn *: the needed ones, then those that vary, then the constant ones. */
    guint needed, varying;
} Source;

static int greatest_key_first(gconstpointer left, gconstpointer right)
{
    const Candidate *a = left, *b = right;
    return (a->key < b->key) - (a->key > b->key);
}

static int in_call_order(gconstpointer left, gconstpointer right)
{
    const Candidate *a = left, *b = right;
    return (a->row > b->row) - (a->row < b->row);
}

static void keep_extremes(GArray *candidates, const PlColumn *feature)
{
    Candidate *least = NULL, *greatest = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *each = &g_array_index(candidates, Candidate, i);
        double x = feature->values[each->row];
        if (isnan(x))
            continue;
        least = !least || x < feature->values[least->row] ? each : least;
        greatest = !greatest || x > feature->values[greatest->row] ? each : greatest;
    }
    if (least && greatest)
        least->key = greatest->key = INFINITY;
}

/* Priority sampling (Duffield, Lund and Thorup): rank the rows by weight over a uniform number. If each of
 * the first k then weighs at least the key of the next, totals stay unbiased for any k. */
static void rank_rows(Source *source)
{
    GArray *candidates = source->candidates;
    for (size_t row = 0; row < source->calls->rows; row++) {
        Candidate candidate = { row, source->metric->values[row] };
        if (isfinite(candidate.key))
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, greatest_key_first);
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *each = &g_array_index(candidates, Candidate, i);
        each->key =
            i < COSTLIEST_ROWS ? INFINITY : source->calls->weights[each->row] / (1 - g_rand_double(random));
    }
    for (guint i = 0; i < source->needed; i++)
        keep_extremes(candidates, source->features->pdata[i]);
    g_array_sort(candidates, greatest_key_first);
}

static void rank_features(Source *source, const GPtrArray *needed)
{
    const PlCalls *calls = source->calls;
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < needed->len; i++) {
        PlColumn *feature = pl_column_find(calls->features, needed->pdata[i]);
        if (feature && g_hash_table_add(taken, feature))
            g_ptr_array_add(source->features, feature);
    }
    source->needed = source->features->len;
    GPtrArray *constants = g_ptr_array_new();
    for (guint i = 0; i < calls->features->len; i++) {
        PlColumn *feature = calls->features->pdata[i];
        if (g_hash_table_contains(taken, feature) || !pl_column_is_input(feature))
            continue;
        if (pl_values_vary(feature->values, calls->rows))
            g_ptr_array_add(source->features, feature);
        else if (!isnan(feature->values[0]))
            g_ptr_array_add(constants, feature);
    }
    source->varying = source->features->len;
    g_ptr_array_extend_and_steal(source->features, constants);
}

static json_t *cell_json(double value)
{
    return isfinite(value) ? pl_number_json(value) : json_null();
}

/* Of a label feature, only the labels that occur are kept. */
static json_t *feature_json(const PlColumn *feature, const Candidate *chosen, size_t count)
{
    json_t *values = json_array(), *labels = feature->labels ? json_array() : NULL;
    g_autofree size_t *places = labels ? g_new0(size_t, feature->labels->len) : NULL;
    for (size_t i = 0; i < count; i++) {
        double value = feature->values[chosen[i].row];
        if (places && !isnan(value)) {
            guint label = (guint)value;
            if (!places[label]) {
                json_array_append_new(labels, pl_text_json(feature->labels->pdata[label]));
                places[label] = json_array_size(labels);
            }
            value = (double)places[label] - 1;
        }
        json_array_append_new(values, cell_json(value));
    }
    return json_pack("{so so so*}", "name", pl_text_json(feature->name), "values", values, "labels", labels);
}

static json_t *sample_json(const Source *source, guint rows, guint features)
{
    const GArray *all = source->candidates;
    double least_weight = rows < all->len ? g_array_index(all, Candidate, rows).key : 0;
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_array_sort(g_array_append_vals(chosen, all->data, rows), in_call_order);
    json_t *places = json_array(), *costs = json_array(), *weights = json_array(), *columns = json_array();
    for (guint i = 0; i < rows; i++) {
        Candidate each = g_array_index(chosen, Candidate, i);
        double weight = fmax(source->calls->weights[each.row], isinf(each.key) ? 0 : least_weight);
        json_array_append_new(places, json_integer((json_int_t)each.row));
        json_array_append_new(costs, cell_json(source->metric->values[each.row]));
        json_array_append_new(weights, cell_json(ceil(weight * WEIGHT_SCALE) / WEIGHT_SCALE));
    }
    for (guint i = 0; i < features; i++) {
        size_t count = i < source->varying ? rows : 1;
        json_array_append_new(columns,
                              feature_json(source->features->pdata[i], (Candidate *)chosen->data, count));
    }
    return json_pack("{si si so so so so}", "stored", (int)all->len, "features_left_out",
                     (int)(source->features->len - features), "places", places, "costs", costs, "weights",
                     weights, "features", columns);
}

static guint rows_within(const Source *source, double cells)
{
    double with_all = (cells - NAME_CELLS * source->features->len) / (OWN_CELLS + source->varying);
    double with_few = cells / (2 * (OWN_CELLS + source->needed));
    double rows = fmax(with_all, fmin(with_few, PREFERRED_ROWS));
    guint fewest = MAX(FEWEST_ROWS, COSTLIEST_ROWS + 2 * source->needed);
    return (guint)fmin(fmax(fmin(rows, MOST_ROWS), fewest), source->candidates->len);
}

/* Lowers @cells to those that are used. */
static guint features_within(const Source *source, guint rows, double *cells)
{
    double used = (double)rows * OWN_CELLS;
    guint count = 0;
    for (; count < source->features->len; count++) {
        double more = NAME_CELLS + (count < source->varying ? rows : 0);
        if (count >= source->needed && used + more > *cells)
            break;
        used += more;
    }
    *cells = fmin(*cells, used);
    return count;
}

char *pl_html_sample(const PlCalls *calls, const PlColumn *metric, const GPtrArray *needed, size_t bytes)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_autoptr(GPtrArray) features = g_ptr_array_new();
    Source source = { .calls = calls, .metric = metric, .candidates = candidates, .features = features };
    rank_features(&source, needed);
    rank_rows(&source);
    /* Only deflating tells how much a cell takes. */
    double cells = (double)bytes * FIRST_CELLS_PER_BYTE;
    for (;;) {
        guint rows = rows_within(&source, cells), columns = features_within(&source, rows, &cells);
        char *packed = pl_html_pack(sample_json(&source, rows, columns), VALUE_DIGITS);
        size_t size = strlen(packed);
        if (size <= bytes || (rows == rows_within(&source, 0) && columns == source.needed))
            return packed;
        g_free(packed);
        cells *= SHRINK_MARGIN * (double)bytes / (double)size;
    }
}
