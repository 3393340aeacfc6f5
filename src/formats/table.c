#include "formats/table.h"

#include "base/error.h"
#include "formats/table_cells.h"
#include "formats/table_header.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <string.h>

/* The header must end within the first block. */
enum { BLOCK_BYTES = 1 << 20, FIRST_LOOK_BYTES = 1 << 16 };
static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

/* The rows of one function. */
typedef struct {
    char *name;
    size_t rows;
    GPtrArray *columns; /* PlCells *, NULL until a column has a value. */
} Group;

typedef struct {
    PlHeader header;
    int function_column;
    /* The current row. GString and GArray are too slow for millions of cells. */
    char *text; /* Its cells, each ended by a NUL. */

    size_t *starts, length, text_room;
    guint cell_count, cell_room;
    size_t line, rows;
    int last_terminator;
    PlMarks marks;
    GPtrArray *groups;
    GHashTable *groups_by_name;
    GError *error;
} Reader;

static void group_free(gpointer data)
{
    Group *group = data;
    g_free(group->name);
    g_ptr_array_unref(group->columns);
    g_free(group);
}

static void reader_clear(Reader *reader)
{
    pl_header_clear(&reader->header);
    g_free(reader->text);
    g_free(reader->starts);
    g_ptr_array_unref(reader->groups);
    g_hash_table_unref(reader->groups_by_name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static const PlHeading *heading_at(const Reader *reader, guint column)
{
    return &g_array_index(reader->header.headings, PlHeading, column);
}

static char *cell_at(const Reader *reader, guint column)
{
    return reader->text + reader->starts[column];
}

static Group *find_group(Reader *reader)
{
    const char *name =
        reader->function_column < 0 ? "" : g_strstrip(cell_at(reader, reader->function_column));
    name = *name ? pl_table_unguard(name) : PL_TABLE_FUNCTION;
    Group *group = g_hash_table_lookup(reader->groups_by_name, name);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){ g_strdup(name), 0, g_ptr_array_new_with_free_func((GDestroyNotify)pl_cells_free) };
        g_ptr_array_set_size(group->columns, (gint)reader->header.headings->len);
        g_ptr_array_add(reader->groups, group);
        g_hash_table_insert(reader->groups_by_name, group->name, group);
    }
    return group;
}

static gboolean fail_at(Reader *reader, guint column, const char *problem)
{
    g_autofree char *text = g_utf8_make_valid(cell_at(reader, column), -1);
    return pl_fail(&reader->error, "line %zu, column %u (%s): '%.40s' %s", reader->line, column + 1,
                   heading_at(reader, column)->title, text, problem);
}

static gboolean add_cell(Reader *reader, Group *group, guint column)
{
    const PlHeading *heading = heading_at(reader, column);
    char *text = cell_at(reader, column);
    double number = 0;
    if (!*text || heading->role == PL_ROLE_IGNORED)
        return TRUE;
    gboolean is_number = heading->role != PL_ROLE_FUNCTION &&
                         (pl_cell_number(text, reader->line, column + 1, &reader->marks, &number) ||
                          pl_cell_number(pl_table_unguard(g_strstrip(text)), reader->line, column + 1,
                                         &reader->marks, &number));
    if (!is_number && !g_utf8_validate(text, -1, NULL))
        return fail_at(reader, column, "is not UTF-8; save the table as UTF-8");
    if (heading->role == PL_ROLE_FUNCTION || (!is_number && (!*text || pl_cell_is_void(text))))
        return TRUE;
    if (heading->role != PL_ROLE_FEATURE && (!is_number || !isfinite(number * heading->scale)))
        return fail_at(reader, column,
                       "is not a number; leave out thousands separators, and put any unit in the "
                       "header, as in `time (ms)`");
    if (heading->role == PL_ROLE_WEIGHT && number < 0)
        return fail_at(reader, column,
                       "is negative, but a weight is the number of calls that its row stands for");

    PlCells **cells = (PlCells **)&group->columns->pdata[column];
    if (!*cells)
        *cells = pl_cells_new();
    if (is_number)
        pl_cells_add_number(*cells, group->rows, number * heading->scale);
    else
        pl_cells_add_text(*cells, group->rows, pl_table_unguard(text), reader->line, column + 1);
    return TRUE;
}

/* As where files were joined end to end. */
static gboolean repeats_header(const Reader *reader)
{
    for (guint i = 0; i < MIN(reader->cell_count, reader->header.headings->len); i++) {
        if (!g_str_equal(cell_at(reader, i), heading_at(reader, i)->title))
            return FALSE;
    }
    return TRUE;
}

static void add_row(Reader *reader)
{
    guint cells = reader->cell_count, columns = reader->header.headings->len;
    if (reader->length == cells)
        return;
    if (reader->rows++ <= reader->header.rows_above || (cells != columns && *reader->text == '#') ||
        repeats_header(reader))
        return;
    while (cells > columns && !*cell_at(reader, cells - 1))
        cells--;
    while (cells < columns && heading_at(reader, columns - 1)->role == PL_ROLE_IGNORED)
        columns--;
    if (cells != columns) {
        pl_fail(&reader->error, "line %zu has %u cell%s, but the header has %u; %s", reader->line, cells,
                cells == 1 ? "" : "s", columns,
                cells > columns ? "put quotes around any cell that holds the separator"
                                : "complete or remove it");
        return;
    }
    Group *group = find_group(reader);
    for (guint column = 0; column < columns && add_cell(reader, group, column); column++)
        continue;
    group->rows++;
}

static void on_cell(void *text, size_t length, void *data)
{
    Reader *reader = data;
    if (reader->cell_count == reader->cell_room) {
        reader->cell_room = 2 * reader->cell_room + 1;
        reader->starts = g_renew(size_t, reader->starts, reader->cell_room);
    }
    if (reader->length + length >= reader->text_room) {
        reader->text_room = 2 * (reader->length + length + 1);
        reader->text = g_realloc(reader->text, reader->text_room);
    }
    reader->starts[reader->cell_count++] = reader->length;
    memcpy(reader->text + reader->length, text, length + 1);
    reader->length += length + 1;
}

static void on_row(int terminator, void *data)
{
    Reader *reader = data;
    gboolean ends_crlf = terminator == '\n' && reader->last_terminator == '\r' && !reader->cell_count;
    if (!reader->error && reader->cell_count)
        add_row(reader);
    reader->line += !ends_crlf;
    for (const char *c = reader->text; c && (c = memchr(c, '\n', reader->text + reader->length - c)); c++)
        reader->line++;
    reader->last_terminator = terminator;
    reader->length = reader->cell_count = 0;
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
        if (heading_at(reader, i)->role == PL_ROLE_FUNCTION)
            reader->function_column = (int)i;
    }
    return TRUE;
}

/* A spreadsheet's closing sum is no function. */
static void drop_total_row(Reader *reader)
{
    static const char *const words[] = { "Total", "TOTAL", "Sum", "SUM", "Average", NULL };
    const Group *last = reader->groups->pdata[reader->groups->len - 1];
    if (reader->groups->len > 1 && last->rows == 1 && g_strv_contains(words, last->name)) {
        g_hash_table_remove(reader->groups_by_name, last->name);
        g_ptr_array_remove_index(reader->groups, reader->groups->len - 1);
    }
}

static gboolean read_rows(Reader *reader, FILE *file, char *const *metrics, GError **error)
{
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    size_t size = fread(block, 1, BLOCK_BYTES, file), mark = strlen(BYTE_ORDER_MARK);
    size_t skipped = size >= mark && memcmp(block, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    if (ferror(file))
        return pl_fail(error, "%s", g_strerror(errno));
    if (!read_header(reader, block + skipped, size - skipped, metrics, error))
        return FALSE;

    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, reader->header.separator);
    gboolean sound = TRUE;
    for (; size && sound && !reader->error; size = fread(block, 1, BLOCK_BYTES, file), skipped = 0)
        sound =
            csv_parse(&parser, block + skipped, size - skipped, on_cell, on_row, reader) == size - skipped;
    sound = sound && csv_fini(&parser, on_cell, on_row, reader) == 0;
    csv_free(&parser);
    if (reader->error) {
        g_propagate_error(error, reader->error);
        return FALSE;
    }
    if (!sound)
        return pl_fail(error,
                       "line %zu, column %u: a quote is out of place or never closed; put quotes around the "
                       "whole cell, and double those inside it",
                       reader->line, reader->cell_count + 1);
    if (ferror(file))
        return pl_fail(error, "%s", g_strerror(errno));
    if (!reader->groups->len)
        return pl_fail(error, "it has a header but no rows");
    drop_total_row(reader);
    return pl_marks_check(&reader->marks, reader->header.separator, error);
}

static void take_weights(PlCalls *calls, PlColumn *column)
{
    double total = 0;
    for (size_t row = 0; row < calls->rows; row++)
        total += calls->weights[row] = isnan(column->values[row]) ? 1 : column->values[row];
    calls->total_calls = (guint64)fmin(round(total), 0x1p62);
    g_ptr_array_remove(calls->features, column);
}

static PlCalls *finish_group(const Reader *reader, Group *group, GError **error)
{
    g_autoptr(PlCalls) calls = pl_calls_new(group->name, group->rows);
    for (guint i = 0; i < reader->header.headings->len; i++) {
        const PlHeading *heading = heading_at(reader, i);
        if (!group->columns->pdata[i])
            continue;
        PlColumn *column = heading->role == PL_ROLE_METRIC
                               ? pl_calls_add_metric(calls, heading->name, heading->unit)
                               : pl_calls_add_feature(calls, heading->name);
        if (!pl_cells_finish(group->columns->pdata[i], group->rows, column, error))
            return NULL;
        if (heading->role == PL_ROLE_WEIGHT)
            take_weights(calls, column);
    }
    return g_steal_pointer(&calls);
}

static GPtrArray *read_table(FILE *file, char *const *metrics, GError **error)
{
    g_auto(Reader) reader = { .function_column = -1,

                              .line = 1,
                              .groups = g_ptr_array_new_with_free_func(group_free),
                              .groups_by_name = g_hash_table_new(g_str_hash, g_str_equal) };
    if (!read_rows(&reader, file, metrics, error) || !reader.header.headings)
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

GPtrArray *pl_table_read(FILE *file, const char *name, char *const *metrics, GError **error)
{
    GPtrArray *all = read_table(file, metrics, error);
    if (!all)
        g_prefix_error(error, "%s: ", name);
    return all;
}
