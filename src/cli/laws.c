#include "cli/laws.h"

#include "analysis/infer/infer.h"
#include "base/error.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/shown_names.h"
#include "data/law/json.h"
#include "present/json/findings.h"
#include "present/shared/finding_words.h"
#include "present/terminal/findings.h"

#include <math.h>
#include <unistd.h>

enum { DEFAULT_TOP = 10, MOST_THREADS = 1024, MOST_PLOTS = 10, FEW_CALLS = 5, MOST_LAWS_AFTER_FINDINGS = 3 };
/* A function with less of the time has no place on the first screen, whatever its law. */
static const double LEAST_LAW_SHARE = 0.1, SAME_TOTAL = 0.2;

static struct {
    gboolean json, no_plot, intervals;
    guint top; /* 0 if not given. */
    guint threads;
    enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } colour;
} options;

static gboolean parse_top(G_GNUC_UNUSED const char *option, const char *value, G_GNUC_UNUSED gpointer data,
                          GError **error)
{
    return pl_cli_parse_top(value, &options.top, error);
}

static gboolean parse_threads(const char *option, const char *value, G_GNUC_UNUSED gpointer data,
                              GError **error)
{
    guint64 count = 0;
    if (!g_ascii_string_to_unsigned(value, 10, 1, MOST_THREADS, &count, NULL))
        return pl_fail(error, "%s takes a number from 1 to %d, not '%s'", option, MOST_THREADS, value);
    options.threads = (guint)count;
    return TRUE;
}

static gboolean parse_colour(const char *option, const char *value, G_GNUC_UNUSED gpointer data,
                             GError **error)
{
    static const char *const words[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"
    };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(value, words[i]) == 0) {
            options.colour = i;
            return TRUE;
        }
    }
    return pl_fail(error, "%s takes auto, always or never, not '%s'", option, value);
}

const GOptionEntry pl_law_options[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the findings and laws as JSON", NULL },
    { "top", 0, 0, G_OPTION_ARG_CALLBACK, parse_top,
      "The laws of this many functions, costliest first (default: up to 10; all for JSON)", "N|all" },
    { "intervals", 0, 0, G_OPTION_ARG_NONE, &options.intervals, "Show each coefficient's 95% interval",
      NULL },
    { "no-plot", 0, 0, G_OPTION_ARG_NONE, &options.no_plot, "Leave out the plots", NULL },
    { "color", 0, 0, G_OPTION_ARG_CALLBACK, parse_colour, "Use colour (default: on a terminal)",
      "auto|always|never" },
    { "threads", 0, 0, G_OPTION_ARG_CALLBACK, parse_threads,
      "Laws to infer at once (default: one a processor)", "N" },
    { 0 },
};

static gboolean check_metrics(const GPtrArray *all, char *const *metrics, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const GPtrArray *columns = ((PlCalls *)all->pdata[i])->metrics;
        for (guint j = 0; j < columns->len; j++)
            g_ptr_array_add(known, ((PlColumn *)columns->pdata[j])->name);
    }
    pl_names_drop_repeats(known);
    for (; metrics && *metrics && known->len; metrics++) {
        guint i = 0;
        while (i < known->len && g_ascii_strcasecmp(*metrics, known->pdata[i]) != 0)
            i++;
        if (i < known->len)
            continue;
        g_autofree char *list = pl_names_join(known);
        return pl_fail(error,
                       "the input has no metric called '%s', only %s; `perflaw record -m` chooses what is "
                       "measured",
                       *metrics, list);
    }
    return TRUE;
}

typedef struct {
    const PlCalls *calls;
    double cost;
} Ranked;

static gboolean has_little_to_say(const PlCalls *calls)
{
    return calls->rows < FEW_CALLS || !pl_calls_have_inputs(calls);
}

static int costliest_first(gconstpointer left, gconstpointer right)
{
    const Ranked *a = left, *b = right;
    /* Else main() and the like would head every list, with nothing to say. */
    if (has_little_to_say(a->calls) != has_little_to_say(b->calls))
        return has_little_to_say(a->calls) ? 1 : -1;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost)
                              : g_strcmp0(a->calls->function, b->calls->function);
}

/* The functions that have stored calls, by their total of the first wanted metric. */
static GArray *rank_functions(const GPtrArray *all, char *const *metrics)
{
    GArray *ranking = g_array_new(FALSE, FALSE, sizeof(Ranked));
    for (guint i = 0; i < all->len; i++) {
        const PlCalls *calls = all->pdata[i];
        for (guint j = 0; j < calls->metrics->len && calls->rows; j++) {
            if (!pl_cli_wants_metric(metrics, ((const PlColumn *)calls->metrics->pdata[j])->name))
                continue;
            Ranked ranked = { calls, pl_total_cost(calls, calls->metrics->pdata[j]) };
            g_array_append_val(ranking, ranked);
            break;
        }
    }
    g_array_sort(ranking, costliest_first);
    return ranking;
}

void pl_cli_show_inference(guint done, guint total)
{
    pl_cli_progress("Inferring laws: %u of %u done", done, total);
}

static GPtrArray *infer_top(const GPtrArray *all, const GArray *ranking, char *const *metrics, guint top,
                            GError **error)
{
    if (!check_metrics(all, metrics, error))
        return NULL;
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(PlInferTask));
    for (guint i = 0; i < MIN(ranking->len, top); i++) {
        const PlCalls *calls = g_array_index(ranking, Ranked, i).calls;
        for (guint j = 0; j < calls->metrics->len; j++) {
            PlInferTask task = { calls, calls->metrics->pdata[j] };
            if (pl_cli_wants_metric(metrics, task.metric->name))
                g_array_append_val(tasks, task);
        }
    }
    pl_cli_show_inference(0, tasks->len);
    GPtrArray *laws = pl_infer_laws(tasks, options.threads, pl_cli_show_inference);
    pl_cli_progress_end();
    return laws;
}

/* Takes @laws, which may be NULL. */
static GPtrArray *unless_none(GPtrArray *laws, GError **error)
{
    if (!laws || laws->len)
        return laws;
    g_ptr_array_unref(laws);
    pl_fail(error,
            "no call was measured, so there is no law to infer; use a workload that calls the function");
    return NULL;
}

GPtrArray *pl_cli_infer_laws(const GPtrArray *all, char *const *metrics, GError **error)
{
    g_autoptr(GArray) ranking = rank_functions(all, metrics);
    return unless_none(infer_top(all, ranking, metrics, G_MAXUINT, error), error);
}

static gboolean wants_colour(FILE *out)
{
    const char *refusal = g_getenv("NO_COLOR");
    if (options.colour != COLOUR_AUTO)
        return options.colour == COLOUR_ALWAYS;
    return isatty(fileno(out)) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void append_laws(GString *text, const GPtrArray *laws, const GArray *ranking, guint top,
                        PlTerminalStyle style, gboolean is_brief)
{
    guint next = 0;
    gboolean was_line = FALSE;
    for (guint i = 0; i < MIN(ranking->len, top); i++) {
        const PlCalls *calls = g_array_index(ranking, Ranked, i).calls;
        style.plot = !options.no_plot && i < MOST_PLOTS;
        for (; next < laws->len && g_str_equal(((PlLaw *)laws->pdata[next])->function, calls->function);
             next++) {
            const PlLaw *law = laws->pdata[next];
            gboolean is_line = is_brief && !law->seen->len && pl_law_is_noisy(law);
            g_string_append(text, text->len && !(is_line && was_line) ? "\n" : "");
            (is_line ? pl_terminal_law_title : pl_terminal_law)(text, law, calls, style);
            was_line = is_line;
        }
    }
    if (ranking->len > top)
        g_string_append_printf(text,
                               "\nThese are the costliest %u of %u functions, with those that have features "
                               "and enough calls first; "
                               "`perflaw infer` shows others with "
                               "--top N or -f NAME.\n",
                               top, ranking->len);
}

/* The finding that quotes the law of @function, or NULL. */
static const PlFinding *finding_on(const GArray *findings, const char *function)
{
    for (guint i = 0; i < findings->len; i++) {
        const PlFinding *finding = &g_array_index(findings, PlFinding, i);
        if (pl_finding_is_told_in_full(findings, i) && g_str_equal(pl_finding_subject(finding), function))
            return finding;
    }
    return NULL;
}

/* Moves the functions that @findings speak of to the front of @ranking, and returns how many they are. */
static guint put_subjects_first(GArray *ranking, const GArray *findings)
{
    guint count = 0;
    for (guint i = 0; i < ranking->len; i++) {
        Ranked ranked = g_array_index(ranking, Ranked, i);
        if (finding_on(findings, ranked.calls->function))
            g_array_insert_vals(g_array_remove_index(ranking, i), count++, &ranked, 1);
    }
    return count;
}

/* A function that only wraps another, or the whole run, has the same law. */
static gboolean repeats_any(const PlCalls *calls, const GPtrArray *told)
{
    double ns = pl_total_cost(calls, pl_calls_wall_time(calls));
    for (guint i = 0; i < told->len; i++) {
        const PlCalls *other = told->pdata[i];
        if (other->total_calls == calls->total_calls &&
            fabs(log(pl_total_cost(other, pl_calls_wall_time(other)) / ns)) < SAME_TOTAL)
            return TRUE;
    }
    return FALSE;
}

/* Of the @laws of time, all of one that is the only clue to a finding's growth; then a line for other costly
 * functions. */
static void append_telling_laws(GString *text, const GPtrArray *laws, const GPtrArray *all,
                                const PlLedger *ledger, const GArray *findings, PlTerminalStyle style)
{
    g_autoptr(GHashTable) by_function = pl_calls_by_function(all);
    g_autoptr(GPtrArray) told = g_ptr_array_new();
    for (guint i = 0, lines = 0; i < laws->len && lines < MOST_LAWS_AFTER_FINDINGS; i++) {
        const PlLaw *law = laws->pdata[i];
        PlCalls *calls = g_hash_table_lookup(by_function, law->function);
        double share = pl_total_cost(calls, pl_calls_wall_time(calls)) / ledger->ns;
        const PlFinding *finding = finding_on(findings, law->function);
        if (finding) {
            if (isnan(finding->power) && pl_law_explains(law) && !pl_law_fits_a_sentence(law))
                pl_terminal_law(g_string_append_c(text, '\n'), law, calls, style);
        } else if (pl_law_fits_a_sentence(law) && share >= LEAST_LAW_SHARE && !repeats_any(calls, told)) {
            g_string_append(text, lines++ ? "" : "\nThe cost of a call, with all that it calls:\n");
            pl_put_printable(text, "  ", g_strdup(law->function));
            pl_put_printable(text, "  ", pl_law_in_a_sentence(law));
            g_string_append_c(text, '\n');
        } else {
            continue;
        }
        g_ptr_array_add(told, calls);
    }
}

static void append_findings(GString *text, const PlLedger *ledger, const GArray *findings,
                            const GPtrArray *laws, PlTerminalStyle style)
{
    g_autoptr(GHashTable) by_function = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < laws->len; i++) {
        PlLaw *law = laws->pdata[i];
        if (law->descriptor.quantity == PL_QUANTITY_WALL_TIME)
            g_hash_table_insert(by_function, law->function, law);
    }
    pl_terminal_findings(text, ledger, findings, by_function, style);
}

static gboolean has_other_metrics(const GPtrArray *laws)
{
    for (guint i = 0; i < laws->len; i++)
        if (((const PlLaw *)laws->pdata[i])->descriptor.quantity != PL_QUANTITY_WALL_TIME)
            return TRUE;
    return FALSE;
}

GPtrArray *pl_cli_print_laws(FILE *out, const GPtrArray *all, const PlLedger *ledger, char *const *metrics,
                             gboolean want_all, GError **error)
{
    g_autoptr(GArray) findings = pl_find_findings(ledger);
    g_autoptr(GArray) ranking = rank_functions(all, metrics);
    guint shown = options.top ? options.top : options.json ? G_MAXUINT : DEFAULT_TOP;
    guint subjects = options.json ? 0 : put_subjects_first(ranking, findings);
    GPtrArray *laws =
        infer_top(all, ranking, metrics, want_all && !options.top ? G_MAXUINT : MAX(shown, subjects), error);
    if (!laws || (!findings->len && !unless_none(laws, error)))
        return NULL;
    if (options.json) {
        json_t *json = pl_laws_json(laws);
        json_object_set_new(json, "findings", pl_findings_json(findings));
        pl_cli_print_json(out, json);
        return laws;
    }
    PlTerminalStyle style = { .intervals = options.intervals, .colour = wants_colour(out) };
    g_autoptr(GString) text = g_string_new(NULL);
    if (findings->len)
        append_findings(text, ledger, findings, laws, style);
    if (findings->len && !options.top && !has_other_metrics(laws))
        append_telling_laws(text, laws, all, ledger, findings, style);
    else
        append_laws(text, laws, ranking, shown, style, findings->len > 0);
    pl_cli_print_text(out, text->str);
    return laws;
}
