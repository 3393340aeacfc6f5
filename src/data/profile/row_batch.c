#include "data/profile/row_batch.h"

#include "data/profile/schema.h"

enum { ROWS = 24 };

/* The last parameter says how many of the rows are filled. */
static int prepare(PlRowBatch *batch, sqlite3 *database, const char *table, int cells)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "REPLACE INTO %s SELECT * FROM (VALUES (?", table);
    for (int i = 1; i < ROWS * cells; i++)
        g_string_append(sql, i % cells ? ", ?" : "), (?");
    g_string_append(sql, ")) LIMIT ?");
    return sqlite3_prepare_v2(database, sql->str, -1, &batch->statement, NULL);
}

int pl_row_batch_add(PlRowBatch *batch, sqlite3 *database, const char *table, const char *types,
                     va_list values)
{
    int cells = pl_schema_cells(types),
        result = batch->statement ? SQLITE_OK : prepare(batch, database, table, cells);
    if (result != SQLITE_OK)
        return result;
    pl_schema_bind(batch->statement, 1 + batch->rows++ * cells, types, values);
    return batch->rows == ROWS ? pl_row_batch_flush(batch) : SQLITE_OK;
}

int pl_row_batch_flush(PlRowBatch *batch)
{
    if (!batch->rows)
        return SQLITE_OK;
    sqlite3_bind_int(batch->statement, sqlite3_bind_parameter_count(batch->statement), batch->rows);
    batch->rows = 0;
    sqlite3_step(batch->statement);
    return sqlite3_reset(batch->statement);
}

void pl_row_batch_clear(PlRowBatch *batch)
{
    sqlite3_finalize(batch->statement);
    *batch = (PlRowBatch){ 0 };
}
