/* Any edit of a profile must give an error that names the file, or calls, graphs and exports that are sound.
 *
 * Random bytes seldom get past SQLite, so the input is a list of edits to a stored sample: most change a
 * cell or a row, and a few the schema or the file's bytes. */
#include "analysis/explain/change.h"
#include "analysis/explain/explain.h"
#include "analysis/infer/infer.h"
#include "data/export/csv.h"
#include "data/import/pool.h"
#include "data/profile/packing.h"
#include "present/export/graph.h"
#include "present/terminal/profile_info.h"

#include <glib/gstdio.h>
#include <math.h>
#include <sqlite3.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define SAMPLE PL_TEST_DATA "/version-1-sampled.perflaw"
#define NEWER_SAMPLE PL_TEST_DATA "/version-2.perflaw"

enum { MOST_EDITS = 24, MOST_PACKED = 32 };

typedef enum {
    SET_CELL,
    SET_COLUMN,
    COPY_CELL,
    SET_PACKED_VALUE,
    COPY_ROW,
    DELETE_ROW,
    DROP_CONSTRAINTS,
    SET_BYTE,
    EDIT_KINDS
} EditKind;

/* Every field is taken modulo the number of its choices. */
typedef struct {
    uint8_t kind, table, column, row, other, value[2];
} Edit;

static const char *const tables[] = { "facts", "notes", "skipped", "functions", "columns", "labels",
                                      "calls", "arcs",  "frames",  "runs",      "threads" };
static const char *const literals[] = {
    "NULL",
    "-1",
    "0.5",
    "1e-320",
    "1e18",
    "1e308",
    "9e999",
    "-9e999",
    "1 << 32",
    "1 << 62",
    "~(1 << 63)",
    "1 << 63",
    "''",
    "'time'",
    "'caller'",
    "'n'",
    "'main'",
    "'handle'",
    "'time(parse)'",
    "'nan'",
    "'a:1'",
    "'[\"a\",1]'",
    "'{\"a\":\"\"}'",
    "'unfinished'",
    "x'ff'",
    "x'0100'",
    "'[unknown]'",
    "'sys.yardstick_ns'",
    "zeroblob(40)",
};
static const double numbers[] = { NAN, 0, 1, 2, -1, 0.5, 1e-320, 1e18, 1e100, 1e308, -1e308, INFINITY };

/* Inference would take most of each run, so here no function has a law. */
PlLaw *pl_infer_law(G_GNUC_UNUSED const PlCalls *calls, G_GNUC_UNUSED const PlColumn *metric)
{
    return NULL;
}

GPtrArray *pl_infer_laws(G_GNUC_UNUSED const GArray *tasks, G_GNUC_UNUSED guint threads,
                         G_GNUC_UNUSED PlInferProgress progress)
{
    return pl_law_array_new();
}

/* The first cell of a query's result as text, or NULL. A statement may fail, as edits break constraints. */
static char *ask(sqlite3 *database, const char *format, ...) G_GNUC_PRINTF(2, 3);
static char *ask(sqlite3 *database, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    char **cells = NULL;
    int rows = 0, columns = 0;
    sqlite3_get_table(database, sql, &cells, &rows, &columns, NULL);
    char *answer = rows ? g_strdup(cells[columns]) : NULL;
    sqlite3_free_table(cells);
    return answer;
}

#define RUN(...) g_free(ask(__VA_ARGS__))

static char *column_name(sqlite3 *database, const char *table, int index)
{
    return ask(database,
               "SELECT name FROM pragma_table_info('%s') WHERE cid = %d %% (SELECT count(*) FROM "
               "pragma_table_info('%s'))",
               table, index, table);
}

/* The end of a query that selects one row. */
static char *from_row(const char *table, int index)
{
    return g_strdup_printf("FROM %s LIMIT 1 OFFSET (SELECT %d * count(*) / 256 FROM %s)", table, index,
                           table);
}

/* A condition on the first two columns, which hold the key or most of it. */
static char *where_row(sqlite3 *database, const char *table, int index)
{
    g_autofree char *first = column_name(database, table, 0), *second = column_name(database, table, 1),
                    *from = from_row(table, index);
    return g_strdup_printf("WHERE (%s, %s) IS (SELECT %s, %s %s)", first, second, first, second, from);
}

static void set_packed_value(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **arguments)
{
    double values[MOST_PACKED] = { 0 };
    guint8 bytes[PL_PACKED_SIZE(MOST_PACKED)];
    const guint8 *old = sqlite3_value_blob(arguments[0]);
    pl_unpack(old, sqlite3_value_bytes(arguments[0]), values, MOST_PACKED);
    values[sqlite3_value_int(arguments[1])] = numbers[sqlite3_value_int(arguments[2])];
    sqlite3_result_blob64(context, bytes, pl_pack(values, MOST_PACKED, bytes), SQLITE_TRANSIENT);
}

static void apply(sqlite3 *database, Edit edit)
{
    EditKind kind = edit.kind % EDIT_KINDS;
    const char *table = kind == SET_PACKED_VALUE ? "calls" : tables[edit.table % G_N_ELEMENTS(tables)];
    g_autofree char *column = column_name(database, table, edit.column);
    if (!column) /* Format 1 lacks some tables. */
        return;
    g_autofree char *where = where_row(database, table, edit.row), *other = from_row(table, edit.other);
    g_autofree char *value = edit.value[0] % 2 ? g_strdup(literals[edit.value[1] % G_N_ELEMENTS(literals)])
                                               : g_strdup_printf("%d", edit.value[1] % (1 + edit.value[0]));
    switch (kind) {
    case SET_CELL:
    case SET_COLUMN:
        RUN(database, "UPDATE OR REPLACE %s SET %s = %s %s", table, column, value,
            kind == SET_CELL ? where : "");
        break;
    case COPY_CELL:
        RUN(database, "UPDATE OR REPLACE %s SET %s = (SELECT %s %s) %s", table, column, column, other, where);
        break;
    case SET_PACKED_VALUE:
        RUN(database, "UPDATE calls SET packed = set_packed_value(packed, %d, %zu) %s",
            edit.column % (1 + edit.other % MOST_PACKED), edit.value[1] % G_N_ELEMENTS(numbers),
            edit.value[0] % 2 ? where : "");
        break;
    case COPY_ROW:
        RUN(database,
            "CREATE TEMP TABLE copy AS SELECT * %s; UPDATE copy SET %s = %s;"
            "INSERT OR IGNORE INTO %s SELECT * FROM copy",
            other, column, value, table);
        RUN(database, "DROP TABLE copy");
        break;
    case DELETE_ROW:
        RUN(database, "DELETE FROM %s %s", table, edit.value[0] % 4 ? where : "");
        break;
    case DROP_CONSTRAINTS:
        RUN(database, "CREATE TABLE loose AS SELECT * FROM %s; DROP TABLE %s; ALTER TABLE loose RENAME TO %s",
            table, table, table);
        break;
    default:
        break;
    }
}

static void write_edited_sample(const char *path, const Edit *edits, size_t count)
{
    g_autofree char *sample = NULL;
    gsize sample_size;
    g_assert_true(g_file_get_contents(edits->kind / EDIT_KINDS % 2 ? SAMPLE : NEWER_SAMPLE, &sample,
                                      &sample_size, NULL));
    sqlite3 *database = NULL;
    sqlite3_open(":memory:", &database);
    sqlite3_int64 size = (sqlite3_int64)sample_size;
    sqlite3_deserialize(database, "main", memcpy(sqlite3_malloc64(size), sample, size), size, size,
                        SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
    sqlite3_create_function(database, "set_packed_value", 3, SQLITE_UTF8, NULL, set_packed_value, NULL, NULL);
    RUN(database, "%s",
        "REPLACE INTO facts VALUES ('sample_stride', 1), ('samples_are_of_whole_program', 1), ('threads', "
        "1)");
    for (size_t i = 0; i < count; i++)
        apply(database, edits[i]);
    guint8 *bytes = sqlite3_serialize(database, "main", &size, 0);
    for (size_t i = 0; i < count; i++) {
        if (edits[i].kind % EDIT_KINDS == SET_BYTE)
            bytes[(edits[i].column << 16 | edits[i].row << 8 | edits[i].other) % size] = edits[i].value[0];
    }
    g_assert_true(g_file_set_contents_full(path, (char *)bytes, size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    sqlite3_free(bytes);
    sqlite3_close(database);
}

static gboolean use_calls(PlProfile *profile, FILE *sink, GError **error)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    while (inputs->len < 2) {
        GPtrArray *input = pl_profile_all_calls(profile, error);
        if (!input)
            return FALSE;
        g_ptr_array_add(inputs, input);
    }
    g_autoptr(GPtrArray) pooled = pl_pool_inputs(inputs, error);
    g_autoptr(PlCsvTable) table = pooled ? pl_csv_table_new(profile, profile->functions, error) : NULL;
    return table && pl_csv_table_write(table, sink, error);
}

static void export_graph(const PlProfile *profile, const PlGraph *graph, const PlStacks *stacks, FILE *sink)
{
    g_assert_true(isfinite(graph->total_ns));
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        g_assert_true(isfinite(node->self_ns) && isfinite(node->total_ns));
    }
    pl_export_callgrind(sink, profile, graph);
    pl_export_folded(sink, stacks, FALSE);
}

static gboolean explain_change(PlProfiled old, PlProfiled new, GError **error)
{
    PlNode *function = pl_explain_default(new.graph);
    const PlNode *namesake = function ? pl_graph_find(old.graph, function->name) : NULL;
    if (!namesake || !namesake->is_probed)
        return TRUE;
    g_autoptr(PlExplanation) change = pl_explain_change(old, new, function, "time", NULL, error);
    return change != NULL;
}

/* Explains its cost, and the change from the unedited sample and back. */
static gboolean explain(PlProfiled run, GError **error)
{
    static PlProfiled sample;
    if (!sample.profile) {
        sample.profile = pl_profile_open(SAMPLE, NULL);
        sample.graph = pl_graph_of_profile(sample.profile, NULL, NULL);
    }
    PlNode *function = pl_explain_default(run.graph);
    g_autoptr(PlExplanation) cost = function ? pl_explain(run, function, "time", NULL, error) : NULL;
    return !function || (cost && explain_change(sample, run, error) && explain_change(run, sample, error));
}

static gboolean use_graphs(PlProfile *profile, FILE *sink, GError **error)
{
    g_autoptr(PlStacks) samples = pl_stacks_load(profile, error);
    g_autoptr(PlGraph) graph = samples ? pl_graph_of_profile(profile, samples, error) : NULL;
    if (!graph)
        return FALSE;
    g_autoptr(PlGraph) sampled = pl_graph_of_samples(samples);
    g_autoptr(PlStacks) unfolded = pl_graph_unfold(graph);
    export_graph(profile, sampled, samples, sink);
    export_graph(profile, graph, unfolded, sink);
    return pl_export_pprof(sink, profile, graph, samples, error) &&
           explain((PlProfiled){ profile, graph }, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *path = NULL;
    close(g_file_open_tmp("fuzz-XXXXXX.perflaw", &path, NULL));
    Edit edits[MOST_EDITS] = { 0 };
    size = MIN(size, sizeof edits);
    write_edited_sample(path, memcpy(edits, data, size), (size + sizeof(Edit) - 1) / sizeof(Edit));

    FILE *sink = fopen("/dev/null", "we");
    g_autoptr(GError) error = NULL;
    g_autoptr(PlProfile) profile = pl_profile_open(path, &error);
    if (profile) {
        g_free(pl_profile_info_text(profile));
        json_decref(pl_profile_info_json(profile));
    }
    if (!profile || !use_calls(profile, sink, &error) || !use_graphs(profile, sink, &error))
        g_assert_true(g_str_has_prefix(error->message, path) && g_utf8_validate(error->message, -1, NULL));
    fclose(sink);
    g_unlink(path);
    return 0;
}
