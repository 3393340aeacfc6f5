#include "present/export/pprof_labels.h"

#include "base/arrays.h"
#include "base/text.h"
#include "data/law/text.h"

#include <math.h>

/* A function with no more features than this has them all as labels. */
enum { FEW_FEATURES = 16 };

typedef struct {
    const PlColumn *column;
    guint key;
    Pprof__Label label;
} Source;

struct PlPprofLabels {
    PlPprofStream *stream;
    GArray *sources;
    GPtrArray *attached; /* Pprof__Label *, in the sources */
    guint count_unit;
};

static gboolean is_constant(const PlColumn *column, size_t rows)
{
    return rows > 0 && !isnan(column->values[0]) && !pl_values_vary(column->values, rows);
}

/* pprof leaves comments that start with # out of its headings. */
static void put_constants(PlPprofStream *stream, const char *function, const GPtrArray *columns)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "# in every stored call of %s:", function);
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        g_string_append_printf(text, "%s %s", i ? "," : "", column->name);
        pl_put(text, "=",
               column->labels ? g_strdup(column->labels->pdata[(guint)column->values[0]])
                              : pl_number_text(column->values[0], PL_ALL_DIGITS));
    }
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_comments = 1;
    part.comments = (int64_t[]){ pl_pprof_string(stream, text->str) };
    pl_pprof_put(stream, &part);
}

PlPprofLabels *pl_pprof_labels_new(PlPprofStream *stream, const PlCalls *calls)
{
    PlPprofLabels labels = { stream, g_array_new(FALSE, FALSE, sizeof(Source)), g_ptr_array_new(),
                             pl_pprof_string(stream, "count") };
    g_autoptr(GPtrArray) constants = g_ptr_array_new();
    guint inputs = calls->features->len - (pl_calls_feature_of_role(calls, PL_ROLE_REFERENCE_LOOP) != NULL);
    for (guint i = 0; i < calls->features->len; i++) {
        PlColumn *column = calls->features->pdata[i];
        if (!pl_column_is_input(column))
            continue;
        if (inputs > FEW_FEATURES && is_constant(column, calls->rows)) {
            g_ptr_array_add(constants, column);
        } else {
            Source source = { .column = column, .key = pl_pprof_string(stream, column->name) };
            g_array_append_val(labels.sources, source);
        }
    }
    if (constants->len)
        put_constants(stream, calls->function, constants);
    return g_memdup2(&labels, sizeof labels);
}

void pl_pprof_labels_free(PlPprofLabels *labels)
{
    g_array_unref(labels->sources);
    g_ptr_array_unref(labels->attached);
    g_free(labels);
}

static Pprof__Label label_of(const PlPprofLabels *labels, const Source *source, double value)
{
    Pprof__Label label = PPROF__LABEL__INIT;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    label.key = source->key;
    if (source->column->labels) {
        label.text = pl_pprof_string(labels->stream, source->column->labels->pdata[(guint)value]);
    } else if (value != round(value) || fabs(value) >= 0x1p62) {
        label.text = pl_pprof_string(labels->stream, g_ascii_formatd(digits, sizeof digits, "%g", value));
    } else {
        /* Without a unit, the reader takes a zero for no label. */
        label.number = (int64_t)value;
        label.unit = labels->count_unit;
    }
    return label;
}

void pl_pprof_labels_attach(PlPprofLabels *labels, size_t row, Pprof__Sample *sample)
{
    g_ptr_array_set_size(labels->attached, 0);
    for (guint i = 0; i < labels->sources->len; i++) {
        Source *source = &g_array_index(labels->sources, Source, i);
        if (!isfinite(source->column->values[row]))
            continue;
        source->label = label_of(labels, source, source->column->values[row]);
        g_ptr_array_add(labels->attached, &source->label);
    }
    sample->n_labels = labels->attached->len;
    sample->labels = (Pprof__Label **)labels->attached->pdata;
}
