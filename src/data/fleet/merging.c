#include "data/fleet/merging.h"

#include "data/profile/schema.h"

#include <math.h>

void pl_merging_put(PlMerging *merging, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = pl_database_statement(merging->database, sql);
    va_list values;
    va_start(values, types);
    pl_schema_bind(statement, 1, types, values);
    va_end(values);
    int result = sqlite3_step(statement);
    sqlite3_reset(statement);
    if (result != SQLITE_DONE && !merging->failure)
        merging->failure = sqlite3_errstr(result);
}

void pl_merging_put_number(PlMerging *merging, const char *fact, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(value))
        pl_merging_put(merging, "REPLACE INTO facts VALUES (?, ?)", "tt", fact,
                       g_ascii_formatd(text, sizeof text, "%.15g", value));
}

PlMergedRun *pl_merging_run(PlMerging *merging, guint64 engine_id)
{
    PlMergedRun *run = g_hash_table_lookup(merging->runs, &engine_id);
    if (!run) {
        run = g_new(PlMergedRun, 1);
        *run = (PlMergedRun){ .engine_id = engine_id, .id = g_hash_table_size(merging->runs) };
        g_hash_table_insert(merging->runs, &run->engine_id, run);
    }
    return run;
}
