#include "data/profile/schema.h"

#include "base/json.h"
#include "data/profile/database.h"

#include <math.h>

static const char *const tables[] = {
    "facts (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "notes (key TEXT PRIMARY KEY, text TEXT NOT NULL)",
    "skipped (name TEXT PRIMARY KEY, reason TEXT NOT NULL)",
    ("runs (id INTEGER PRIMARY KEY, start_ns INTEGER, program TEXT NOT NULL, path TEXT, build_id TEXT,"
     " argv TEXT, labels TEXT, features TEXT, host TEXT, started_us INTEGER, wall_ns REAL, cpu_ns REAL,"
     " status INTEGER, is_left_out INTEGER, is_command INTEGER)"),
    "threads (id INTEGER PRIMARY KEY, run INTEGER, tid INTEGER)",
    ("functions (id INTEGER PRIMARY KEY, name TEXT NOT NULL, location TEXT, left_out TEXT, calls INTEGER,"
     " measured INTEGER, calls_is_lower_bound INTEGER, total_ns REAL, least_weight REAL, thresholds BLOB,"
     " code INTEGER)"),
    ("run_totals (function INTEGER, run INTEGER, calls INTEGER, total_ns REAL, PRIMARY KEY (function, run))"
     " WITHOUT ROWID"),
    ("columns (function INTEGER, position INTEGER, name TEXT NOT NULL, was_read INTEGER, role INTEGER,"
     " quantity INTEGER, unit TEXT, is_noisy INTEGER, follows_speed INTEGER, resolution REAL,"
     " is_per_run INTEGER, is_known_at_end INTEGER, origin INTEGER, PRIMARY KEY (function, position))"
     " WITHOUT ROWID"),
    ("labels (function INTEGER, position INTEGER, value INTEGER, label TEXT NOT NULL,"
     " PRIMARY KEY (function, position, value)) WITHOUT ROWID"),
    ("calls (function INTEGER, slot INTEGER, start_ns INTEGER, weight INTEGER, is_outlier INTEGER,"
     " packed BLOB, thread INTEGER, call_index INTEGER, PRIMARY KEY (function, slot)) WITHOUT ROWID"),
    ("arcs (id INTEGER PRIMARY KEY, caller TEXT, callee TEXT NOT NULL, line TEXT, calls INTEGER,"
     " measured INTEGER, total_ns REAL, is_tail_call INTEGER, enclosing TEXT, shows_in_samples INTEGER)"),
    ("frames (id INTEGER PRIMARY KEY, caller INTEGER, function TEXT NOT NULL, line TEXT, is_inlined INTEGER,"
     " samples INTEGER, code INTEGER, library TEXT)"),
    ("run_instructions (function INTEGER, run INTEGER, instructions REAL, PRIMARY KEY (function, run))"
     " WITHOUT ROWID"),
    "loading (function INTEGER PRIMARY KEY, loaded REAL, distinct_bytes REAL, reread REAL)",
    "run_samples (frame INTEGER, run INTEGER, samples INTEGER, PRIMARY KEY (frame, run)) WITHOUT ROWID",
};

char *pl_schema_create(const char *schema)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_string_append_printf(sql, "CREATE TABLE %s.%s;", schema, tables[i]);
    return g_string_free(sql, FALSE);
}

void pl_schema_bind_descriptor(sqlite3_stmt *statement, int first, const PlDescriptor *descriptor)
{
    sqlite3_bind_int(statement, first++, (int)descriptor->role);
    sqlite3_bind_int(statement, first++, (int)descriptor->quantity);
    sqlite3_bind_text(statement, first++, descriptor->unit, -1, SQLITE_STATIC);
    sqlite3_bind_int(statement, first++, descriptor->is_noisy);
    sqlite3_bind_int(statement, first++, descriptor->follows_speed);
    sqlite3_bind_double(statement, first++, descriptor->resolution);
    sqlite3_bind_int(statement, first++, descriptor->is_per_run);
    sqlite3_bind_int(statement, first++, descriptor->is_known_at_end);
    sqlite3_bind_int(statement, first, (int)descriptor->origin);
}

gboolean pl_schema_read_descriptor(sqlite3_stmt *row, int first, PlDescriptor *descriptor)
{
    guint64 role = sqlite3_column_int64(row, first++), quantity = sqlite3_column_int64(row, first++);
    g_autofree char *unit = pl_query_text(row, first++);
    if (role >= PL_ROLES || quantity >= PL_QUANTITIES || (role == PL_ROLE_METRIC && !unit))
        return FALSE;
    *descriptor = (PlDescriptor){ .role = role, .quantity = quantity, .unit = g_intern_string(unit) };
    descriptor->is_noisy = sqlite3_column_int(row, first++) != 0;
    descriptor->follows_speed = sqlite3_column_int(row, first++) != 0;
    descriptor->resolution = pl_query_amount(row, first++);
    descriptor->is_per_run = sqlite3_column_int(row, first++) != 0;
    descriptor->is_known_at_end = sqlite3_column_int(row, first++) != 0;
    descriptor->origin = sqlite3_column_int(row, first);
    return TRUE;
}

/* Takes @json. */
static void bind_json(sqlite3_stmt *statement, int parameter, json_t *json)
{
    sqlite3_bind_text(statement, parameter, json_dumps(json, JSON_COMPACT), -1, free);
    json_decref(json);
}

/* SQLite stores NAN as NULL. */
void pl_schema_bind_run(sqlite3_stmt *statement, int first, const PlRun *run)
{
    sqlite3_bind_text(statement, first++, run->program, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, first++, run->path, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, first++, run->build_id, -1, SQLITE_STATIC);
    bind_json(statement, first++, pl_texts_json(run->argv));
    bind_json(statement, first++, pl_pairs_json(run->labels));
    bind_json(statement, first++, pl_pairs_json(run->features));
    sqlite3_bind_text(statement, first++, run->host, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, first++, run->started_us);
    sqlite3_bind_double(statement, first++, run->wall_ns);
    sqlite3_bind_double(statement, first++, run->cpu_ns);
    if (run->status == PL_STATUS_UNKNOWN)
        sqlite3_bind_null(statement, first);
    else
        sqlite3_bind_int(statement, first, run->status);
    sqlite3_bind_int(statement, first + 1, run->is_left_out);
    sqlite3_bind_int(statement, first + 2, run->is_command);
}

int pl_schema_cells(const char *types)
{
    enum { DESCRIPTOR_CELLS = 9 };
    return (int)strlen(types) + (strchr(types, 'D') ? DESCRIPTOR_CELLS - 1 : 0);
}

void pl_schema_bind(sqlite3_stmt *statement, int first, const char *types, va_list values)
{
    for (int i = first; *types; i++, types++) {
        if (*types == 't') {
            sqlite3_bind_text(statement, i, va_arg(values, const char *), -1, SQLITE_TRANSIENT);
        } else if (*types == 'i') {
            sqlite3_bind_int64(statement, i, va_arg(values, gint64));
        } else if (*types == 'r') {
            sqlite3_bind_double(statement, i, va_arg(values, double));
        } else if (*types == 'D') {
            pl_schema_bind_descriptor(statement, i, va_arg(values, const PlDescriptor *));
        } else if (*types == 'R') {
            pl_schema_bind_run(statement, i, va_arg(values, const PlRun *));
        } else {
            const void *bytes = va_arg(values, const void *);
            sqlite3_bind_blob64(statement, i, bytes, va_arg(values, size_t), SQLITE_TRANSIENT);
        }
    }
}

static json_t *read_json(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? json_loads(text, 0, NULL) : NULL;
}

static gboolean read_texts(sqlite3_stmt *row, int column, GPtrArray *texts)
{
    json_auto_t *array = read_json(row, column);
    for (size_t i = 0; json_is_string(json_array_get(array, i)); i++)
        g_ptr_array_add(texts, g_strdup(json_string_value(json_array_get(array, i))));
    return json_is_array(array) && texts->len == json_array_size(array);
}

static gboolean read_pairs(sqlite3_stmt *row, int column, GArray *pairs)
{
    json_auto_t *object = read_json(row, column);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (!json_is_string(value))
            return FALSE;
        PlPair pair = { g_strdup(key), g_strdup(json_string_value(value)) };
        g_array_append_val(pairs, pair);
    }
    return json_is_object(object);
}

static double read_cost(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NAN : pl_query_amount(row, column);
}

PlRun *pl_schema_read_run(sqlite3_stmt *row, int first)
{
    g_autoptr(PlRun) run = pl_run_new(NULL);
    run->program = pl_query_text(row, first++);
    run->path = pl_query_text(row, first++);
    run->build_id = pl_query_text(row, first++);
    if (!run->program || !read_texts(row, first++, run->argv) || !read_pairs(row, first++, run->labels) ||
        !read_pairs(row, first++, run->features))
        return NULL;
    run->host = pl_query_text(row, first++);
    run->started_us = (gint64)pl_query_count(row, first++);
    run->wall_ns = read_cost(row, first++);
    run->cpu_ns = read_cost(row, first++);
    if (sqlite3_column_type(row, first) != SQLITE_NULL)
        run->status = MAX(sqlite3_column_int(row, first), PL_STATUS_UNKNOWN);
    run->is_left_out = sqlite3_column_int(row, first + 1) != 0;
    run->is_command = sqlite3_column_int(row, first + 2) != 0;
    return g_steal_pointer(&run);
}

PlCodeKind pl_schema_read_code(sqlite3_stmt *row, int column)
{
    return MIN(pl_query_count(row, column), PL_CODE_FOREIGN);
}
