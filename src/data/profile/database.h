/* query.h: reads rows from a profile, which may be damaged in any way. */
#pragma once

#include "data/profile/profile.h"

#include <sqlite3.h>

/** Takes one row. Returns FALSE if it makes no sense. */
typedef gboolean (*PlRowReader)(sqlite3_stmt *row, gpointer data);

/** Runs @sql, with @argument for its parameter if it has one, and hands each row to @read. */
gboolean pl_query(PlProfile *profile, const char *sql, gint64 argument, PlRowReader read, gpointer data,
                  GError **error);

/** A copy of a cell's text, as valid UTF-8. NULL if the cell is. */
char *pl_query_text(sqlite3_stmt *row, int column);

/** A cell as a count: never negative. */
guint64 pl_query_count(sqlite3_stmt *row, int column);
/** A cell as a finite amount: never negative. */
double pl_query_amount(sqlite3_stmt *row, int column);
