#include "data/import/table_cells.h"

#include "base/error.h"
#include "data/law/text.h"
#include "data/profile/label_index.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 64, EXACT_DIGITS = 15, FIRST_ROOM = 16, LEAST_REPEATS = 3 };

struct PlCells {
    double *values; /* A number, or the index of a label. */
    size_t count, room, numbers, texts;
    GByteArray *is_text;
    PlColumn *words; /* It has the labels and no rows. NULL until a cell holds text. */
    PlLabelIndex *label_index;
    PlCellPlace first_text;
};

static void note_place(PlCellPlace *place, const char *text, size_t line, guint column)
{
    if (place->line)
        return;
    *place = (PlCellPlace){ .line = line, .column = column };
    g_strlcpy(place->text, text, sizeof place->text);
}

static gboolean could_mark_thousands(const char *text, const char *mark)
{
    text += *text == '-' || *text == '+';
    return *text != '0' && mark > text && mark - text <= 3 && strspn(mark + 1, "0123456789") == 3 && !mark[4];
}

gboolean pl_cell_number(const char *text, size_t line, guint column, PlDecimalMarks *marks, double *number)
{
    /* Most cells are short whole numbers, which strtod() takes five times as long over. */
    guint64 whole = 0;
    const char *end = text;
    for (; (unsigned)(*end - '0') <= 9 && end - text < EXACT_DIGITS; end++)
        whole = 10 * whole + (guint64)(*end - '0');
    *number = (double)whole;
    if (!*end)
        return end > text;

    char copy[LONGEST_NUMBER], *rest;
    if (g_strlcpy(copy, text, sizeof copy) >= sizeof copy)
        return FALSE;
    const char *mark = strpbrk(text, ".,");
    if (mark)
        copy[mark - text] = '.';
    *number = g_ascii_strtod(copy, &rest);
    if (*rest || isnan(*number) || (isinf(*number) && text[0] == 'I' && text[1] == 'N'))
        return FALSE;
    if (mark && could_mark_thousands(text, mark))
        note_place(*mark == '.' ? &marks->maybe_point : &marks->maybe_comma, text, line, column);
    else if (mark)
        note_place(*mark == '.' ? &marks->point : &marks->comma, text, line, column);
    return TRUE;
}

gboolean pl_decimal_marks_check(const PlDecimalMarks *marks, char separator, GError **error)
{
    const PlCellPlace *point = marks->point.line ? &marks->point : &marks->maybe_point;
    const PlCellPlace *comma = marks->comma.line ? &marks->comma : &marks->maybe_comma;
    if (point->line && comma->line)
        return pl_fail(error,
                       "line %zu, column %u has '%s' but line %zu, column %u has '%s'; use one decimal mark, "
                       "and no thousands separators",
                       point->line, point->column, point->text, comma->line, comma->column, comma->text);
    /* Semicolons go with decimal commas, and other separators with decimal points. */
    const PlCellPlace *odd = separator == ';' ? point : comma;
    if (odd->line && (odd == &marks->maybe_point || odd == &marks->maybe_comma))
        return pl_fail(error,
                       "line %zu, column %u: '%s' could be a fraction or have a thousands separator; write "
                       "numbers without separators, and fractions with a decimal %s",
                       odd->line, odd->column, odd->text, separator == ';' ? "comma" : "point");
    return TRUE;
}

gboolean pl_cell_is_missing(const char *text)
{
    static const char *const words[] = {
        "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "-nan", "null", "-", NULL
    };
    return g_strv_contains(words, text);
}

gboolean pl_cell_truth(const char *text, double *number)
{
    *number = g_ascii_strcasecmp(text, "true") == 0;
    return *number || g_ascii_strcasecmp(text, "false") == 0;
}

PlCells *pl_cells_new(void)
{
    return g_new0(PlCells, 1);
}

void pl_cells_free(PlCells *cells)
{
    if (!cells)
        return;
    g_free(cells->values);
    g_clear_pointer(&cells->is_text, g_byte_array_unref);
    g_clear_pointer(&cells->words, pl_column_free);
    g_clear_pointer(&cells->label_index, pl_label_index_free);
    g_free(cells);
}

static void extend(PlCells *cells, size_t count)
{
    if (count > cells->room) {
        cells->room = MAX(2 * count, FIRST_ROOM);
        cells->values = g_renew(double, cells->values, cells->room);
    }
    while (cells->count < count)
        cells->values[cells->count++] = NAN;
}

void pl_cells_add_number(PlCells *cells, size_t row, double number)
{
    extend(cells, row + 1);
    cells->values[row] = number;
    cells->numbers++;
}

void pl_cells_add_text(PlCells *cells, size_t row, const char *text, size_t line, guint column)
{
    if (!cells->words) {
        cells->is_text = g_byte_array_new();
        cells->words = pl_column_new("", &(PlDescriptor){ .role = PL_ROLE_LABEL }, 0);
        cells->label_index = pl_label_index_new();
    }
    note_place(&cells->first_text, text, line, column);
    extend(cells, row + 1);
    cells->values[row] = pl_label_index_value(cells->label_index, cells->words, text);
    cells->texts++;
    while (cells->is_text->len <= row)
        g_byte_array_append(cells->is_text, &(guint8){ cells->is_text->len == row }, 1);
}

static gboolean is_text(const PlCells *cells, size_t row)
{
    return row < cells->is_text->len && cells->is_text->data[row];
}

static gboolean convert_booleans(PlCells *cells)
{
    double number;
    for (guint i = 0; i < cells->words->labels->len; i++) {
        if (!pl_cell_truth(cells->words->labels->pdata[i], &number))
            return FALSE;
    }
    for (size_t row = 0; row < cells->count; row++) {
        if (is_text(cells, row))
            pl_cell_truth(cells->words->labels->pdata[(guint)cells->values[row]], &cells->values[row]);
    }
    return TRUE;
}

static gboolean looks_like_number(const char *text)
{
    return g_ascii_isdigit(*text) && strspn(text, "0123456789.,' _\u00a0\u202f") == strlen(text) &&
           strpbrk(text, ",' _\u00a0\u202f");
}

gboolean pl_cells_finish(PlCells *cells, size_t rows, PlColumn *column, GError **error)
{
    extend(cells, rows);
    if (cells->words && !convert_booleans(cells)) {
        const PlCellPlace *place = &cells->first_text;
        gboolean repeated = cells->texts >= (size_t)LEAST_REPEATS * cells->words->labels->len &&
                            10 * cells->texts >= cells->numbers;
        if (looks_like_number(place->text))
            return pl_fail(error, "line %zu, column %u (%s): write '%s' without thousands separators",
                           place->line, place->column, column->name, place->text);
        if (cells->texts < cells->numbers && !repeated)
            return pl_fail(error,
                           "line %zu, column %u (%s): '%s' is not a number, unlike the rest of the column; "
                           "correct it, or leave the cell empty",
                           place->line, place->column, column->name, place->text);
        for (size_t row = 0; row < rows; row++) {
            if (is_text(cells, row) || isnan(cells->values[row]))
                continue;
            g_autofree char *text = pl_number_text(cells->values[row], PL_ALL_DIGITS);
            cells->values[row] = pl_label_index_value(cells->label_index, cells->words, text);
        }
        pl_column_make_labels(column);
        g_ptr_array_extend_and_steal(column->labels, g_steal_pointer(&cells->words->labels));
    }
    g_free(column->values);
    column->values = g_renew(double, g_steal_pointer(&cells->values), rows);
    return TRUE;
}
