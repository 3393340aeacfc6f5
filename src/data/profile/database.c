#include "data/profile/database.h"

#include "base/error.h"
#include "data/profile/calls.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PATIENCE_MS = 30000 };

struct PlDatabase {
    char *path;
    sqlite3 *connection;
    GHashTable *statements; /* those that have been prepared, by their text */
};

gboolean pl_database_sniff(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return FALSE;
    gboolean matches = fread(start, sizeof start, 1, file) == 1 && memcmp(start, magic, sizeof magic) == 0;
    fclose(file);
    return matches;
}

static void distrust_schema(sqlite3 *connection)
{
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
}

static void statement_free(gpointer statement)
{
    sqlite3_finalize(statement);
}

static PlDatabase *database_new(const char *path)
{
    PlDatabase *database = g_new0(PlDatabase, 1);
    database->path = g_strdup(path);
    database->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, statement_free);
    return database;
}

PlDatabase *pl_database_new_temporary(const char *name)
{
    PlDatabase *database = database_new(name);
    sqlite3_open(":memory:", &database->connection);
    return database;
}

PlDatabase *pl_database_open(const char *path, GError **error)
{
    PlDatabase *database = database_new(path);
    /* Opened for writing where we may, so that SQLite can undo a commit that a crash cut short. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    sqlite3_open_v2(absolute, &database->connection, SQLITE_OPEN_READWRITE, NULL);
    sqlite3_busy_timeout(database->connection, PATIENCE_MS);
    distrust_schema(database->connection);
    if (!pl_query_script(database, "PRAGMA temp_store = MEMORY; BEGIN", error))
        g_clear_pointer(&database, pl_database_free);
    return database;
}

void pl_database_free(PlDatabase *database)
{
    if (!database)
        return;
    g_hash_table_unref(database->statements);
    sqlite3_close(database->connection);
    g_free(database->path);
    g_free(database);
}

void pl_database_switch_to_copy(PlDatabase *database)
{
    sqlite3 *copy = NULL;
    sqlite3_open("", &copy);
    distrust_schema(copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", database->connection, "main");
    gboolean is_whole = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
    sqlite3_backup_finish(backup);
    g_hash_table_remove_all(database->statements);
    sqlite3_close(is_whole ? database->connection : copy);
    database->connection = is_whole ? copy : database->connection;
}

static gboolean check(const PlDatabase *database, int result, GError **error)
{
    if (result == SQLITE_BUSY)
        return pl_fail(error, "%s is busy being written; try again", database->path);
    if (result == SQLITE_READONLY)
        return pl_fail(error,
                       "%s was cut short while being written; make it writable, and it will be repaired",
                       database->path);
    return result == SQLITE_DONE || result == SQLITE_OK ||
           pl_fail(error, "%s is a damaged profile (%s); record it again", database->path,
                   sqlite3_errstr(result));
}

sqlite3_stmt *pl_database_statement(PlDatabase *database, const char *sql)
{
    sqlite3_stmt *statement = g_hash_table_lookup(database->statements, sql);
    if (!statement && sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) == SQLITE_OK)
        g_hash_table_insert(database->statements, g_strdup(sql), statement);
    return statement;
}

gboolean pl_query(PlDatabase *database, const char *sql, gint64 argument, PlTakeRow take, gpointer data,
                  GError **error)
{
    sqlite3_stmt *statement = pl_database_statement(database, sql);
    int result = statement ? SQLITE_OK : sqlite3_errcode(database->connection);
    if (result == SQLITE_OK && sqlite3_bind_parameter_count(statement))
        sqlite3_bind_int64(statement, 1, argument);
    while ((result == SQLITE_OK || result == SQLITE_ROW) && (result = sqlite3_step(statement)) == SQLITE_ROW)
        if (!take(statement, data))
            result = SQLITE_CORRUPT;
    sqlite3_reset(statement);
    return check(database, result, error);
}

static gboolean take_number(sqlite3_stmt *row, gpointer number)
{
    *(gint64 *)number = sqlite3_column_int64(row, 0);
    return TRUE;
}

gboolean pl_query_number(PlDatabase *database, const char *sql, gint64 *number, GError **error)
{
    return pl_query(database, sql, 0, take_number, number, error);
}

gboolean pl_query_script(PlDatabase *database, const char *sql, GError **error)
{
    return check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL), error);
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
