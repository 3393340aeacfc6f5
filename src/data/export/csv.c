#include "data/export/csv.h"

#include "base/formula_guard.h"
#include "base/text.h"
#include "data/export/csv_quote.h"
#include "data/law/text.h"

#include <math.h>
#include <string.h>

static void add_titles(GPtrArray *titles, GHashTable *known, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++) {
        const char *name = ((const PlColumn *)columns->pdata[i])->name;
        if (g_hash_table_contains(known, name))
            continue;
        g_ptr_array_add(titles, g_strdup(name));
        g_hash_table_add(known, titles->pdata[titles->len - 1]);
    }
}

PlCsvTable *pl_csv_table_new(PlProfile *profile, GPtrArray *functions, GError **error)
{
    g_autoptr(PlCsvTable) table = g_new(PlCsvTable, 1);
    *table = (PlCsvTable){ .profile = profile,
                           .functions = g_ptr_array_ref(functions),
                           .titles = g_ptr_array_new_with_free_func(g_free),
                           .positions = g_hash_table_new(g_str_hash, g_str_equal) };
    g_autoptr(GPtrArray) features = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known_features = g_hash_table_new(g_str_hash, g_str_equal);
    guint64 own_cells = 0;
    for (guint i = 0; i < functions->len; i++) {
        g_autoptr(PlCalls) calls = pl_profile_calls(profile, functions->pdata[i], NULL, error);
        if (!calls)
            return NULL;
        add_titles(table->titles, table->positions, calls->metrics);
        add_titles(features, known_features, calls->features);
        table->rows += calls->rows;
        own_cells += calls->rows * (calls->metrics->len + calls->features->len);
    }
    for (guint i = 0; i < features->len; i++) {
        if (!g_hash_table_contains(table->positions, features->pdata[i]))
            g_ptr_array_add(table->titles, g_strdup(features->pdata[i]));
    }
    for (guint i = 0; i < table->titles->len; i++)
        g_hash_table_insert(table->positions, table->titles->pdata[i], GUINT_TO_POINTER(i));
    table->foreign_cells = MAX(table->rows * table->titles->len, own_cells) - own_cells;
    return g_steal_pointer(&table);
}

void pl_csv_table_free(PlCsvTable *table)
{
    g_ptr_array_unref(table->functions);
    g_hash_table_unref(table->positions);
    g_ptr_array_unref(table->titles);
    g_free(table);
}

static void append_text(GString *line, const char *text)
{
    g_autofree char *guarded =
        pl_needs_formula_guard(text) ? g_strconcat(PL_FORMULA_GUARD, text, NULL) : NULL;
    const char *cell = guarded ? guarded : text;
    size_t length = strlen(cell);
    if (strpbrk(cell, ",;\t\"\r\n") || (guarded && g_ascii_isspace(cell[length - 1])))
        pl_csv_append_quoted(line, cell);
    else
        g_string_append_len(line, cell, (gssize)length);
}

static void append_number(GString *line, double value)
{
    if (fabs(value) >= 0x1p53 || value != floor(value)) {
        pl_put(line, "", pl_number_text(value, PL_ALL_DIGITS));
        return;
    }
    char digits[sizeof "-9007199254740992"];
    g_string_append_len(line, digits, g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, (gint64)value));
}

static void append_commas(GString *line, size_t count)
{
    size_t start = line->len;
    memset(g_string_set_size(line, start + count)->str + start, ',', count);
}

typedef struct {
    const PlColumn *column;
    guint position;
} Placed;

static int by_position(gconstpointer left, gconstpointer right)
{
    const Placed *a = left, *b = right;
    return (a->position > b->position) - (a->position < b->position);
}

static void place_columns(GArray *all, GHashTable *positions, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        Placed placed = { column, GPOINTER_TO_UINT(g_hash_table_lookup(positions, column->name)) };
        g_array_append_val(all, placed);
    }
}

/* Only the function's own columns are visited, since most of a row may be empty. */
static void append_cells(GString *line, const GArray *own, size_t row, guint width)
{
    guint cells = 0;
    for (guint i = 0; i < own->len; i++) {
        Placed placed = g_array_index(own, Placed, i);
        double value = placed.column->values[row];
        if (isnan(value) || placed.position < cells)
            continue;
        append_commas(line, placed.position + 1 - cells);
        cells = placed.position + 1;
        if (placed.column->labels)
            append_text(line, placed.column->labels->pdata[(guint)value]);
        else
            append_number(line, value);
    }
    append_commas(line, width - cells);
}

static void end_line(GString *line, FILE *out)
{
    g_string_append_c(line, '\n');
    fwrite(line->str, 1, line->len, out);
    g_string_truncate(line, 0);
}

static void write_calls(const PlCsvTable *table, const PlCalls *calls, GString *line, FILE *out)
{
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Placed));
    place_columns(own, table->positions, calls->metrics);
    place_columns(own, table->positions, calls->features);
    g_array_sort(own, by_position);
    for (size_t row = 0; row < calls->rows && !ferror(out); row++) {
        append_text(line, calls->function);
        append_number(g_string_append_c(line, ','), calls->weights[row]);
        append_cells(line, own, row, table->titles->len);
        end_line(line, out);
    }
}

gboolean pl_csv_table_write(const PlCsvTable *table, FILE *out, GError **error)
{
    g_autoptr(GString) line = g_string_new("function,weight");
    for (guint i = 0; i < table->titles->len; i++)
        append_text(g_string_append_c(line, ','), table->titles->pdata[i]);
    end_line(line, out);
    for (guint i = 0; i < table->functions->len && !ferror(out); i++) {
        g_autoptr(PlCalls) calls = pl_profile_calls(table->profile, table->functions->pdata[i], NULL, error);
        if (!calls)
            return FALSE;
        write_calls(table, calls, line, out);
    }
    return TRUE;
}
