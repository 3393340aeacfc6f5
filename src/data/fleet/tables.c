#include "data/fleet/tables.h"

#include "base/error.h"
#include "base/text.h"
#include "data/fleet/sql.h"

#include <string.h>

/* TTL came in the course of 19. */
enum { FIRST_RELEASE_WITH_TTL = 20 };

#define CREATE_DATABASE "CREATE DATABASE IF NOT EXISTS `%s`"
#define COMMON_COLUMNS "push UInt64", "day Date", "expires Date"
#define PAIRS(column) (#column " Nested(name String, value String)")
#define NUMBERS(column) (#column " Nested(name String, value Float64)")

/* encode.c writes the columns in this order. */
static const struct {
    const char *name, *order;
    const char *const *columns;
} tables[PL_TABLES] = {
    [PL_TABLE_CALLS] = { "calls", "is_extreme, function, priority",
                         (const char *[]){ COMMON_COLUMNS, "id UInt64", "function String", "host String",
                                           "run UInt64", "thread UInt32", "start_ns UInt64",
                                           "call_index Int64", "weight Float64", "priority Float32",
                                           NUMBERS(metrics), NUMBERS(features), PAIRS(labels),
                                           "caller String", "has_callees UInt8",
                                           "callees Nested(name String, calls Float64, ns Float64)",
                                           "is_extreme UInt8", NUMBERS(extremes), NULL } },
    [PL_TABLE_FUNCTIONS] = { "functions", "function, push",
                             (const char *[]){
                                 COMMON_COLUMNS, "function String", "location String", "left_out String",
                                 "code UInt8", "calls UInt64", "calls_is_lower_bound UInt8",
                                 "measured UInt64", "stored UInt64", "total_ns Float64", "loaded Float64",
                                 "distinct_bytes Float64", "reread Float64", "thresholds Array(Float64)",
                                 ("descriptors Nested(name String, position UInt32, role UInt8, "
                                  "quantity UInt8, unit String, is_noisy UInt8, follows_speed UInt8, "
                                  "resolution Float64, is_per_run UInt8, is_known_at_end UInt8, "
                                  "origin UInt32)"),
                                 NULL } },
    [PL_TABLE_ARCS] = { "arcs", "callee, caller, push",
                        (const char *[]){ COMMON_COLUMNS, "caller String", "callee String", "line String",
                                          "calls UInt64", "measured UInt64", "total_ns Float64",
                                          "is_tail_call UInt8", "enclosing String", "shows_in_samples UInt8",
                                          NULL } },
    [PL_TABLE_STACKS] = { "stacks", "id, push",
                          (const char *[]){ COMMON_COLUMNS, "id UInt64", "ns Float64",
                                            ("frames Nested(function String, line String, library String, "
                                             "is_inlined UInt8, code UInt8)"),
                                            NULL } },
    [PL_TABLE_RUNS] = { "runs", "id",
                        (const char *[]){
                            COMMON_COLUMNS, "id UInt64", "host String", "program String", "path String",
                            "build_id String", "argv Array(String)", PAIRS(labels), PAIRS(features),
                            "started_us UInt64", "wall_ns Float64", "cpu_ns Float64", "instructions Float64",
                            "status Int32", "is_command UInt8",
                            "totals Nested(function String, calls UInt64, ns Float64)",
                            NUMBERS(own_instructions), "samples Nested(stack UInt64, ns Float64)", NULL } },
    [PL_TABLE_PROFILES] = { "profiles", "digest",
                            (const char *[]){
                                COMMON_COLUMNS, "digest String", "pushed DateTime DEFAULT now()",
                                "started DateTime", "host String", "program String", "command String",
                                PAIRS(labels), PAIRS(facts), "notes Array(String)", PAIRS(skipped),
                                "extreme_rows UInt64", "function_rows UInt64", "arc_rows UInt64",
                                "stack_rows UInt64", "run_rows UInt64", NULL } },
};

gboolean pl_fleet_today(PlEngine *engine, guint64 *today, GError **error)
{
    return pl_engine_integers(engine, today, 1, error, "SELECT toUInt64(toUInt16(" PL_SQL_TODAY "))");
}

const char *pl_fleet_table_name(PlFleetTable table)
{
    return tables[table].name;
}

char *pl_fleet_table_columns(PlFleetTable table)
{
    GString *names = g_string_new(NULL);
    for (const char *const *column = tables[table].columns; *column; column++) {
        int length = (int)strcspn(*column, " ");
        const char *nested = strstr(*column, "Nested(");
        g_auto(GStrv) members = g_strsplit(nested ? nested + strlen("Nested(") : "", ", ", -1);
        for (char **member = members; *member; member++)
            g_string_append_printf(names, ", `%.*s.%.*s`", length, *column, (int)strcspn(*member, " "),
                                   *member);
        if (!nested && !strstr(*column, " DEFAULT "))
            g_string_append_printf(names, ", `%.*s`", length, *column);
    }
    return g_string_free(g_string_erase(names, 0, strlen(", ")), FALSE);
}

static GString *begin_table(const char *database, PlFleetTable table, const char *suffix)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "CREATE TABLE IF NOT EXISTS `%s`.%s%s (\n    ", database, tables[table].name,
                    suffix);
    pl_put(sql, "", g_strjoinv(",\n    ", (char **)tables[table].columns));
    return g_string_append(sql, "\n) ENGINE = ");
}

GPtrArray *pl_fleet_schema(const char *database, const char *cluster, gboolean has_ttl)
{
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(statements, g_strdup_printf(CREATE_DATABASE, database));
    for (PlFleetTable table = 0; table < PL_TABLES; table++) {
        GString *sql = begin_table(database, table, cluster ? "_shard" : "");
        g_string_append_printf(sql, "MergeTree() PARTITION BY (day, expires) ORDER BY (%s)",
                               tables[table].order);
        /* Rows outlive their last reader by more than any difference of time zones. */
        g_string_append(sql, has_ttl ? "\nTTL expires + INTERVAL 2 DAY" : "");
        /* A sample takes a few rows from each part, and the engine reads whole granules. */
        g_string_append(sql, "\nSETTINGS index_granularity = 1024");
        g_string_append(sql, has_ttl ? ", ttl_only_drop_parts = 1" : "");
        g_ptr_array_add(statements, g_string_free(sql, FALSE));
        if (!cluster)
            continue;
        sql = begin_table(database, table, "");
        pl_sql_text(sql, "Distributed(", cluster);
        pl_sql_text(sql, ", ", database);
        g_string_append_printf(sql, ", '%s_shard', push)", tables[table].name);
        g_ptr_array_add(statements, g_string_free(sql, FALSE));
    }
    /* It comes last, and so shows that all the rest is there. */
    g_ptr_array_add(statements,
                    g_strdup_printf("CREATE VIEW IF NOT EXISTS `%s`.perflaw_schema AS SELECT %d AS version",
                                    database, PL_FLEET_VERSION));
    return statements;
}

gboolean pl_fleet_check_version(PlEngine *engine, GError **error)
{
    guint64 version = 0;
    if (!pl_engine_integers(engine, &version, 1, error, "SELECT toUInt64(version) FROM perflaw_schema"))
        return FALSE;
    const PlFleetUrl *url = pl_engine_url(engine);
    if (!version)
        return pl_fail(error, "%s gave an empty answer; check that this is ClickHouse's HTTP port",
                       url->server);
    return version == PL_FLEET_VERSION || pl_fail(error,
                                                  "the tables of %s have version %" G_GUINT64_FORMAT
                                                  ", and this perflaw knows up to %d; upgrade perflaw",
                                                  url->database, version, PL_FLEET_VERSION);
}

/* Tables that are there already would stay as they are, and a Distributed one would never be used. */
static gboolean check_layout(PlEngine *engine, const char *cluster, GError **error)
{
    guint64 counts[2] = { 0 };
    g_autoptr(GString) name = g_string_new(NULL);
    pl_sql_text(name, "", cluster);
    const PlFleetUrl *url = pl_engine_url(engine);
    if (!pl_engine_integers(engine, counts, 1, error,
                            "SELECT count() FROM system.clusters WHERE cluster = %s", name->str) ||
        !pl_engine_integers(engine, counts + 1, 1, error,
                            "SELECT count() FROM system.tables WHERE database = '%s' AND name = 'calls' AND "
                            "engine != 'Distributed'",
                            url->database))
        return FALSE;
    if (!counts[0])
        return pl_fail(error, "%s knows no cluster called '%s'; name one of its <remote_servers>",
                       url->server, cluster);
    return !counts[1] ||
           pl_fail(error, "%s has tables that are not sharded; name another database", url->database);
}

static gboolean ask_for_ttl(PlEngine *engine, gboolean *has_ttl, GError **error)
{
    guint64 release = 0;
    gboolean is_read =
        pl_engine_integers(engine, &release, 1, error, "SELECT toUInt64(splitByChar('.', version())[1])");
    *has_ttl = release >= FIRST_RELEASE_WITH_TTL;
    return is_read;
}

static gboolean execute_all(PlEngine *engine, const GPtrArray *statements, GError **error)
{
    for (guint i = 0; i < statements->len; i++)
        if (!pl_engine_execute(engine, statements->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean pl_fleet_prepare(PlEngine *engine, const char *cluster, GError **error)
{
    if (pl_fleet_check_version(engine, error))
        return !cluster || check_layout(engine, cluster, error);
    if (pl_engine_outcome(engine) != PL_ENGINE_NO_TABLE)
        return FALSE;
    g_clear_error(error);
    const char *database = pl_engine_url(engine)->database;
    g_autofree char *create = g_strdup_printf(CREATE_DATABASE, database);
    gboolean has_ttl = FALSE;
    /* Every query names the database, so that comes first. */
    if (!pl_engine_execute(engine, create, error) || !ask_for_ttl(engine, &has_ttl, error) ||
        (cluster && !check_layout(engine, cluster, error)))
        return FALSE;
    g_autoptr(GPtrArray) statements = pl_fleet_schema(database, cluster, has_ttl);
    return execute_all(engine, statements, error);
}

static void take_expired(PlAnswer *row, gpointer statements)
{
    const char *database = pl_answer_text(row), *table = pl_answer_text(row),
               *partition = pl_answer_text(row);
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "ALTER TABLE `%s`.`%s` DROP PARTITION ID", database, table);
    pl_sql_text(sql, " ", partition);
    g_ptr_array_add(statements, g_string_free(sql, FALSE));
}

gboolean pl_fleet_drop_expired(PlEngine *engine, GError **error)
{
    gboolean has_ttl = FALSE;
    if (!ask_for_ttl(engine, &has_ttl, error) || has_ttl)
        return has_ttl;
    g_autoptr(GString) names = g_string_new(NULL);
    for (PlFleetTable table = 0; table < PL_TABLES; table++)
        g_string_append_printf(names, "%s'%s', '%s_shard'", table ? ", " : "", tables[table].name,
                               tables[table].name);
    g_autoptr(GPtrArray) statements = g_ptr_array_new_with_free_func(g_free);
    /* The id of a partition is its two dates, as in 20250131-20250302. */
    if (!pl_engine_select(
            engine, take_expired, statements, error,
            "SELECT DISTINCT database, table, partition_id FROM system.parts WHERE active AND "
            "database = '%s' AND table IN (%s) AND toUInt32OrZero(substring(partition_id, 10, 8)) "
            "BETWEEN 1 AND toYYYYMMDD(" PL_SQL_TODAY " - 1)",
            pl_engine_url(engine)->database, names->str))
        return FALSE;
    return execute_all(engine, statements, error);
}
