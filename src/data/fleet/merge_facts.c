/* The facts, notes and skipped functions of the merged profile. */
#include "base/error.h"
#include "base/names.h"
#include "data/fleet/merging.h"

#include <math.h>

enum { MOST_NOTES = 20, MOST_SKIPPED = 5000, MOST_METRIC_LISTS = 32 };
/* Samples that many profiles lack would understate every function. */
static const double LEAST_SAMPLED_SHARE = 0.9;

#define FACT(name) "facts.value[indexOf(facts.name, '" name "')]"
#define NUMBER(name) "toFloat64OrZero(" FACT(name) ")"
/* NAN unless every profile has the fact. */
#define SUM_OF_ALL(name, term) "if(min(has(facts.name, '" name "')) = 1, sum(" term "), nan)"
#define IS_SAMPLED NUMBER("sample_period_ns") " > 0"

static void put_fact(PlMerging *merging, const char *key, const char *value)
{
    pl_merging_put(merging, "REPLACE INTO facts VALUES (?, ?)", "tt", key, value);
}

static void put_note(PlMerging *merging, char *text)
{
    pl_merging_put(merging, "REPLACE INTO notes VALUES (?1, ?1)", "t", text);
    g_free(text);
}

static void put_time(PlMerging *merging, const char *key, guint32 seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(seconds);
    g_autofree char *text = g_date_time_format(time, "%FT%TZ");
    put_fact(merging, key, text);
}

typedef struct {
    PlMerging *merging;
    guint64 simulated;
} Summary;

#define SUMMARY                                                                                              \
    "count(), uniqExact(host), countIf(" FACT("engine") " = 'simulator'), countIf(" FACT(                    \
        "scope") " = 'program'), "                                                                           \
                 "toUInt64(toUInt32(min(started))), toUInt64(toUInt32(max(started))), sum(" NUMBER(          \
                     "seconds") "), " SUM_OF_ALL("threads",                                                  \
                                                 NUMBER("seconds") " * greatest(" NUMBER(                    \
                                                     "threads") ", 1.0)") ", " SUM_OF_ALL("cpu_seconds",     \
                                                                                          NUMBER(            \
                                                                                              "cpu_"         \
                                                                                              "seconds")) ", sum(" NUMBER("preemptions") "), sum(" NUMBER("queued_ns") ")"

static void take_summary(PlAnswer *row, gpointer data)
{
    PlMerging *merging = ((Summary *)data)->merging;
    merging->sums.profiles = pl_answer_integer(row);
    merging->sums.hosts = pl_answer_integer(row);
    if ((((Summary *)data)->simulated = pl_answer_integer(row)))
        put_fact(merging, "engine", "simulator");
    put_fact(merging, "scope", pl_answer_integer(row) == merging->sums.profiles ? "program" : "functions");
    put_time(merging, "started", pl_answer_integer(row));
    put_time(merging, "last_started", pl_answer_integer(row));
    double seconds = pl_answer_double(row);
    pl_merging_put_number(merging, "seconds", round(seconds * 1e3) / 1e3);
    /* Each profile's length is rounded to the millisecond. */
    pl_merging_put_number(merging, "threads",
                          (pl_answer_double(row) + 1e-3 * (double)merging->sums.profiles) / (seconds + 1e-3));
    pl_merging_put_number(merging, "cpu_seconds", pl_answer_double(row));
    pl_merging_put_number(merging, "preemptions", pl_answer_double(row));
    pl_merging_put_number(merging, "queued_ns", pl_answer_double(row));
    put_fact(merging, "state", "merged");
}

#define SAMPLING                                                                                             \
    "count(), min(" NUMBER("sample_period_ns") "), max(" NUMBER("sample_stride") "), sum(" NUMBER(           \
        "samples_lost") "), max(" NUMBER("samples_were_unasked") "), min(" NUMBER("samples_are_of_whole_"    \
                                                                                  "program") ")"

static void take_sampling(PlAnswer *row, gpointer data)
{
    PlMerging *merging = data;
    guint64 sampled = pl_answer_integer(row);
    double period_ns = pl_answer_double(row);
    gboolean is_used = sampled && (double)sampled >= LEAST_SAMPLED_SHARE * (double)merging->sums.profiles;
    static const char *const facts[] = { "sample_stride", "samples_lost", "samples_were_unasked",
                                         "samples_are_of_whole_program" };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        pl_merging_put_number(merging, facts[i], pl_answer_double(row) * (is_used ? 1 : NAN));
    merging->sample_period_ns = is_used ? period_ns : 0;
    if (sampled && !is_used)
        put_note(merging,
                 g_strdup_printf("only %" G_GUINT64_FORMAT " of these profiles have samples, so all times "
                                 "are the probes'",
                                 sampled));
}

static void take_command(PlAnswer *row, gpointer merging)
{
    put_fact(merging, "command", pl_answer_text(row));
}

static void take_metrics(PlAnswer *row, gpointer all)
{
    g_auto(GStrv) names = g_strsplit(pl_answer_text(row), ",", -1);
    for (char **name = names; *name; name++)
        if (!pl_names_have(all, *name))
            g_ptr_array_add(all, g_strdup(*name));
}

static gboolean merge_metrics(PlMerging *merging, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!pl_engine_select(merging->engine, take_metrics, names, error,
                          "SELECT " FACT("metrics") " AS list FROM profiles WHERE %s GROUP BY list "
                                                    "ORDER BY count() DESC, list LIMIT %d",
                          merging->selection->rows, MOST_METRIC_LISTS))
        return FALSE;
    g_ptr_array_add(names, NULL);
    g_autofree char *list = g_strjoinv(",", (char **)names->pdata);
    put_fact(merging, "metrics", list);
    return TRUE;
}

static void take_note(PlAnswer *row, gpointer data)
{
    PlMerging *merging = data;
    const char *text = pl_answer_text(row);
    guint64 profiles = pl_answer_integer(row);
    put_note(merging, profiles >= merging->sums.profiles
                          ? g_strdup(text)
                          : g_strdup_printf("in %" G_GUINT64_FORMAT " of the profiles: %s", profiles, text));
}

static void take_skipped(PlAnswer *row, gpointer merging)
{
    const char *name = pl_answer_text(row);
    pl_merging_put(merging, "REPLACE INTO skipped VALUES (?, ?)", "tt", name, pl_answer_text(row));
}

gboolean pl_merge_facts(PlMerging *merging, GError **error)
{
    PlEngine *engine = merging->engine;
    const char *rows = merging->selection->rows;
    Summary summary = { merging, 0 };
    if (!pl_engine_select(engine, take_summary, &summary, error, "SELECT " SUMMARY " FROM profiles WHERE %s",
                          rows))
        return FALSE;
    if (summary.simulated && summary.simulated < merging->sums.profiles)
        return pl_fail(
            error,
            "%s has simulated profiles, which cannot be pooled with timings; select one kind by a label",
            pl_engine_url(engine)->text);
    return pl_engine_select(engine, take_sampling, merging, error,
                            "SELECT " SAMPLING " FROM profiles WHERE " IS_SAMPLED " AND %s", rows) &&
           pl_engine_select(engine, take_command, merging, error,
                            "SELECT command FROM profiles WHERE %s GROUP BY command ORDER BY count() DESC, "
                            "command LIMIT 1",
                            rows) &&
           merge_metrics(merging, error) &&
           pl_engine_select(
               engine, take_note, merging, error,
               "SELECT note, count() AS uses FROM profiles ARRAY JOIN notes AS note WHERE %s GROUP BY note "
               "ORDER BY uses DESC, note LIMIT %d",
               rows, MOST_NOTES) &&
           pl_engine_select(engine, take_skipped, merging, error,
                            "SELECT function, max(reason) FROM profiles ARRAY JOIN skipped.name AS function, "
                            "skipped.value AS reason WHERE %s GROUP BY function ORDER BY function LIMIT %d",
                            rows, MOST_SKIPPED) &&
           (merging->sums.labels = pl_fleet_labels(engine, rows, error));
}
