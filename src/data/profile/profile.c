#include "data/profile/profile.h"

#include "base/error.h"
#include "data/profile/migrate.h"
#include "data/profile/packing.h"
#include "data/profile/schema.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

gboolean pl_profile_sniff(const char *path)
{
    return pl_database_sniff(path);
}

static gboolean read_fact(sqlite3_stmt *row, gpointer facts)
{
    g_autofree char *key = pl_query_text(row, 0), *value = pl_query_text(row, 1);
    return key && value && g_hash_table_insert(facts, g_steal_pointer(&key), g_steal_pointer(&value));
}

static gboolean read_note(sqlite3_stmt *row, gpointer notes)
{
    char *text = pl_query_text(row, 0);
    g_ptr_array_add(notes, text);
    return text != NULL;
}

static gboolean read_skipped(sqlite3_stmt *row, gpointer all)
{
    PlSkipped skipped = { pl_query_text(row, 0), pl_query_text(row, 1) };
    g_ptr_array_add(all, g_memdup2(&skipped, sizeof skipped));
    return skipped.name && skipped.reason;
}

static gboolean read_arc(sqlite3_stmt *row, gpointer arcs)
{
    PlStoredArc arc = { sqlite3_column_int64(row, 0), pl_query_text(row, 1),      pl_query_text(row, 2),
                        pl_query_text(row, 3),        pl_query_count(row, 4),     pl_query_count(row, 5),
                        pl_query_amount(row, 6),      sqlite3_column_int(row, 7), pl_query_text(row, 8),
                        sqlite3_column_int(row, 9) };
    g_ptr_array_add(arcs, g_memdup2(&arc, sizeof arc));
    return arc.callee != NULL;
}

/* `runs_by_id` has a PlStoredThread of each run, but for the tid. */
static gboolean read_run(sqlite3_stmt *row, gpointer data)
{
    PlProfile *profile = data;
    PlRun *run = pl_schema_read_run(row, 2);
    if (!run)
        return FALSE;
    run->is_partial = g_hash_table_contains(profile->facts, "interval") ||
                      g_strcmp0(g_hash_table_lookup(profile->facts, "state"), "partial") == 0;
    PlStoredThread thread = { .run = profile->runs->len, .run_start_ns = (gint64)pl_query_count(row, 1) };
    g_hash_table_insert(profile->runs_by_id, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)),
                        g_memdup2(&thread, sizeof thread));
    g_ptr_array_add(profile->runs, run);
    return TRUE;
}

static gboolean read_thread(sqlite3_stmt *row, gpointer data)
{
    PlProfile *profile = data;
    PlStoredThread *thread =
        g_hash_table_lookup(profile->runs_by_id, GSIZE_TO_POINTER(sqlite3_column_int64(row, 1)));
    if (!thread || sqlite3_column_int64(row, 0) != profile->threads->len)
        return FALSE;
    thread->tid = sqlite3_column_int(row, 2);
    g_array_append_vals(profile->threads, thread, 1);
    return TRUE;
}

static gboolean read_runs(PlProfile *profile, GError **error)
{
    return pl_query(profile->database,
                    "SELECT id, start_ns, " PL_RUN_FIELDS " FROM runs ORDER BY start_ns, id", 0, read_run,
                    profile, error) &&
           pl_query(profile->database, "SELECT id, run, tid FROM threads ORDER BY id", 0, read_thread,
                    profile, error);
}

int pl_profile_run_index(const PlProfile *profile, gint64 id)
{
    const PlStoredThread *thread = g_hash_table_lookup(profile->runs_by_id, GSIZE_TO_POINTER(id));
    return thread ? (int)thread->run : -1;
}

typedef struct {
    const PlProfile *profile;
    GArray *totals;
} TotalsReading;

static gboolean read_run_total(sqlite3_stmt *row, gpointer data)
{
    TotalsReading *reading = data;
    int run = pl_profile_run_index(reading->profile, sqlite3_column_int64(row, 1));
    PlRunTotal total = { sqlite3_column_int64(row, 0), run, pl_query_count(row, 2), pl_query_amount(row, 3) };
    g_array_append_val(reading->totals, total);
    return run >= 0;
}

static GArray *query_totals(PlProfile *profile, const char *sql, gint64 function, GError **error)
{
    g_autoptr(GArray) totals = g_array_new(FALSE, FALSE, sizeof(PlRunTotal));
    return pl_query(profile->database, sql, function, read_run_total, &(TotalsReading){ profile, totals },
                    error)
               ? g_steal_pointer(&totals)
               : NULL;
}

GArray *pl_profile_run_totals(PlProfile *profile, const PlStoredFunction *function, GError **error)
{
    return query_totals(profile, "SELECT * FROM run_totals WHERE function = ?", function->id, error);
}

GArray *pl_profile_run_instructions(PlProfile *profile, gint64 function, GError **error)
{
    return query_totals(profile,
                        "SELECT function, run, 0, instructions FROM run_instructions WHERE function = ?",
                        function, error);
}

gboolean pl_profile_is_of_whole_program(const PlProfile *profile)
{
    return g_strcmp0(g_hash_table_lookup(profile->facts, "scope"), "program") == 0;
}

gboolean pl_profile_is_simulated(const PlProfile *profile)
{
    return g_strcmp0(g_hash_table_lookup(profile->facts, "engine"), "simulator") == 0;
}

static gboolean read_run_instructions(PlProfile *profile, GError **error)
{
    g_autoptr(GArray) totals = pl_profile_run_instructions(profile, PL_WHOLE_RUN, error);
    for (guint i = 0; totals && i < totals->len; i++) {
        const PlRunTotal *total = &g_array_index(totals, PlRunTotal, i);
        ((PlRun *)profile->runs->pdata[total->run])->instructions = total->total_ns;
    }
    return totals != NULL;
}

static gboolean read_loading(sqlite3_stmt *row, gpointer by_id)
{
    PlStoredFunction *function = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)));
    if (function)
        function->loading =
            (PlLoading){ pl_query_amount(row, 1), pl_query_amount(row, 2), pl_query_amount(row, 3) };
    return TRUE;
}

static gboolean read_function(sqlite3_stmt *row, gpointer functions)
{
    PlStoredFunction *function = pl_stored_function_new(sqlite3_column_int64(row, 0), NULL);
    g_ptr_array_add(functions, function);
    function->name = pl_query_text(row, 1);
    function->location = pl_query_text(row, 2);
    function->left_out = pl_query_text(row, 3);
    function->calls = pl_query_count(row, 4);
    function->measured = pl_query_count(row, 5);
    function->calls_is_lower_bound = sqlite3_column_int(row, 6);
    function->total_ns = pl_query_amount(row, 7);
    function->least_weight = pl_query_amount(row, 8);
    function->stored = pl_query_count(row, 10);
    function->code = pl_schema_read_code(row, 11);

    const guint8 *packed = sqlite3_column_blob(row, 9);
    size_t size = sqlite3_column_bytes(row, 9);
    g_autofree double *thresholds = g_new(double, size);
    if (!function->name || !pl_unpack(packed, size, thresholds, size))
        return FALSE;
    for (size_t i = 0; i < size && !isnan(thresholds[i]); i++)
        g_array_append_val(function->thresholds, thresholds[i]);
    return TRUE;
}

static gboolean read_column(sqlite3_stmt *row, gpointer by_id)
{
    PlStoredFunction *function = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)));
    g_autofree char *name = pl_query_text(row, 2);
    PlDescriptor descriptor;
    if (!function || !name || sqlite3_column_int64(row, 1) != function->columns->len ||
        !pl_schema_read_descriptor(row, 4, &descriptor))
        return FALSE;
    pl_stored_function_add_column(function, name, &descriptor)->was_read = sqlite3_column_int(row, 3);
    return TRUE;
}

static gboolean read_label(sqlite3_stmt *row, gpointer by_id)
{
    const PlStoredFunction *function =
        g_hash_table_lookup(by_id, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)));
    guint64 position = sqlite3_column_int64(row, 1);
    if (!function || position >= function->columns->len)
        return FALSE;
    GPtrArray *labels = ((PlStoredColumn *)function->columns->pdata[position])->labels;
    char *label = pl_query_text(row, 3);
    g_ptr_array_add(labels, label);
    return label && pl_query_count(row, 2) + 1 == labels->len;
}

static gboolean check_column_names(const PlProfile *profile, const PlStoredFunction *function, GError **error)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < function->columns->len; i++) {
        PlStoredColumn *column = function->columns->pdata[i];
        if (g_hash_table_add(keys, pl_stored_column_key(column->name, column->descriptor.role)))
            continue;
        /* A program's own names may differ only in bytes that are not UTF-8. The first stands for all. */
        if (column->descriptor.role == PL_ROLE_METRIC || !strstr(column->name, "\uFFFD"))
            return pl_fail(error, "%s is a damaged profile (%s has two columns called '%s'); record it again",
                           profile->path, function->name, column->name);
        column->was_read = FALSE;
    }
    return TRUE;
}

static gboolean read_functions(PlProfile *profile, GError **error)
{
    if (!pl_query(profile->database,
                  "SELECT id, name, location, left_out, calls, measured, calls_is_lower_bound, total_ns, "
                  "least_weight,"
                  " thresholds, (SELECT count(*) FROM calls WHERE function = id AND " PL_CALL_COUNTS
                  "), code FROM functions"
                  " ORDER BY total_ns DESC, calls DESC, name",
                  0, read_function, profile->functions, error))
        return FALSE;
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->functions->len; i++)
        g_hash_table_insert(by_id, GSIZE_TO_POINTER(((PlStoredFunction *)profile->functions->pdata[i])->id),
                            profile->functions->pdata[i]);
    if (!pl_query(profile->database,
                  "SELECT function, position, name, was_read, " PL_DESCRIPTOR_FIELDS
                  " FROM columns ORDER BY 1, 2",
                  0, read_column, by_id, error))
        return FALSE;
    for (guint i = 0; i < profile->functions->len; i++) {
        if (!check_column_names(profile, profile->functions->pdata[i], error))
            return FALSE;
    }
    if (pl_profile_is_simulated(profile) &&
        (!pl_query(profile->database, "SELECT * FROM loading", 0, read_loading, by_id, error) ||
         !read_run_instructions(profile, error)))
        return FALSE;
    return pl_query(profile->database, "SELECT function, position, value, label FROM labels ORDER BY 1, 2, 3",
                    0, read_label, by_id, error);
}

/* Sets @version to the file's own. */
static gboolean open_database(PlProfile *profile, gint64 *version, GError **error)
{
    const char *path = profile->path;
    if (access(path, R_OK) != 0)
        return pl_fail(error, "cannot read %s: %s; `perflaw record` makes a profile", path,
                       g_strerror(errno));
    gint64 application = 0;
    if (pl_database_sniff(path) &&
        (!(profile->database = pl_database_open(path, error)) ||
         !pl_query_number(profile->database, "PRAGMA application_id", &application, error) ||
         !pl_query_number(profile->database, "PRAGMA user_version", version, error)))
        return FALSE;
    if (application != PL_PROFILE_APPLICATION_ID)
        return pl_fail(error, "%s is not a profile; name a file that `perflaw record` wrote", path);
    if (*version > PL_PROFILE_VERSION)
        return pl_fail(error,
                       "%s has format version %" G_GINT64_FORMAT
                       ", and this perflaw reads up to %d; upgrade perflaw",
                       path, *version, PL_PROFILE_VERSION);
    return *version == PL_PROFILE_VERSION || pl_migrate_from_format_1(profile->database, error);
}

static void skipped_free(gpointer data)
{
    PlSkipped *skipped = data;
    g_free(skipped->name);
    g_free(skipped->reason);
    g_free(skipped);
}

static void arc_free(gpointer data)
{
    PlStoredArc *arc = data;
    g_free(arc->caller);
    g_free(arc->callee);
    g_free(arc->line);
    g_free(arc->enclosing);
    g_free(arc);
}

static PlProfile *profile_new(const char *path)
{
    PlProfile *profile = g_rc_box_new0(PlProfile);
    profile->path = g_strdup(path);
    profile->facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    profile->notes = g_ptr_array_new_with_free_func(g_free);
    profile->skipped = g_ptr_array_new_with_free_func(skipped_free);
    profile->functions = g_ptr_array_new_with_free_func((GDestroyNotify)pl_stored_function_free);
    profile->arcs = g_ptr_array_new_with_free_func(arc_free);
    profile->runs = pl_runs_new();
    profile->threads = g_array_new(FALSE, FALSE, sizeof(PlStoredThread));
    profile->runs_by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return profile;
}

static gboolean read_tables(PlProfile *profile, GError **error)
{
    PlDatabase *database = profile->database;
    return pl_query(database, "SELECT key, value FROM facts", 0, read_fact, profile->facts, error) &&
           pl_query(database, "SELECT text FROM notes ORDER BY rowid", 0, read_note, profile->notes, error) &&
           pl_query(database, "SELECT name, reason FROM skipped ORDER BY name", 0, read_skipped,
                    profile->skipped, error) &&
           pl_query(database, "SELECT * FROM arcs", 0, read_arc, profile->arcs, error) &&
           read_runs(profile, error) && read_functions(profile, error);
}

PlProfile *pl_profile_open(const char *path, GError **error)
{
    g_autoptr(PlProfile) profile = profile_new(path);
    gint64 version = 0;
    if (!open_database(profile, &version, error) || !read_tables(profile, error))
        return NULL;
    /* A reader may take long, or wait on a pipe, and a recorder cannot commit meanwhile. */
    if (version == PL_PROFILE_VERSION &&
        g_strcmp0(g_hash_table_lookup(profile->facts, "state"), "unfinished") == 0)
        pl_database_switch_to_copy(profile->database);
    return g_steal_pointer(&profile);
}

PlProfile *pl_profile_of_database(PlDatabase *database, const char *name, GError **error)
{
    g_autoptr(PlProfile) profile = profile_new(name);
    profile->database = database;
    return read_tables(profile, error) ? g_steal_pointer(&profile) : NULL;
}

PlProfile *pl_profile_ref(PlProfile *profile)
{
    return g_rc_box_acquire(profile);
}

static void profile_clear(gpointer data)
{
    PlProfile *profile = data;
    pl_database_free(profile->database);
    g_ptr_array_unref(profile->runs);
    g_array_unref(profile->threads);
    g_hash_table_unref(profile->runs_by_id);
    g_hash_table_unref(profile->facts);
    g_ptr_array_unref(profile->notes);
    g_ptr_array_unref(profile->skipped);
    g_ptr_array_unref(profile->functions);
    g_ptr_array_unref(profile->arcs);
    g_free(profile->path);
    if (profile->fleet) {
        json_decref(profile->fleet->programs);
        json_decref(profile->fleet->labels);
    }
    g_free(profile->fleet);
}

void pl_profile_free(PlProfile *profile)
{
    if (profile)
        g_rc_box_release_full(profile, profile_clear);
}
