#include "data/profile/database.h"

#include "base/error.h"

#include <math.h>

gboolean pl_query(PlProfile *profile, const char *sql, gint64 argument, PlRowReader read, gpointer data,
                  GError **error)
{
    sqlite3_stmt *statement = g_hash_table_lookup(profile->statements, sql);
    int result = SQLITE_OK;
    if (!statement &&
        (result = sqlite3_prepare_v2(profile->database, sql, -1, &statement, NULL)) == SQLITE_OK)
        g_hash_table_insert(profile->statements, g_strdup(sql), statement);
    if (result == SQLITE_OK && sqlite3_bind_parameter_count(statement))
        sqlite3_bind_int64(statement, 1, argument);
    while ((result == SQLITE_OK || result == SQLITE_ROW) && (result = sqlite3_step(statement)) == SQLITE_ROW)
        if (!read(statement, data))
            result = SQLITE_CORRUPT;
    sqlite3_reset(statement);
    if (result == SQLITE_BUSY)
        return pl_fail(error, "%s is busy being written; try again", profile->path);
    if (result == SQLITE_READONLY)
        return pl_fail(error,
                       "%s was cut short while being written; make it writable, and it will be repaired",
                       profile->path);
    return result == SQLITE_DONE || pl_fail(error, "%s is a damaged profile (%s); record it again",
                                            profile->path, sqlite3_errstr(result));
}

char *pl_query_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? g_utf8_make_valid(text, -1) : NULL;
}

guint64 pl_query_count(sqlite3_stmt *row, int column)
{
    gint64 count = sqlite3_column_int64(row, column);
    return CLAMP(count, 0, (gint64)PL_MOST_CALLS);
}

double pl_query_amount(sqlite3_stmt *row, int column)
{
    double amount = sqlite3_column_double(row, column);
    return amount > 0 ? MIN(amount, (double)G_MAXUINT64) : 0;
}
