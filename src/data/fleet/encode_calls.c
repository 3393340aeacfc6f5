#include "data/fleet/encode_calls.h"

#include "data/fleet/row_binary.h"

#include <math.h>

enum { MOST_MARKED_LABELS = 64 };

typedef struct {
    const PlColumn *calls, *time;
} Callee;

struct PlCallRows {
    const PlCalls *calls;
    const PlColumn *callers;
    GArray *callees;      /* Callee */
    GHashTable *extremes; /* PlNested, by row */
    PlNested nested;
};

static void nested_free(gpointer nested)
{
    pl_nested_clear(nested);
    g_free(nested);
}

/* Takes @name. Of the calls that have a mark of one name, the fleet's extreme has the greatest @value. */
static void mark(PlCallRows *source, size_t row, char *name, double value)
{
    PlNested *marks = g_hash_table_lookup(source->extremes, GSIZE_TO_POINTER(row));
    if (!marks)
        g_hash_table_insert(source->extremes, GSIZE_TO_POINTER(row), marks = g_new0(PlNested, 1));
    pl_binary_text(pl_nested_member(marks, 0), name);
    pl_binary_double(pl_nested_member(marks, 1), value);
    g_free(name);
}

static void mark_labels(PlCallRows *source, const PlColumn *column)
{
    g_autofree guint8 *is_seen = g_new0(guint8, column->labels->len);
    for (size_t row = 0, marked = 0; row < source->calls->rows && marked < MOST_MARKED_LABELS; row++) {
        if (isnan(column->values[row]) || is_seen[(guint)column->values[row]])
            continue;
        is_seen[(guint)column->values[row]] = TRUE;
        marked++;
        mark(source, row,
             g_strconcat("=", column->name, " ", column->labels->pdata[(guint)column->values[row]], NULL), 0);
    }
}

static void mark_ends(PlCallRows *source, const PlColumn *column)
{
    const double *values = column->values;
    size_t least = 0, greatest = 0;
    for (size_t row = 0; row < source->calls->rows; row++) {
        least = isnan(values[least]) || values[row] < values[least] ? row : least;
        greatest = isnan(values[greatest]) || values[row] > values[greatest] ? row : greatest;
    }
    if (!source->calls->rows || isnan(values[least]))
        return;
    mark(source, least, g_strconcat("-", column->name, NULL), -values[least]);
    mark(source, greatest, g_strconcat("+", column->name, NULL), values[greatest]);
}

static void mark_extremes(PlCallRows *source, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        if (pl_column_is_input(column))
            (column->labels ? mark_labels : mark_ends)(source, column);
    }
}

static GArray *pair_callees(const PlCalls *context)
{
    GArray *callees = g_array_new(FALSE, FALSE, sizeof(Callee));
    g_autoptr(GHashTable) times = pl_columns_by_name(NULL);
    for (guint i = 0; i < context->features->len; i++) {
        PlColumn *column = context->features->pdata[i];
        if (column->descriptor.role == PL_ROLE_CALLEE_TIME)
            g_hash_table_insert(times, column->name, column);
    }
    for (guint i = 0; i < context->features->len; i++) {
        const PlColumn *column = context->features->pdata[i];
        Callee callee = { column, g_hash_table_lookup(times, column->name) };
        if (column->descriptor.role == PL_ROLE_CALLEE_CALLS)
            g_array_append_val(callees, callee);
    }
    return callees;
}

PlCallRows *pl_call_rows_new(const PlCalls *calls, const PlCalls *context)
{
    PlCallRows *source = g_new(PlCallRows, 1);
    *source = (PlCallRows){ .calls = calls,
                            .callers = pl_calls_feature_of_role(context, PL_ROLE_CALLER),
                            .callees = pair_callees(context),
                            .extremes = g_hash_table_new_full(NULL, NULL, NULL, nested_free) };
    mark_extremes(source, calls->metrics);
    mark_extremes(source, calls->features);
    return source;
}

void pl_call_rows_free(PlCallRows *source)
{
    g_array_unref(source->callees);
    g_hash_table_unref(source->extremes);
    pl_nested_clear(&source->nested);
    g_free(source);
}

static const char *label_at(const PlColumn *column, size_t row)
{
    return column && !isnan(column->values[row]) ? column->labels->pdata[(guint)column->values[row]] : NULL;
}

/* Those of @columns that hold labels, or else numbers. Missing values are left out. */
static void put_values(PlNested *nested, const GPtrArray *columns, size_t row, gboolean of_labels,
                       GString *rows)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        if ((column->labels != NULL) != of_labels || isnan(column->values[row]))
            continue;
        pl_binary_text(pl_nested_member(nested, 0), column->name);
        if (of_labels)
            pl_binary_text(pl_nested_member(nested, 1), label_at(column, row));
        else
            pl_binary_double(pl_nested_member(nested, 1), column->values[row]);
    }
    pl_nested_flush(nested, 2, rows);
}

static void put_callees(PlCallRows *source, size_t row, GString *rows)
{
    gboolean has_callees = FALSE;
    for (guint i = 0; i < source->callees->len; i++) {
        const Callee *callee = &g_array_index(source->callees, Callee, i);
        has_callees |= !isnan(callee->calls->values[row]);
        if (!(callee->calls->values[row] > 0))
            continue;
        pl_binary_text(pl_nested_member(&source->nested, 0), callee->calls->name);
        pl_binary_double(pl_nested_member(&source->nested, 1), callee->calls->values[row]);
        pl_binary_double(pl_nested_member(&source->nested, 2),
                         callee->time ? callee->time->values[row] : NAN);
    }
    pl_binary_integer(rows, has_callees, 1);
    pl_nested_flush(&source->nested, 3, rows);
}

void pl_call_rows_encode(PlCallRows *source, size_t row, PlCallEncoder *encoder, GString *rows)
{
    const PlCalls *calls = source->calls;
    PlProvenance origin = pl_calls_provenance(calls, row);
    g_string_append_len(rows, encoder->common->str, (gssize)encoder->common->len);
    pl_binary_integer(rows, encoder->push + encoder->calls++, 8);
    pl_binary_text(rows, calls->function);
    pl_binary_text(rows, encoder->host);
    pl_binary_integer(rows, encoder->push + origin.run, 8);
    pl_binary_integer(rows, origin.thread, 4);
    pl_binary_integer(rows, origin.start_ns, 8);
    pl_binary_integer(rows, origin.index, 8);
    pl_binary_double(rows, calls->weights[row]);
    pl_binary_float(rows, (float)(calls->weights[row] / (1 - g_rand_double(encoder->random))));
    put_values(&source->nested, calls->metrics, row, FALSE, rows);
    put_values(&source->nested, calls->features, row, FALSE, rows);
    put_values(&source->nested, calls->features, row, TRUE, rows);
    pl_binary_text(rows, label_at(source->callers, row));
    put_callees(source, row, rows);
    PlNested *marks = g_hash_table_lookup(source->extremes, GSIZE_TO_POINTER(row));
    encoder->extremes += marks != NULL;
    pl_binary_integer(rows, marks != NULL, 1);
    pl_nested_flush(marks ? marks : &source->nested, 2, rows);
}
