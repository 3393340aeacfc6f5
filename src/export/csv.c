#include "export/csv.h"

#include "law/text.h"

#include <csv.h>
#include <math.h>
#include <string.h>

static void write_text(FILE *out, const char *text)
{
    /* A spreadsheet would run these as formulas. */
    g_autofree char *cell = g_strconcat(*text && strchr("=+-@", *text) ? "'" : "", text, NULL);
    if (strpbrk(cell, ",;\t\"\r\n"))
        csv_fwrite(out, cell, strlen(cell));
    else
        fputs(cell, out);
}

static void write_number(FILE *out, double value)
{
    if (fabs(value) < 0x1p53 && value == floor(value)) {
        fprintf(out, "%" G_GINT64_FORMAT, (gint64)value);
    } else {
        g_autofree char *text = pl_number_text(value, PL_ALL_DIGITS);
        fputs(text, out);
    }
}

static void add_names(GPtrArray *names, GHashTable *positions, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++) {
        char *name = ((const PlColumn *)columns->pdata[i])->name;
        if (g_hash_table_contains(positions, name))
            continue;
        g_hash_table_insert(positions, name, GUINT_TO_POINTER(names->len));
        g_ptr_array_add(names, name);
    }
}

static void place_columns(const PlColumn **placed, GHashTable *positions, const GPtrArray *columns)
{
    for (guint i = 0; i < columns->len; i++) {
        const PlColumn *column = columns->pdata[i];
        placed[GPOINTER_TO_UINT(g_hash_table_lookup(positions, column->name))] = column;
    }
}

static void write_calls(FILE *out, const PlCalls *calls, GHashTable *positions)
{
    guint count = g_hash_table_size(positions);
    g_autofree const PlColumn **placed = g_new0(const PlColumn *, count + 1);
    place_columns(placed, positions, calls->metrics);
    place_columns(placed, positions, calls->features);
    for (size_t row = 0; row < calls->rows; row++) {
        write_text(out, calls->function);
        putc(',', out);
        write_number(out, calls->weights[row]);
        for (guint i = 0; i < count; i++) {
            putc(',', out);
            const PlColumn *column = placed[i];
            if (!column || isnan(column->values[row]))
                continue;
            if (column->labels)
                write_text(out, column->labels->pdata[(guint)column->values[row]]);
            else
                write_number(out, column->values[row]);
        }
        putc('\n', out);
    }
}

void pl_export_csv(FILE *out, const GPtrArray *all)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < all->len; i++)
        add_names(names, positions, ((const PlCalls *)all->pdata[i])->metrics);
    for (guint i = 0; i < all->len; i++)
        add_names(names, positions, ((const PlCalls *)all->pdata[i])->features);
    fputs("function,weight", out);
    for (guint i = 0; i < names->len; i++) {
        putc(',', out);
        write_text(out, names->pdata[i]);
    }
    putc('\n', out);
    for (guint i = 0; i < all->len; i++)
        write_calls(out, all->pdata[i], positions);
}
