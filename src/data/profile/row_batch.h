/* row_batch.h: writes a table's rows many to a statement, which takes SQLite a third less time. */
#pragma once

#include <glib.h>
#include <sqlite3.h>

typedef struct {
    sqlite3_stmt *statement; /**< NULL until the first row. */
    int rows;
} PlRowBatch;

/** Adds a row of @table, which replaces any with its key. @types is as for pl_schema_bind(), and the same
 * for every row. Both of these return SQLite's code. */
int pl_row_batch_add(PlRowBatch *batch, sqlite3 *database, const char *table, const char *types,
                     va_list values);
int pl_row_batch_flush(PlRowBatch *batch);

/** Drops the rows that have not been flushed. */
void pl_row_batch_clear(PlRowBatch *batch);
