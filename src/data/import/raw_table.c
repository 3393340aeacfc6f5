#include "data/import/raw_table.h"

#include "base/error.h"
#include "base/formula_guard.h"
#include "base/text.h"
#include "data/export/csv_quote.h"
#include "data/import/rows.h"
#include "data/import/table_cells.h"
#include "data/law/text.h"

#include <math.h>
#include <string.h>

enum { ADDED_DIGITS = 6, HEADER_BYTES = 1 << 20 };

typedef struct {
    size_t line;
    guint first, count; /* In PlRawTable.cells. */
    guint width;        /* With the empty cells. */
} Row;

struct PlRawTable {
    char *name;
    char separator;
    GStringChunk *texts;
    GPtrArray *cells;                     /* char *, in texts. */
    GArray *rows;                         /* Row, without the empty cells at their ends. */
    guint header;                         /* The index of its row. */
    GHashTable *columns, *folded_columns; /* From a title, and from it in lower case, to its column plus 1. */
    PlDecimalMarks marks;
};

void pl_raw_table_free(PlRawTable *table)
{
    if (!table)
        return;
    g_free(table->name);
    g_string_chunk_free(table->texts);
    g_ptr_array_unref(table->cells);
    g_array_unref(table->rows);
    g_hash_table_unref(table->columns);
    g_hash_table_unref(table->folded_columns);
    g_free(table);
}

static const char *cell_at(const PlRawTable *table, Row row, guint column)
{
    return column < row.count ? table->cells->pdata[row.first + column] : "";
}

static gboolean keep_row(PlTextRow typed, gpointer data, G_GNUC_UNUSED GError **error)
{
    PlRawTable *table = data;
    Row row = { typed.line, table->cells->len, typed.count, typed.count };
    for (guint i = 0; i < typed.count; i++)
        g_ptr_array_add(table->cells, g_string_chunk_insert(table->texts, typed.cells[i]));
    while (!*typed.cells[row.count - 1])
        row.count--;
    g_array_append_val(table->rows, row);
    return TRUE;
}

static gboolean split(PlRawTable *table, const char *text, size_t size, char separator, GError **error)
{
    g_ptr_array_set_size(table->cells, 0);
    g_array_set_size(table->rows, 0);
    table->separator = separator;
    g_autoptr(PlRowSplitter) splitter = pl_row_splitter_new(separator, keep_row, table);
    return pl_row_splitter_feed(splitter, text, size, error) &&
           pl_row_splitter_feed(splitter, NULL, 0, error);
}

static Row row_at(const PlRawTable *table, size_t index)
{
    return g_array_index(table->rows, Row, index);
}

int pl_raw_table_column(const PlRawTable *table, const char *title)
{
    g_autofree char *folded = g_ascii_strdown(title, -1);
    gpointer found = g_hash_table_lookup(table->columns, title);
    return GPOINTER_TO_INT(found ? found : g_hash_table_lookup(table->folded_columns, folded)) - 1;
}

static void set_header(PlRawTable *table, guint index)
{
    table->header = index;
    g_hash_table_remove_all(table->columns);
    g_hash_table_remove_all(table->folded_columns);
    for (guint i = 0; index < table->rows->len && i < row_at(table, index).count; i++) {
        const char *title = pl_skip_formula_guard(cell_at(table, row_at(table, index), i));
        if (!g_hash_table_contains(table->columns, title))
            g_hash_table_insert(table->columns, (char *)title, GUINT_TO_POINTER(i + 1));
        g_hash_table_insert(table->folded_columns, g_ascii_strdown(title, -1), GUINT_TO_POINTER(i + 1));
    }
}

/* Sets the header to the row with most of @titles, and returns how many it has. */
static guint find_header(PlRawTable *table, const GPtrArray *titles)
{
    guint most = 0, best = 0;
    for (guint row = 0; row < MIN(table->rows->len, PL_MOST_ROWS_ABOVE) && most < titles->len; row++) {
        guint found = 0;
        set_header(table, row);
        for (guint i = 0; i < titles->len; i++)
            found += pl_raw_table_column(table, titles->pdata[i]) >= 0;
        best = found > most ? row : best;
        most = MAX(most, found);
    }
    set_header(table, best);
    return most;
}

static void drop_skipped_rows(PlRawTable *table)
{
    char **cells = (char **)table->cells->pdata;
    Row header = row_at(table, table->header);
    guint kept = table->header + 1;
    for (guint i = kept; i < table->rows->len; i++) {
        Row row = row_at(table, i);
        if (!pl_row_is_skipped((PlTextRow){ cells + row.first, row.width, row.line }, cells + header.first,
                               header.width))
            g_array_index(table->rows, Row, kept++) = row;
    }
    g_array_set_size(table->rows, kept);
}

static gboolean read_table(PlRawTable *table, const char *text, size_t size, const GPtrArray *titles,
                           GError **error)
{
    if (!g_utf8_validate_len(text, size, NULL))
        return pl_fail(error, "it is not text in UTF-8; save the table as UTF-8");
    char separator = PL_SEPARATORS[0];
    guint most = 0;
    size_t first_look = size > HEADER_BYTES ? HEADER_BYTES + strcspn(text + HEADER_BYTES, "\r\n") : size;
    for (const char *each = PL_SEPARATORS; *each; each++) {
        split(table, text, first_look, *each, NULL);
        guint found = find_header(table, titles);
        if (found > most)
            separator = *each;
        most = MAX(most, found);
    }
    if (!split(table, text, size, separator, error))
        return FALSE;
    find_header(table, titles);
    if (!table->rows->len)
        return pl_fail(error, "it is empty; a table has a header row, then a row for each call");
    drop_skipped_rows(table);
    if (!pl_raw_table_rows(table))
        return pl_fail(error, "it has a header but no rows");
    guint columns = row_at(table, table->header).count;
    for (guint i = table->header; i < table->rows->len && most; i++) {
        if (row_at(table, i).count > columns)
            return pl_fail(
                error,
                "line %zu has more cells than the header; put quotes around any that holds the separator",
                row_at(table, i).line);
    }
    return TRUE;
}

PlRawTable *pl_raw_table_load(const char *path, const GPtrArray *titles, GError **error)
{
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(g_str_equal(path, "-") ? "/dev/stdin" : path, &text, &size, error))
        return NULL;
    g_autoptr(PlRawTable) table = g_new0(PlRawTable, 1);
    table->name = g_strdup(g_str_equal(path, "-") ? "standard input" : path);
    table->texts = g_string_chunk_new(HEADER_BYTES);
    table->cells = g_ptr_array_new();
    table->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    table->columns = g_hash_table_new(g_str_hash, g_str_equal);
    table->folded_columns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t skipped = pl_byte_order_mark_length(text, size);
    if (read_table(table, text + skipped, size - skipped, titles, error))
        return g_steal_pointer(&table);
    g_prefix_error(error, "%s: ", table->name);
    return NULL;
}

size_t pl_raw_table_rows(const PlRawTable *table)
{
    return table->rows->len - table->header - 1;
}

const char *pl_raw_table_text(const PlRawTable *table, size_t row, int column)
{
    const char *text =
        column < 0 ? "" : cell_at(table, row_at(table, table->header + 1 + row), (guint)column);
    return *text && !pl_cell_is_missing(text) ? pl_skip_formula_guard(text) : NULL;
}

gboolean pl_raw_table_number(PlRawTable *table, size_t row, int column, double *number, GError **error)
{
    const char *text = pl_raw_table_text(table, row, column);
    size_t line = row_at(table, table->header + 1 + row).line;
    *number = NAN;
    return !text || pl_cell_number(text, line, (guint)column + 1, &table->marks, number) ||
           pl_cell_truth(text, number) ||
           pl_fail(error, "%s: line %zu, column %d: '%.40s' is not a number, which the law needs there",
                   table->name, line, column + 1, text);
}

/* A signed number and a mark for no value are harmless, and a guard would make text of them. */
static gboolean would_run(const char *cell)
{
    double number;
    return pl_starts_formula(cell) && !pl_cell_is_missing(cell) &&
           !(strchr("+-", *cell) && pl_cell_number(cell, 1, 1, &(PlDecimalMarks){ 0 }, &number));
}

/* A spreadsheet may split cells at another separator than the table's. */
static gboolean holds_formula(const char *cell)
{
    while ((cell = strpbrk(cell, PL_SEPARATORS))) {
        if (pl_starts_formula(++cell))
            return TRUE;
    }
    return FALSE;
}

static void put_cell(GString *text, const char *typed, char separator)
{
    g_autofree char *guarded = would_run(typed) ? g_strconcat(PL_FORMULA_GUARD, typed, NULL) : NULL;
    const char *cell = guarded ? guarded : typed;
    const char special[] = { separator, '"', '\r', '\n', '\0' };
    if (!strpbrk(cell, special) && !g_ascii_isspace(*typed) && !holds_formula(cell))
        g_string_append(text, cell);
    else
        pl_csv_append_quoted(text, cell);
    g_string_append_c(text, separator);
}

char *pl_raw_table_with_columns(const PlRawTable *table, char *const *titles, const double *numbers,
                                GError **error)
{
    if (!pl_decimal_marks_check(&table->marks, table->separator, error)) {
        g_prefix_error(error, "%s: ", table->name);
        return NULL;
    }
    const char point = table->marks.comma.line ? ',' : '.';
    GString *text = g_string_new(NULL);
    guint columns = row_at(table, table->header).count;
    for (guint i = table->header; i < table->rows->len; i++) {
        for (guint column = 0; column < columns; column++)
            put_cell(text, cell_at(table, row_at(table, i), column), table->separator);
        for (char *const *title = titles; *title; title++) {
            double value = i == table->header ? NAN : *numbers++;
            /* Whole digits are never rounded away, so that exact laws give exact answers. */
            g_autofree char *number = fabs(value) >= pow(10, ADDED_DIGITS - 1)
                                          ? pl_number_text(round(value), PL_ALL_DIGITS)
                                          : pl_number_text(value, ADDED_DIGITS);
            put_cell(text,
                     i == table->header ? *title
                     : isfinite(value)  ? g_strdelimit(number, ".", point)
                                        : "",
                     table->separator);
        }
        text->str[text->len - 1] = '\n';
    }
    return g_string_free(text, FALSE);
}
