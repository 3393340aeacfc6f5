#include "data/import/table.h"

#include "base/error.h"
#include "base/formula_guard.h"
#include "base/text.h"
#include "data/import/file_runs.h"
#include "data/import/rows.h"
#include "data/import/table_cells.h"
#include "data/import/table_header.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 1 << 20, FIRST_LOOK_BYTES = 1 << 16, MOST_HEADER_BYTES = 64 << 20 };
/* Statistics take fourth powers of weights, and multiply their squares by costs. */
static const double LEAST_WEIGHT = 1e-30, GREATEST_WEIGHT = 1e30;

/* The rows of one function. */
typedef struct {
    char *name;
    size_t rows;
    GPtrArray *columns; /* PlCells *, NULL until a column has a value. */
    GArray *run_of_row; /* guint32; empty unless a column names the runs. */
} Group;

typedef struct {
    PlHeader header;
    GPtrArray *titles; /* char *: the headings' own. */
    const char *path;
    int function_column, run_column; /* -1 if there is none. */
    GPtrArray *runs;
    GHashTable *runs_by_name; /* To the index, plus 1. */
    size_t rows;
    PlDecimalMarks marks;
    GPtrArray *groups;
    GHashTable *groups_by_name;
    GArray *summaries; /* PlTextRow: copies of the last rows, for as long as they may be closing sums. */
    guint used_words;  /* A bit for each of summary_words that has started a row. */
} Reader;

static const char *const summary_words[] = { "Total", "TOTAL", "Sum", "SUM", "Average" };

static void group_free(gpointer data)
{
    Group *group = data;
    g_free(group->name);
    g_ptr_array_unref(group->columns);
    g_array_unref(group->run_of_row);
    g_free(group);
}

static void summary_clear(gpointer data)
{
    g_strfreev(((PlTextRow *)data)->cells);
}

static void reader_clear(Reader *reader)
{
    pl_header_clear(&reader->header);
    g_ptr_array_unref(reader->titles);
    g_array_unref(reader->summaries);
    g_ptr_array_unref(reader->groups);
    g_hash_table_unref(reader->groups_by_name);
    g_ptr_array_unref(reader->runs);
    g_hash_table_unref(reader->runs_by_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static const PlHeading *heading_at(const Reader *reader, guint column)
{
    return &g_array_index(reader->header.headings, PlHeading, column);
}

static Group *find_group(Reader *reader, PlTextRow row)
{
    const char *name =
        reader->function_column < 0 ? "" : pl_cell_contents(row.cells[reader->function_column]);
    name = *name ? name : PL_TABLE_FUNCTION;
    Group *group = g_hash_table_lookup(reader->groups_by_name, name);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){ g_strdup(name), 0, g_ptr_array_new_with_free_func((GDestroyNotify)pl_cells_free),
                          g_array_new(FALSE, FALSE, sizeof(guint32)) };
        g_ptr_array_set_size(group->columns, (gint)reader->header.headings->len);
        g_ptr_array_add(reader->groups, group);
        g_hash_table_insert(reader->groups_by_name, group->name, group);
    }
    return group;
}

/* Names count as they are written, since a long number would lose digits. Rows with none share a run. */
static guint32 find_run(Reader *reader, PlTextRow row)
{
    const char *name = pl_cell_contents(row.cells[reader->run_column]);
    name = pl_cell_is_missing(name) ? "" : name;
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(reader->runs_by_name, name));
    if (known)
        return known - 1;
    PlRun *run = pl_run_of_file(reader->path);
    if (*name)
        pl_pairs_set(run->features, heading_at(reader, (guint)reader->run_column)->name, name);
    g_ptr_array_add(reader->runs, run);
    g_hash_table_insert(reader->runs_by_name, g_strdup(name), GUINT_TO_POINTER(reader->runs->len));
    return reader->runs->len - 1;
}

static gboolean fail_at(const Reader *reader, PlTextRow row, guint column, GError **error,
                        const char *problem)
{
    g_autofree char *text = g_utf8_make_valid(row.cells[column], -1);
    return pl_fail(error, "line %zu, column %u (%s): '%.40s' %s", row.line, column + 1,
                   heading_at(reader, column)->title, text, problem);
}

static gboolean add_cell(Reader *reader, Group *group, PlTextRow row, guint column, GError **error)
{
    const PlHeading *heading = heading_at(reader, column);
    char *text = row.cells[column];
    double number = 0;
    if (!*text || heading->kind == PL_HEADING_IGNORED)
        return TRUE;
    gboolean is_number =
        heading->kind != PL_HEADING_FUNCTION &&
        (pl_cell_number(text, row.line, column + 1, &reader->marks, &number) ||
         pl_cell_number(pl_cell_contents(text), row.line, column + 1, &reader->marks, &number));
    if (!is_number && !g_utf8_validate(text, -1, NULL))
        return fail_at(reader, row, column, error, "is not UTF-8; save the table as UTF-8");
    if (heading->kind == PL_HEADING_FUNCTION || (!is_number && (!*text || pl_cell_is_missing(text))))
        return TRUE;
    if (heading->kind != PL_HEADING_FEATURE && (!is_number || !isfinite(number * heading->scale)))
        return fail_at(reader, row, column, error,
                       "is not a number; leave out thousands separators, and put any unit in the "
                       "header, as in `time (ms)`");
    if (heading->kind == PL_HEADING_WEIGHT && number < 0)
        return fail_at(reader, row, column, error,
                       "is negative, but a weight is the number of calls that its row stands for");
    if (heading->kind == PL_HEADING_WEIGHT && number && (number < LEAST_WEIGHT || number > GREATEST_WEIGHT))
        return fail_at(reader, row, column, error,
                       "is out of range; a weight is the number of calls that its row stands for, 0 or from "
                       "1e-30 to 1e30, so scale the column");
    if (heading->kind == PL_HEADING_METRIC && fabs(number * heading->scale) > PL_LARGEST_VALUE)
        return fail_at(reader, row, column, error,
                       "is too large for a cost, which may be up to 1e100; if it marks a failed call, leave "
                       "the cell empty");

    PlCells **cells = (PlCells **)&group->columns->pdata[column];
    if (!*cells)
        *cells = pl_cells_new();
    if (is_number)
        pl_cells_add_number(*cells, group->rows, number * heading->scale);
    else
        pl_cells_add_text(*cells, group->rows, pl_skip_formula_guard(text), row.line, column + 1);
    return TRUE;
}

static gboolean add_row(Reader *reader, PlTextRow row, GError **error)
{
    guint cells = row.count, columns = reader->header.headings->len;
    while (cells > columns && !*row.cells[cells - 1])
        cells--;
    while (cells < columns && heading_at(reader, columns - 1)->kind == PL_HEADING_IGNORED)
        columns--;
    if (cells != columns)
        return pl_fail(error, "line %zu has %u cell%s, but the header has %u; %s", row.line, cells,
                       cells == 1 ? "" : "s", columns,
                       cells > columns ? "put quotes around any cell that holds the separator"
                                       : "complete or remove it");
    Group *group = find_group(reader, row);
    for (guint column = 0; column < columns; column++) {
        if (!add_cell(reader, group, row, column, error))
            return FALSE;
    }
    if (reader->run_column >= 0)
        g_array_append_vals(group->run_of_row, &(guint32){ find_run(reader, row) }, 1);
    group->rows++;
    return TRUE;
}

/* A spreadsheet's closing sum is no call. It has one of these words, for the first time, as its function or
 * in its first cell. */
static gboolean may_be_summary(Reader *reader, PlTextRow row)
{
    const char *function =
        (guint)reader->function_column < row.count ? row.cells[reader->function_column] : "";
    const char *word = *function ? function : row.cells[0];
    for (guint i = 0; g_ascii_isupper(*word) && i < G_N_ELEMENTS(summary_words); i++) {
        if (g_str_equal(word, summary_words[i]) && !(reader->used_words & 1U << i)) {
            reader->used_words |= 1U << i;
            return reader->groups->len > 0;
        }
    }
    return FALSE;
}

static gboolean read_row(PlTextRow row, gpointer data, GError **error)
{
    Reader *reader = data;
    if (reader->rows++ <= reader->header.rows_above ||
        pl_row_is_skipped(row, (char **)reader->titles->pdata, reader->titles->len))
        return TRUE;
    if (may_be_summary(reader, row)) {
        row.cells = g_strdupv(row.cells);
        g_array_append_val(reader->summaries, row);
        return TRUE;
    }
    for (; reader->summaries->len; g_array_remove_index(reader->summaries, 0)) {
        if (!add_row(reader, g_array_index(reader->summaries, PlTextRow, 0), error))
            return FALSE;
    }
    return add_row(reader, row, error);
}

static gboolean read_header(Reader *reader, const char *block, size_t size, char *const *metrics,
                            GError **error)
{
    if (!size)
        return pl_fail(error, "it is empty");
    if (size >= 2 && (memcmp(block, "\xFF\xFE", 2) == 0 || memcmp(block, "\xFE\xFF", 2) == 0))
        return pl_fail(error, "it is UTF-16 text; save the table as UTF-8");
    if (memchr(block, '\0', size))
        return pl_fail(error, "it is neither a profile nor a table in plain text; `perflaw record` writes "
                              "profiles, and a spreadsheet can be saved as CSV");
    const char *past_first_look =
        size > FIRST_LOOK_BYTES ? memchr(block + FIRST_LOOK_BYTES, '\n', size - FIRST_LOOK_BYTES) : NULL;
    if (!pl_header_find(&reader->header, block, past_first_look ? (size_t)(past_first_look - block) : size,
                        metrics, error))
        return FALSE;
    for (guint i = 0; i < reader->header.headings->len; i++) {
        g_ptr_array_add(reader->titles, heading_at(reader, i)->title);
        if (heading_at(reader, i)->kind == PL_HEADING_FUNCTION)
            reader->function_column = (int)i;
        if (heading_at(reader, i)->names_runs && reader->run_column < 0)
            reader->run_column = (int)i;
    }
    if (reader->run_column < 0)
        g_ptr_array_add(reader->runs, pl_run_of_file(reader->path));
    return TRUE;
}

/* Reads whole blocks, until a line ends past the first look, so that the widest header is complete. */
static GString *read_start(FILE *file, const GString *seen, GError **error)
{
    g_autoptr(GString) start = g_string_new_len(seen->str, (gssize)seen->len);
    for (size_t size = start->len; size < MOST_HEADER_BYTES; size = start->len) {
        size_t added = fread(g_string_set_size(start, size + BLOCK_BYTES)->str + size, 1, BLOCK_BYTES, file);
        g_string_truncate(start, size + added);
        if (ferror(file)) {
            pl_fail(error, "%s", g_strerror(errno));
            return NULL;
        }
        const char *unsearched = start->str + MAX(size, FIRST_LOOK_BYTES);
        if (added < BLOCK_BYTES || unsearched + strcspn(unsearched, "\r\n") < start->str + start->len)
            return g_steal_pointer(&start);
    }
    pl_fail(error, "a line is longer than %d MiB, which is the limit for a header; leave out some columns",
            MOST_HEADER_BYTES >> 20);
    return NULL;
}

static gboolean read_rows(Reader *reader, FILE *file, const GString *seen, char *const *metrics,
                          GError **error)
{
    g_autoptr(GString) start = read_start(file, seen, error);
    if (!start)
        return FALSE;
    char *block = start->str;
    size_t size = start->len, skipped = pl_byte_order_mark_length(block, size);
    if (!read_header(reader, block + skipped, size - skipped, metrics, error))
        return FALSE;

    g_autoptr(PlRowSplitter) splitter = pl_row_splitter_new(reader->header.separator, read_row, reader);
    for (; size; size = fread(block, 1, MIN(start->len, BLOCK_BYTES), file), skipped = 0) {
        if (!pl_row_splitter_feed(splitter, block + skipped, size - skipped, error))
            return FALSE;
    }
    if (ferror(file))
        return pl_fail(error, "%s", g_strerror(errno));
    if (!pl_row_splitter_feed(splitter, NULL, 0, error))
        return FALSE;
    if (!reader->groups->len)
        return pl_fail(error, "it has a header but no rows");
    return pl_decimal_marks_check(&reader->marks, reader->header.separator, error);
}

static void take_weights(PlCalls *calls, PlColumn *column)
{
    double total = 0;
    for (size_t row = 0; row < calls->rows; row++)
        total += calls->weights[row] = isnan(column->values[row]) ? 1 : column->values[row];
    calls->total_calls = (guint64)fmin(round(total), PL_MOST_CALLS);
    g_ptr_array_remove(calls->features, column);
}

static PlCalls *finish_group(const Reader *reader, Group *group, GError **error)
{
    g_autoptr(PlCalls) calls = pl_calls_new(group->name, group->rows);
    for (guint i = 0; i < reader->header.headings->len; i++) {
        const PlHeading *heading = heading_at(reader, i);
        if (!group->columns->pdata[i])
            continue;
        PlColumn *column = heading->kind == PL_HEADING_METRIC
                               ? pl_calls_add_metric(calls, heading->name, heading->unit)
                               : pl_calls_add_feature(calls, heading->name);
        column->descriptor.is_per_run = (int)i == reader->run_column;
        if (!pl_cells_finish(group->columns->pdata[i], group->rows, column, error))
            return NULL;
        if (heading->kind == PL_HEADING_WEIGHT)
            take_weights(calls, column);
    }
    pl_calls_place_in_runs(calls, reader->runs,
                           reader->run_column < 0 ? NULL : &g_array_index(group->run_of_row, guint32, 0));
    return g_steal_pointer(&calls);
}

GPtrArray *pl_table_read(FILE *file, const GString *start, const char *path, char *const *metrics,
                         GError **error)
{
    g_auto(Reader) reader = { .path = path,
                              .function_column = -1,
                              .run_column = -1,
                              .runs = pl_runs_new(),
                              .runs_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                              .titles = g_ptr_array_new(),
                              .summaries = g_array_new(FALSE, FALSE, sizeof(PlTextRow)),
                              .groups = g_ptr_array_new_with_free_func(group_free),
                              .groups_by_name = g_hash_table_new(g_str_hash, g_str_equal) };
    g_array_set_clear_func(reader.summaries, summary_clear);
    if (!read_rows(&reader, file, start, metrics, error) || !reader.header.headings)
        return NULL;
    g_autoptr(GPtrArray) all = pl_calls_array_new();
    for (guint i = 0; i < reader.groups->len; i++) {
        PlCalls *calls = finish_group(&reader, reader.groups->pdata[i], error);
        if (!calls)
            return NULL;
        g_ptr_array_add(all, calls);
    }
    return g_steal_pointer(&all);
}
