#include "data/import/rows.h"

#include "base/error.h"

#include <csv.h>
#include <string.h>

struct PlRowSplitter {
    struct csv_parser parser;
    PlTextRowFunc read;
    gpointer data;
    GError *error; /* The reader's. */
    size_t line;
    int last_terminator;
    /* The current row. GString and GArray are too slow for millions of cells. */
    char *text; /* Its cells, each ended by a NUL. */
    char **cells;
    size_t *starts, length, text_room;
    guint count, cell_room;
};

PlRowSplitter *pl_row_splitter_new(char separator, PlTextRowFunc read, gpointer data)
{
    PlRowSplitter *splitter = g_new(PlRowSplitter, 1);
    *splitter = (PlRowSplitter){ .read = read, .data = data, .line = 1 };
    csv_init(&splitter->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_blk_size(&splitter->parser, PL_CELL_GROWTH_BYTES);
    csv_set_delim(&splitter->parser, separator);
    return splitter;
}

void pl_row_splitter_free(PlRowSplitter *splitter)
{
    csv_free(&splitter->parser);
    g_free(splitter->text);
    g_free(splitter->cells);
    g_free(splitter->starts);
    g_free(splitter);
}

static void on_cell(void *text, size_t length, void *data)
{
    PlRowSplitter *splitter = data;
    if (splitter->count == splitter->cell_room) {
        splitter->cell_room = 2 * splitter->cell_room + 1;
        splitter->starts = g_renew(size_t, splitter->starts, splitter->cell_room);
        splitter->cells = g_renew(char *, splitter->cells, splitter->cell_room + 1);
    }
    if (splitter->length + length >= splitter->text_room) {
        splitter->text_room = 2 * (splitter->length + length + 1);
        splitter->text = g_realloc(splitter->text, splitter->text_room);
    }
    splitter->starts[splitter->count++] = splitter->length;
    memcpy(splitter->text + splitter->length, text, length + 1);
    splitter->length += length + 1;
}

static void on_row(int terminator, void *data)
{
    PlRowSplitter *splitter = data;
    PlTextRow row = { splitter->cells, splitter->count, splitter->line };
    gboolean ends_crlf = terminator == '\n' && splitter->last_terminator == '\r' && !row.count;
    splitter->line += !ends_crlf;
    if (splitter->length > row.count && !splitter->error) {
        const char *end = splitter->text + splitter->length;
        for (const char *c = splitter->text; (c = memchr(c, '\n', end - c)); c++)
            splitter->line++;
        for (guint i = 0; i < row.count; i++)
            row.cells[i] = splitter->text + splitter->starts[i];
        row.cells[row.count] = NULL;
        splitter->read(row, splitter->data, &splitter->error);
    }
    splitter->last_terminator = terminator;
    splitter->length = splitter->count = 0;
}

gboolean pl_row_splitter_feed(PlRowSplitter *splitter, const char *bytes, size_t size, GError **error)
{
    gboolean sound = size ? csv_parse(&splitter->parser, bytes, size, on_cell, on_row, splitter) == size
                          : csv_fini(&splitter->parser, on_cell, on_row, splitter) == 0;
    if (splitter->error) {
        g_propagate_error(error, g_steal_pointer(&splitter->error));
        return FALSE;
    }
    return sound ||
           pl_fail(error,
                   "line %zu, column %u: a quote is out of place or never closed; put quotes around the "
                   "whole cell, and double those inside it",
                   splitter->line, splitter->count + 1);
}

gboolean pl_row_is_skipped(PlTextRow row, char *const *titles, guint title_count)
{
    if (*row.cells[0] == '#' && row.count != title_count)
        return TRUE;
    for (guint i = 0; i < MIN(row.count, title_count); i++) {
        if (!g_str_equal(row.cells[i], titles[i]))
            return FALSE;
    }
    return TRUE;
}
