#include "analysis/infer/prepare/collinear.h"

#include <math.h>
#include <string.h>

static const double LEAST_INDEXED = 100;
/* Columns that agree to seven digits hash alike. Only the first so many of them are indexed. */
enum { MOST_ALIKE = 1024 };
static const guint32 HASH_MULTIPLIER = 0x9e3779b1;

typedef struct {
    const double *values;
    int number;
} IndexedColumn;

struct PlCollinearIndex {
    const PlRowSample *sample;
    size_t rows;
    GHashTable *by_proportions, *by_values; /* a hash to a GArray of IndexedColumn */
};

PlCollinearIndex *pl_collinear_index_new(const PlRowSample *sample, size_t rows)
{
    PlCollinearIndex index = { sample, rows,
                               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                               g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref) };
    return g_memdup2(&index, sizeof index);
}

void pl_collinear_index_free(PlCollinearIndex *index)
{
    g_hash_table_unref(index->by_proportions);
    g_hash_table_unref(index->by_values);
    g_free(index);
}

/* As with the rows of a table and its bytes. */
static gboolean is_multiple(const double *values, const double *of, size_t n)
{
    double factor = NAN;
    for (size_t i = 0; i < n; i++) {
        factor = isnan(factor) && of[i] ? values[i] / of[i] : factor;
        if (isnan(values[i]) ? !isnan(of[i]) : of[i] ? values[i] != factor * of[i] : values[i] != 0)
            return FALSE;
    }
    return factor > 0;
}

/* As with a count and the last index. Among small numbers, one more is a different input. */
static gboolean is_off_by_one(const double *values, const double *of, size_t n)
{
    double gap = values[0] - of[0], greatest = 0;
    for (size_t i = 0; i < n; i++) {
        if (values[i] - of[i] != gap)
            return FALSE;
        greatest = fmax(greatest, of[i]);
    }
    return fabs(gap) == 1 && greatest >= LEAST_INDEXED;
}

/* Of (value + @shift) / @unit in single precision, which hides the rounding of that sum and quotient. */
static gpointer hash_of(const PlRowSample *sample, const double *values, double shift, double unit)
{
    guint32 hash = 0;
    for (size_t i = 0; i < sample->size; i++) {
        float value = (float)((values[sample->rows[i]] + shift) / unit);
        guint32 bits = isnan(value);
        if (!bits && value != 0)
            memcpy(&bits, &value, sizeof bits);
        hash = (hash ^ bits) * HASH_MULTIPLIER + 1;
        hash ^= hash >> 15;
    }
    return GUINT_TO_POINTER(hash);
}

static gpointer hash_of_proportions(const PlRowSample *sample, const double *values)
{
    double unit = 0;
    for (size_t i = 0; i < sample->size && !(unit > 0); i++)
        unit = fabs(values[sample->rows[i]]);
    return hash_of(sample, values, 0, unit > 0 ? unit : 1);
}

static void add_entry(GHashTable *table, gpointer hash, IndexedColumn entry)
{
    GArray *alike = g_hash_table_lookup(table, hash);
    if (!alike)
        g_hash_table_insert(table, hash, alike = g_array_new(FALSE, FALSE, sizeof(IndexedColumn)));
    if (alike->len < MOST_ALIKE)
        g_array_append_val(alike, entry);
}

void pl_collinear_index_add(PlCollinearIndex *index, const PlColumn *column, int number)
{
    IndexedColumn entry = { column->values, number };
    add_entry(index->by_proportions, hash_of_proportions(index->sample, entry.values), entry);
    add_entry(index->by_values, hash_of(index->sample, entry.values, 0, 1), entry);
}

int pl_collinear_index_find(const PlCollinearIndex *index, const PlColumn *column)
{
    const double *values = column->values;
    const GArray *candidates[] = {
        g_hash_table_lookup(index->by_proportions, hash_of_proportions(index->sample, values)),
        g_hash_table_lookup(index->by_values, hash_of(index->sample, values, 1, 1)),
        g_hash_table_lookup(index->by_values, hash_of(index->sample, values, -1, 1)),
    };
    int first = G_MAXINT;
    for (size_t list = 0; list < G_N_ELEMENTS(candidates); list++) {
        for (guint i = 0; candidates[list] && i < candidates[list]->len; i++) {
            IndexedColumn other = g_array_index(candidates[list], IndexedColumn, i);
            if (other.number < first && (is_multiple(values, other.values, index->rows) ||
                                         is_off_by_one(values, other.values, index->rows)))
                first = other.number;
        }
    }
    return first < G_MAXINT ? first : -1;
}
