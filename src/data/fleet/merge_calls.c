/* The calls of the merged profile: for each function, the fleet's extremes and the calls above a priority.
 *
 * A call of weight w passes the threshold t with a chance of min(1, w/t), and then stands for max(w, t) calls
 * (Horvitz and Thompson). A profile's reader does that last step, given t as the function's least weight. */
#include "data/fleet/merging.h"
#include "data/fleet/sql.h"
#include "data/law/text.h"
#include "data/profile/packing.h"

#include <math.h>

/* The costliest functions get as many calls as inference can use, and the rest share a budget. */
enum { MOST_CALLS = 10000, COSTLIEST = 10, SHARED_CALLS = 150000, LEAST_CALLS = 128, MOST_EXTREMES = 1000 };
enum { CALLS_PER_QUERY = 30000, FUNCTIONS_PER_QUERY = 100 };

#define CELLS                                                                                                \
    "function, id, run, toUInt64(thread), start_ns, toUInt64(call_index), weight, metrics.name, "            \
    "metrics.value, "                                                                                        \
    "features.name, features.value, labels.name, labels.value, caller, toUInt64(has_callees), "              \
    "callees.name, "                                                                                         \
    "callees.calls, callees.ns"

/* One function, while its calls come in. */
typedef struct {
    PlStoredFunction *function;
    GHashTable
        *positions[PL_ROLES]; /* one more than a column's position, by name; all features count as numbers */
    GHashTable *labels;       /* one more than a label's value, by its column's position and its text */
    int caller, has_callees;  /* positions, or -1 */
    double *values;
    guint8 *packed;
    gint64 slots;
} Target;

typedef struct {
    PlMerging *merging;
    GHashTable *targets; /* by name */
    GHashTable *threads; /* one more than their ids, by run and tid */
    GHashTable *taken;   /* the ids of calls */
    gboolean are_extremes;
} Reading;

static Target *target_new(PlStoredFunction *function)
{
    guint count = function->columns->len;
    Target *target = g_new(Target, 1);
    *target = (Target){ .function = function,
                        .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .caller = -1,
                        .has_callees = -1,
                        .values = g_new(double, count),
                        .packed = g_malloc(PL_PACKED_SIZE(count) + 1) };
    for (PlRole role = 0; role < PL_ROLES; role++)
        target->positions[role] = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < count; i++) {
        PlStoredColumn *column = function->columns->pdata[i];
        PlRole role = pl_role_is_feature(column->descriptor.role) ? PL_ROLE_NUMBER : column->descriptor.role;
        if (role < PL_ROLES)
            g_hash_table_insert(target->positions[role], column->name, GUINT_TO_POINTER(i + 1));
        target->caller = role == PL_ROLE_CALLER ? (int)i : target->caller;
        target->has_callees = role == PL_ROLE_HAS_CALLEES ? (int)i : target->has_callees;
    }
    return target;
}

static void target_free(gpointer data)
{
    Target *target = data;
    for (PlRole role = 0; role < PL_ROLES; role++)
        g_hash_table_unref(target->positions[role]);
    g_hash_table_unref(target->labels);
    g_free(target->values);
    g_free(target->packed);
    g_free(target);
}

static int position_of(const Target *target, PlRole role, const char *name)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(target->positions[role], name)) - 1;
}

static void set_label(PlMerging *merging, Target *target, int position, const char *label)
{
    if (position < 0 || !label)
        return;
    GPtrArray *labels = ((PlStoredColumn *)target->function->columns->pdata[position])->labels;
    g_autofree char *key = g_strdup_printf("%d %s", position, label);
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(target->labels, key));
    if (!number) {
        pl_merging_put(merging, "INSERT INTO labels VALUES (?, ?, ?, ?)", "iiit", target->function->id,
                       (gint64)position, (gint64)labels->len, label);
        g_ptr_array_add(labels, g_strdup(label));
        g_hash_table_insert(target->labels, g_steal_pointer(&key), GUINT_TO_POINTER(number = labels->len));
    }
    target->values[position] = number - 1;
}

static void take_numbers(PlAnswer *row, PlMerging *merging, Target *target, PlRole role,
                         const GPtrArray *names)
{
    pl_answer_same_length(row, names->len);
    for (guint i = 0; i < names->len; i++) {
        double value = pl_answer_double(row);
        int position = position_of(target, role, names->pdata[i]);
        if (position < 0 || !isfinite(value))
            continue;
        target->values[position] = value;
        if (((const PlStoredColumn *)target->function->columns->pdata[position])->descriptor.role ==
            PL_ROLE_LABEL) {
            g_autofree char *label = pl_number_text(value, PL_ALL_DIGITS);
            set_label(merging, target, position, label);
        }
    }
}

static void take_values(PlAnswer *row, PlMerging *merging, Target *target)
{
    for (guint i = 0; i < target->function->columns->len; i++)
        target->values[i] = NAN;
    g_autoptr(GPtrArray) metrics = pl_answer_texts(row);
    take_numbers(row, merging, target, PL_ROLE_METRIC, metrics);
    g_autoptr(GPtrArray) features = pl_answer_texts(row);
    take_numbers(row, merging, target, PL_ROLE_NUMBER, features);
    g_autoptr(GPtrArray) labels = pl_answer_texts(row);
    pl_answer_same_length(row, labels->len);
    for (guint i = 0; i < labels->len; i++)
        set_label(merging, target, position_of(target, PL_ROLE_NUMBER, labels->pdata[i]),
                  pl_answer_text(row));
    set_label(merging, target, target->caller, pl_answer_optional_text(row));
    if (pl_answer_integer(row) && target->has_callees >= 0)
        target->values[target->has_callees] = 1;
    g_autoptr(GPtrArray) callees = pl_answer_texts(row);
    take_numbers(row, merging, target, PL_ROLE_CALLEE_CALLS, callees);
    take_numbers(row, merging, target, PL_ROLE_CALLEE_TIME, callees);
}

static gint64 thread_id(Reading *reading, const PlMergedRun *run, guint32 tid)
{
    gpointer key = GSIZE_TO_POINTER((gsize)run->id << 32 | tid);
    gint64 number = GPOINTER_TO_UINT(g_hash_table_lookup(reading->threads, key));
    if (!number) {
        number = g_hash_table_size(reading->threads) + 1;
        g_hash_table_insert(reading->threads, key, GUINT_TO_POINTER(number));
        pl_merging_put(reading->merging, "INSERT INTO threads VALUES (?, ?, ?)", "iii", number - 1, run->id,
                       (gint64)tid);
    }
    return number - 1;
}

static void take_call(PlAnswer *row, gpointer data)
{
    Reading *reading = data;
    Target *target = g_hash_table_lookup(reading->targets, pl_answer_text(row));
    if (!target) {
        row->is_damaged = TRUE;
        return;
    }
    guint64 id = pl_answer_integer(row);
    PlMergedRun *run = pl_merging_run(reading->merging, pl_answer_integer(row));
    guint64 tid = pl_answer_integer(row), start_ns = pl_answer_integer(row), index = pl_answer_integer(row);
    double weight = pl_answer_double(row);
    take_values(row, reading->merging, target);
    if (!g_hash_table_add(reading->taken, GSIZE_TO_POINTER(id)))
        return;
    run->last_call_ns = MAX(run->last_call_ns, start_ns);
    size_t size = pl_pack(target->values, target->function->columns->len, target->packed);
    pl_merging_put(reading->merging, "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, -1))",
                   "iiiribii", target->function->id, target->slots++, start_ns, weight,
                   (gint64)reading->are_extremes, target->packed, size, thread_id(reading, run, tid), index);
}

/* The most calls that each function beyond the costliest may have, so that together they keep to the budget.
 */
static guint64 shared_limit(const GPtrArray *wanted)
{
    for (guint64 limit = MOST_CALLS; limit > LEAST_CALLS; limit = limit * 3 / 4) {
        guint64 sum = 0;
        for (guint i = COSTLIEST; i < wanted->len; i++)
            sum += MIN(((const PlStoredFunction *)wanted->pdata[i])->stored, limit);
        if (sum <= SHARED_CALLS)
            return limit;
    }
    return LEAST_CALLS;
}

/* @sampled lists the functions that have a threshold. The order of ids makes the answer the same each time.
 */
static gboolean fetch_calls(Reading *reading, const char *sampled, const char *above_thresholds,
                            GError **error)
{
    const PlMerging *merging = reading->merging;
    const char *rows = merging->selection->rows;
    reading->are_extremes = TRUE;
    if (*sampled &&
        !pl_engine_select(
            merging->engine, take_call, reading, error,
            "SELECT " CELLS " FROM calls WHERE function IN (%s) AND is_extreme = 1 AND id GLOBAL IN "
            "(SELECT holder FROM (SELECT function, mark, argMax(id, (height, id)) AS holder FROM calls "
            "ARRAY JOIN extremes.name AS mark, extremes.value AS height WHERE function IN (%s) AND "
            "is_extreme = 1 AND %s GROUP BY function, mark ORDER BY function, mark LIMIT %d BY function)) "
            "AND %s ORDER BY id",
            sampled, sampled, rows, MOST_EXTREMES, rows))
        return FALSE;
    reading->are_extremes = FALSE;
    return pl_engine_select(merging->engine, take_call, reading, error,
                            "SELECT " CELLS
                            " FROM calls WHERE (%s) AND is_extreme IN (0, 1) AND %s ORDER BY id",
                            above_thresholds, rows);
}

gboolean pl_merge_calls(PlMerging *merging, const GPtrArray *wanted, GError **error)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    guint64 shared = shared_limit(wanted);
    for (guint next = 0; next < wanted->len;) {
        g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, target_free);
        g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);
        g_autoptr(GString) sampled = g_string_new(NULL), above = g_string_new(NULL);
        for (guint64 calls = 0;
             next < wanted->len && calls < CALLS_PER_QUERY && above->len < PL_LONGEST_SQL_LIST &&
             g_hash_table_size(targets) < FUNCTIONS_PER_QUERY;
             next++) {
            PlStoredFunction *function = wanted->pdata[next];
            guint64 limit = next < COSTLIEST ? MOST_CALLS : shared;
            calls += MIN(function->stored, limit);
            g_hash_table_insert(targets, function->name, target_new(function));
            if (function->stored > limit) {
                function->least_weight = (double)function->calls / (double)limit;
                pl_sql_text(sampled, sampled->len ? ", " : "", function->name);
            }
            pl_sql_text(above, above->len ? " OR (function = " : "(function = ", function->name);
            pl_sql_number(above, " AND priority >= ", function->least_weight);
            g_string_append_c(above, ')');
        }
        if (!fetch_calls(&(Reading){ merging, targets, threads, taken, FALSE }, sampled->str, above->str,
                         error))
            return FALSE;
    }
    return TRUE;
}
