#include "present/terminal/profile_info.h"

#include "base/json.h"
#include "base/text.h"
#include "data/law/text.h"
#include "present/terminal/fleet_info.h"

#include <math.h>

/* A long list of functions is cut to those that were called, and their features to a count. */
enum { MOST_DETAILED = 12, LINE_WIDTH = 100, MOST_FEATURE_LINES = 3, MOST_RUNS = 10, COMMAND_WIDTH = 70 };

static GPtrArray *features_read(const PlStoredFunction *function)
{
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < function->columns->len; i++) {
        const PlStoredColumn *column = function->columns->pdata[i];
        if (column->was_read &&
            (column->descriptor.role == PL_ROLE_NUMBER || column->descriptor.role == PL_ROLE_LABEL))
            g_ptr_array_add(names, column->name);
    }
    return names;
}

static const char *fact(const PlProfile *profile, const char *key)
{
    const char *value = g_hash_table_lookup(profile->facts, key);
    return value ? value : "unknown";
}

static void append_features(GString *text, const GPtrArray *names)
{
    guint shown = 0;
    for (guint line = 0; line < MOST_FEATURE_LINES && shown < names->len; line++) {
        gsize start = g_string_append(text, "    ")->len;
        while (shown < names->len &&
               (text->len == start || text->len - start + strlen(names->pdata[shown]) < LINE_WIDTH)) {
            g_string_append(text, names->pdata[shown]);
            g_string_append(text, ++shown < names->len ? ", " : "");
        }
        g_string_truncate(text, text->len - (shown < names->len));
        g_string_append_c(text, '\n');
    }
    if (shown < names->len)
        g_string_append_printf(text, "    and %u more, which --json lists\n", names->len - shown);
}

static void append_time(GString *text, double ns, const char *unit, int width)
{
    g_autofree char *time = isnan(ns) ? g_strdup("-") : pl_total_text(ns, unit, 3);
    g_string_append_printf(text, " %*s%s", MAX(width - (int)g_utf8_strlen(time, -1), 0), "", time);
}

static void append_function(GString *text, const PlStoredFunction *function, const char *unit,
                            gboolean is_detailed)
{
    g_autoptr(GPtrArray) features = features_read(function);
    g_autofree char *calls =
        g_strdup_printf("%s%" G_GUINT64_FORMAT, function->calls_is_lower_bound ? ">=" : "", function->calls);
    g_string_append_printf(text, "%12s %10" G_GUINT64_FORMAT " %7" G_GUINT64_FORMAT, calls,
                           function->measured, function->stored);
    append_time(text, function->total_ns && function->calls ? function->total_ns / function->calls : NAN,
                unit, 9);
    g_string_append_printf(text, " %8u  %s\n", features->len, function->name);
    if (!is_detailed)
        return;
    append_features(text, features);
    if (function->left_out)
        g_string_append_printf(text, "    left out: %s\n", function->left_out);
}

static void append_heading(GString *text, const PlProfile *profile)
{
    const char *state = fact(profile, "state");
    g_string_append_printf(text, "command   %s\nstarted   %s\nmetrics   %s\nran for   %s s, ",
                           fact(profile, "command"), fact(profile, "started"), fact(profile, "metrics"),
                           fact(profile, "seconds"));
    if (profile->fleet)
        pl_fleet_info_text(text, profile);
    else if (g_str_equal(state, "unfinished"))
        g_string_append(text, "so far: it is still being recorded, or its recorder was stopped short\n");
    else if (g_str_equal(state, "rotated"))
        g_string_append_printf(text, "as interval %s of a longer recording\n", fact(profile, "interval"));
    else if (g_str_equal(state, "partial"))
        g_string_append(text, "as a stretch of a longer run\n");
    else if (g_str_equal(state, "interrupted"))
        g_string_append(text, "until the recording was interrupted\n");
    else
        g_string_append_printf(text, "and ended with status %s\n", fact(profile, "status"));
    const char *pause = g_hash_table_lookup(profile->facts, "longest_pause_seconds");
    if (pause)
        g_string_append_printf(text,
                               "attached  to process %s, which was paused for at most %.1f ms at a time\n",
                               fact(profile, "attached"), g_ascii_strtod(pause, NULL) * 1e3);
}

static void append_run(GString *text, const PlRun *run)
{
    g_autofree char *status =
        run->status == PL_STATUS_UNKNOWN ? g_strdup("?") : g_strdup_printf("%d", run->status);
    g_string_append_printf(text, "%12s", status);
    append_time(text, run->wall_ns, "ns", 10);
    append_time(text, run->cpu_ns, "ns", 10);
    g_autofree char *command = pl_command_line((const char *const *)run->argv->pdata, run->argv->len);
    g_strdelimit(command, "\n\t", ' ');
    glong length = g_utf8_strlen(command, -1);
    g_autofree char *shown = g_utf8_substring(command, 0, MIN(length, COMMAND_WIDTH));
    g_string_append_printf(text, "  %s%s\n", shown, length > COMMAND_WIDTH ? "..." : "");
}

/* One run is the command itself, which the heading describes. */
static void append_runs(GString *text, const GPtrArray *runs)
{
    const GArray *labels = runs->len ? ((const PlRun *)runs->pdata[0])->labels : NULL;
    for (guint i = 0; labels && i < labels->len; i++)
        g_string_append_printf(text, "label     %s=%s\n", g_array_index(labels, PlPair, i).key,
                               g_array_index(labels, PlPair, i).value);
    if (runs->len < 2)
        return;
    g_string_append_printf(text, "\n%12s %10s %10s  %s\n", "status", "time", "cpu", "run");
    for (guint i = 0; i < runs->len && i < MOST_RUNS; i++)
        append_run(text, runs->pdata[i]);
    if (runs->len > MOST_RUNS)
        g_string_append_printf(text, "%u more runs, which --json lists.\n", runs->len - MOST_RUNS);
}

char *pl_profile_info_text(const PlProfile *profile)
{
    GString *text = g_string_new(NULL);
    gboolean is_simulated = pl_profile_is_simulated(profile);
    append_heading(text, profile);
    if (is_simulated)
        g_string_append(text,
                        "simulated so the costs of calls are counts, and the times of runs are Valgrind's\n");
    if (!profile->fleet)
        append_runs(text, profile->runs);
    g_string_append_printf(text, "\n%12s %10s %7s %9s %8s  %s\n", "calls", "measured", "stored",
                           is_simulated ? "mean cost" : "mean time", "features", "function");
    gboolean is_detailed = profile->functions->len <= MOST_DETAILED;
    guint uncalled = 0;
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        if (function->calls || is_detailed)
            append_function(text, function, is_simulated ? "" : "ns", is_detailed);
        else
            uncalled++;
    }
    if (uncalled)
        g_string_append_printf(text, "%u more functions were probed but never called.\n", uncalled);
    for (guint i = 0; i < profile->skipped->len; i++) {
        const PlSkipped *skipped = profile->skipped->pdata[i];
        g_string_append_printf(text, "%s  %s: %s\n", i ? "" : "\nskipped\n", skipped->name, skipped->reason);
    }
    for (guint i = 0; i < profile->notes->len; i++)
        g_string_append_printf(text, "%s  %s\n", i ? "" : "\nnotes\n",
                               (const char *)profile->notes->pdata[i]);
    return pl_printable(g_string_free(text, FALSE));
}

static json_t *run_json(const PlRun *run)
{
    g_autoptr(GDateTime) second =
        run->started_us ? g_date_time_new_from_unix_utc(run->started_us / G_USEC_PER_SEC) : NULL;
    g_autoptr(GDateTime) start = second ? g_date_time_add(second, run->started_us % G_USEC_PER_SEC) : NULL;
    g_autofree char *started = start ? g_date_time_format_iso8601(start) : NULL;
    return json_pack("{ss so so so so ss* ss* ss* ss* so* so* so*}", "program", run->program, "argv",
                     pl_texts_json(run->argv), "labels", pl_pairs_json(run->labels), "status",
                     run->status == PL_STATUS_UNKNOWN ? json_null() : json_integer(run->status), "features",
                     pl_pairs_json(run->features), "path", run->path, "build_id", run->build_id, "host",
                     run->host, "started", started, "time", pl_number_json(round(run->wall_ns)), "cpu",
                     pl_number_json(round(run->cpu_ns)), "instructions",
                     pl_number_json(run->instructions ? run->instructions : NAN));
}

json_t *pl_profile_info_json(const PlProfile *profile)
{
    json_t *functions = json_array(), *skipped = json_array(), *runs = json_array();
    for (guint i = 0; i < profile->runs->len; i++)
        json_array_append_new(runs, run_json(profile->runs->pdata[i]));
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        g_autoptr(GPtrArray) features = features_read(function);
        json_array_append_new(
            functions, json_pack("{ss sI sb sI sI so ss* ss* so*}", "name", function->name, "calls",
                                 (json_int_t)function->calls, "calls_is_lower_bound",
                                 function->calls_is_lower_bound, "measured", (json_int_t)function->measured,
                                 "stored", (json_int_t)function->stored, "features", pl_texts_json(features),
                                 "location", function->location, "left_out", function->left_out, "passes",
                                 json_real(function->loading.loaded / function->loading.distinct)));
    }
    for (guint i = 0; i < profile->skipped->len; i++) {
        const PlSkipped *each = profile->skipped->pdata[i];
        json_array_append_new(skipped, json_pack("{ss ss}", "name", each->name, "reason", each->reason));
    }
    return json_pack("{ss ss ss so so so so so*}", "command", fact(profile, "command"), "started",
                     fact(profile, "started"), "state", fact(profile, "state"), "runs", runs, "functions",
                     functions, "skipped", skipped, "notes", pl_texts_json(profile->notes), "fleet",
                     pl_fleet_info_json(profile));
}
