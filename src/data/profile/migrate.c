#include "data/profile/migrate.h"

#include "data/profile/guess.h"
#include "data/profile/schema.h"

#include <math.h>

/* Format 1 has no runs, so the whole recording becomes one, and no call has a thread or an index. */
static const char copy_tables[] = "INSERT INTO temp.facts SELECT key, value FROM main.facts;"
                                  "INSERT INTO temp.notes SELECT key, text FROM main.notes ORDER BY rowid;"
                                  "INSERT INTO temp.skipped SELECT name, reason FROM main.skipped;"
                                  "INSERT INTO temp.functions SELECT *, 0 FROM main.functions;"
                                  "INSERT INTO temp.labels SELECT * FROM main.labels;"
                                  "INSERT INTO temp.threads VALUES (0, 0, 0);"
                                  "INSERT INTO temp.calls SELECT *, 0, NULL FROM main.calls;";

/* Its earliest files lack the table of frames, and the last two columns of arcs. */
static gboolean copy_optional_parts(PlDatabase *database, GError **error)
{
    gint64 has_frames = 0, has_enclosing = 0;
    return pl_query_number(database, "SELECT count(*) FROM main.sqlite_master WHERE name = 'frames'",
                           &has_frames, error) &&
           (!has_frames ||
            pl_query_script(database, "INSERT INTO temp.frames SELECT *, 0, NULL FROM main.frames", error)) &&
           pl_query_number(database,
                           "SELECT count(*) FROM pragma_table_info('arcs', 'main') WHERE name = 'enclosing'",
                           &has_enclosing, error) &&
           pl_query_script(database,
                           has_enclosing ? "INSERT INTO temp.arcs SELECT * FROM main.arcs"
                                         : "INSERT INTO temp.arcs SELECT *, NULL, 0 FROM main.arcs",
                           error);
}

static gboolean execute(sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return sqlite3_finalize(statement) == SQLITE_OK;
}

static sqlite3_stmt *prepare_beside(sqlite3_stmt *row, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(sqlite3_db_handle(row), sql, -1, &statement, NULL);
    return statement;
}

/* Format 1 has only a column's name and role. */
static gboolean describe_column(sqlite3_stmt *row, gpointer data)
{
    sqlite3_stmt **insert = data;
    g_autofree char *name = pl_query_text(row, 2);
    if (!name || (!*insert && !(*insert = prepare_beside(row, PL_INSERT_COLUMN))))
        return FALSE;
    PlDescriptor descriptor = pl_guess_recorded(name, sqlite3_column_int(row, 4));
    for (int i = 0; i < 4; i++)
        sqlite3_bind_value(*insert, i + 1, sqlite3_column_value(row, i));
    pl_schema_bind_descriptor(*insert, 5, &descriptor);
    sqlite3_step(*insert);
    return sqlite3_reset(*insert) == SQLITE_OK;
}

static gboolean add_only_run(sqlite3_stmt *facts, G_GNUC_UNUSED gpointer data)
{
    g_autofree char *command = pl_query_text(facts, 0), *started = pl_query_text(facts, 1);
    g_auto(GStrv) words = NULL;
    if (command)
        g_shell_parse_argv(command, NULL, &words, NULL);
    g_autoptr(PlRun) run = pl_run_of_command((const char *const *)words);
    g_autoptr(GDateTime) time = started ? g_date_time_new_from_iso8601(started, NULL) : NULL;
    run->started_us = time ? g_date_time_to_unix(time) * G_USEC_PER_SEC : 0;
    run->wall_ns = sqlite3_column_type(facts, 2) == SQLITE_NULL ? NAN : sqlite3_column_double(facts, 2) * 1e9;
    run->cpu_ns = sqlite3_column_type(facts, 3) == SQLITE_NULL ? NAN : sqlite3_column_double(facts, 3) * 1e9;
    if (sqlite3_column_type(facts, 4) != SQLITE_NULL)
        run->status = sqlite3_column_int(facts, 4);
    sqlite3_stmt *insert = prepare_beside(facts, PL_INSERT_RUN);
    sqlite3_bind_int(insert, 1, 0);
    sqlite3_bind_int(insert, 2, 0);
    pl_schema_bind_run(insert, 3, run);
    return execute(insert);
}

#define FACT(key) "(SELECT value FROM facts WHERE key = '" key "')"

gboolean pl_migrate_from_format_1(PlDatabase *database, GError **error)
{
    g_autofree char *create = pl_schema_create("temp");
    sqlite3_stmt *insert = NULL;
    gboolean is_copied =
        pl_query_script(database, create, error) && pl_query_script(database, copy_tables, error) &&
        copy_optional_parts(database, error) &&
        pl_query(database, "SELECT function, position, name, was_read, role FROM main.columns", 0,
                 describe_column, &insert, error) &&
        pl_query(database,
                 "SELECT " FACT("command") "," FACT("started") "," FACT("seconds") "," FACT(
                     "cpu_seconds") "," FACT("status"),
                 0, add_only_run, NULL, error);
    sqlite3_finalize(insert);
    return is_copied && pl_query_script(database, "COMMIT", error);
}
