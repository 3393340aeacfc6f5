#include "data/fleet/selection.h"

#include "base/error.h"
#include "data/fleet/sql.h"
#include "data/fleet/tables.h"

enum { MOST_VALUES = 8, MOST_LABELS = 80, MOST_SUGGESTED = 12 };

#define IS_LIVE "expires > " PL_SQL_TODAY

/* Values of one key are alternatives. */
static void add_labels(GString *sql, const GArray *labels, const char *test)
{
    for (guint i = 0; i < labels->len; i++) {
        const PlPair *label = &g_array_index(labels, PlPair, i);
        if (pl_pairs_get(labels, label->key) != label->value)
            continue;
        if (g_str_equal(label->key, "host")) {
            g_string_append(sql, " AND host");
        } else if (g_str_equal(label->key, "program")) {
            pl_sql_lookup(sql, " AND if(has(labels.name, 'program'), ", "labels", label->key);
            g_string_append(sql, ", program)");
        } else {
            pl_sql_lookup(sql, " AND ", "labels", label->key);
        }
        for (guint k = i; k < labels->len; k++)
            if (g_str_equal(g_array_index(labels, PlPair, k).key, label->key))
                pl_sql_text(sql, k == i ? test : ", ", g_array_index(labels, PlPair, k).value);
        g_string_append_c(sql, ')');
    }
}

static GString *condition_of(const PlFleetUrl *url, guint64 today)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "expires > toDate(%u)", (guint)today);
    if (url->since >= 0)
        g_string_append_printf(sql, " AND day >= toDate(%u) AND toUInt32(started) >= %u",
                               (guint)(url->since / PL_SECONDS_PER_DAY), (guint)url->since);
    if (url->until >= 0)
        g_string_append_printf(sql, " AND day <= toDate(%u) AND toUInt32(started) < %u",
                               (guint)(url->until / PL_SECONDS_PER_DAY), (guint)url->until);
    add_labels(sql, url->labels, " IN (");
    add_labels(sql, url->excluded, " NOT IN (");
    return sql;
}

static void take_label(PlAnswer *row, gpointer labels)
{
    const char *key = pl_answer_text(row), *value = pl_answer_text(row);
    if (!json_object_get(labels, key))
        json_object_set_new(labels, key, json_object());
    json_object_set_new(json_object_get(labels, key), value,
                        json_integer((json_int_t)pl_answer_integer(row)));
}

json_t *pl_fleet_labels(PlEngine *engine, const char *condition, GError **error)
{
    json_auto_t *labels = json_object();
    return pl_engine_select(
               engine, take_label, labels, error,
               "SELECT label, text, count() AS uses FROM profiles ARRAY JOIN labels.name AS label, "
               "labels.value AS text WHERE %s GROUP BY label, text ORDER BY uses DESC, label, text "
               "LIMIT %d BY label LIMIT %d",
               condition, MOST_VALUES, MOST_LABELS)
               ? json_incref(labels)
               : NULL;
}

static gboolean fail_to_select(PlEngine *engine, GError **error)
{
    const PlFleetUrl *url = pl_engine_url(engine);
    guint64 all[3] = { 0 };
    json_auto_t *labels = pl_fleet_labels(engine, IS_LIVE, error);
    if (!labels || !pl_engine_integers(engine, all, G_N_ELEMENTS(all), error,
                                       "SELECT count(), toUInt64(toUInt32(min(started))), "
                                       "toUInt64(toUInt32(max(started))) FROM profiles WHERE " IS_LIVE))
        return FALSE;
    if (!all[0])
        return pl_fail(error, "%s holds no profile; `perflaw push` stores some", url->text);
    g_autoptr(GString) known = g_string_new(NULL);
    const char *key, *value;
    json_t *values, *uses;
    guint count = 0;
    json_object_foreach (labels, key, values) {
        json_object_foreach (values, value, uses) {
            if (count++ < MOST_SUGGESTED)
                g_string_append_printf(known, "%s%s=%s", known->len ? ", " : "labels such as ", key, value);
        }
    }
    g_autoptr(GDateTime) first = g_date_time_new_from_unix_utc((guint32)all[1]),
                         last = g_date_time_new_from_unix_utc((guint32)all[2]);
    g_autofree char *from = g_date_time_format_iso8601(first), *to = g_date_time_format_iso8601(last);
    return pl_fail(error, "%s selects no profile; those that are there began from %s to %s, and have %s",
                   url->text, from, to, known->len ? known->str : "no labels");
}

PlSelection *pl_selection_new(PlEngine *engine, GError **error)
{
    guint64 today = 0;
    if (!pl_fleet_check_version(engine, error) || !pl_fleet_today(engine, &today, error))
        return NULL;
    g_autoptr(GString) condition = condition_of(pl_engine_url(engine), today);
    enum { COUNT, FIRST_DAY, LAST_DAY, LAST_PUSHED, NOW, FIGURES };
    guint64 figures[FIGURES] = { 0 };
    if (!pl_engine_integers(
            engine, figures, FIGURES, error,
            "SELECT count(), toUInt64(toUInt16(min(day))), toUInt64(toUInt16(max(day))), "
            "toUInt64(toUInt32(max(pushed))), toUInt64(toUInt32(now())) FROM profiles WHERE %s",
            condition->str) ||
        (!figures[COUNT] && !fail_to_select(engine, error)))
        return NULL;
    /* The engine's clock has only seconds, and a busy fleet would go on adding to this one. */
    if (figures[LAST_PUSHED] >= figures[NOW])
        g_usleep(G_USEC_PER_SEC);
    g_autofree char *days = g_strdup_printf("day BETWEEN toDate(%u) AND toDate(%u)",
                                            (guint)figures[FIRST_DAY], (guint)figures[LAST_DAY]);
    g_autoptr(PlSelection) selection = g_new0(PlSelection, 1);
    selection->engine = engine;
    selection->condition = g_strdup_printf("%s AND %s AND toUInt32(pushed) <= %u", days, condition->str,
                                           (guint)figures[LAST_PUSHED]);
    /* GLOBAL, since two pushes of one profile may be on two shards. */
    selection->rows =
        g_strdup_printf("%s AND push GLOBAL IN (SELECT min(push) FROM profiles WHERE %s GROUP BY digest)",
                        days, selection->condition);
    gboolean is_same;
    return pl_selection_recheck(selection, &is_same, error) ? g_steal_pointer(&selection) : NULL;
}

void pl_selection_free(PlSelection *selection)
{
    if (!selection)
        return;
    g_free(selection->condition);
    g_free(selection->rows);
    g_free(selection);
}

gboolean pl_selection_recheck(PlSelection *selection, gboolean *is_same, GError **error)
{
    guint64 before = selection->fingerprint;
    gboolean is_read = pl_engine_integers(selection->engine, &selection->fingerprint, 1, error,
                                          "SELECT sum(push) FROM profiles WHERE %s", selection->condition);
    *is_same = selection->fingerprint == before;
    return is_read;
}

gboolean pl_selection_check_rows(const PlSelection *selection, GError **error)
{
    guint64 expected[PL_TABLE_PROFILES] = { 0 };
    if (!pl_engine_integers(selection->engine, expected, G_N_ELEMENTS(expected), error,
                            "SELECT sum(extreme_rows), sum(function_rows), sum(arc_rows), sum(stack_rows), "
                            "sum(run_rows) FROM profiles WHERE %s",
                            selection->rows))
        return FALSE;
    for (PlFleetTable table = 0; table < PL_TABLE_PROFILES; table++) {
        guint64 found = 0;
        /* Counting all the calls would be a scan. A part that is lost takes its extremes with it. */
        if (!pl_engine_integers(selection->engine, &found, 1, error, "SELECT count() FROM %s WHERE %s%s",
                                pl_fleet_table_name(table),
                                table == PL_TABLE_CALLS ? "is_extreme = 1 AND " : "", selection->rows))
            return FALSE;
        if (found != expected[table])
            return pl_fail(
                error,
                "the table %s of %s has %s rows than its profiles were pushed with, so any answer would "
                "be wrong; wait for its replicas, restore it, or select other profiles",
                pl_fleet_table_name(table), pl_engine_url(selection->engine)->text,
                found < expected[table] ? "fewer" : "more");
    }
    return TRUE;
}
