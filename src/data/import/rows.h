/* rows.h: cuts the text of a table into rows of cells, and knows the line of each. */
#pragma once

#include <glib.h>

/** What may stand between cells; the first is the usual one. */
#define PL_SEPARATORS ",\t;|"
/** The most rows of titles above a header. */
enum { PL_MOST_ROWS_ABOVE = 50 };
/** The step by which libcsv grows a cell. With the wrong separator, one cell is a whole line. */
enum { PL_CELL_GROWTH_BYTES = 1 << 16 };

/** A row with at least one cell that is not empty. */
typedef struct {
    char **cells; /**< From a splitter, ended by NULL. Their reader may change them, but not keep them. */
    guint count;
    size_t line; /**< Where it starts, from 1. */
} PlTextRow;

typedef gboolean (*PlTextRowFunc)(PlTextRow row, gpointer data, GError **error);

typedef struct PlRowSplitter PlRowSplitter;
PlRowSplitter *pl_row_splitter_new(char separator, PlTextRowFunc read, gpointer data);
void pl_row_splitter_free(PlRowSplitter *splitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlRowSplitter, pl_row_splitter_free)

/** Takes the next @size bytes, or the end of the text if that is 0. Fails on a stray quote, or if the reader
 * has failed. */
gboolean pl_row_splitter_feed(PlRowSplitter *splitter, const char *bytes, size_t size, GError **error);

/** Whether @row, below the header's @titles, holds no call: it is a comment, or the header again, as where
 * files were joined end to end. */
gboolean pl_row_is_skipped(PlTextRow row, char *const *titles, guint title_count);
