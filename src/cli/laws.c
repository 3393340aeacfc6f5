#include "cli/laws.h"

#include "analysis/infer/infer.h"
#include "base/error.h"
#include "base/names.h"
#include "cli/cli.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/shown_names.h"
#include "data/law/json.h"
#include "present/terminal/law.h"

#include <unistd.h>

enum { DEFAULT_TOP = 10, MOST_THREADS = 1024, MOST_PLOTS = 10, FEW_CALLS = 5 };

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
    { "json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print the laws as JSON", NULL },
    { "top", 0, 0, G_OPTION_ARG_CALLBACK, parse_top,
      "Only the costliest functions (default: 10; all for JSON)", "N|all" },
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
    g_autoptr(GPtrArray) laws = pl_infer_laws(tasks, options.threads, pl_cli_show_inference);
    pl_cli_progress_end();
    if (!laws->len) {
        pl_fail(error,
                "no call was measured, so there is no law to infer; use a workload that calls the function");
        return NULL;
    }
    return g_steal_pointer(&laws);
}

GPtrArray *pl_cli_infer_laws(const GPtrArray *all, char *const *metrics, GError **error)
{
    g_autoptr(GArray) ranking = rank_functions(all, metrics);
    return infer_top(all, ranking, metrics, G_MAXUINT, error);
}

static gboolean wants_colour(FILE *out)
{
    const char *refusal = g_getenv("NO_COLOR");
    if (options.colour != COLOUR_AUTO)
        return options.colour == COLOUR_ALWAYS;
    return isatty(fileno(out)) && !(refusal && *refusal) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void print_text(FILE *out, const GPtrArray *laws, const GArray *ranking, guint top)
{
    PlTerminalStyle style = { .intervals = options.intervals, .colour = wants_colour(out) };
    g_autoptr(GString) text = g_string_new(NULL);
    guint next = 0;
    for (guint i = 0; i < MIN(ranking->len, top); i++) {
        const PlCalls *calls = g_array_index(ranking, Ranked, i).calls;
        style.plot = !options.no_plot && i < MOST_PLOTS;
        for (; next < laws->len && g_str_equal(((PlLaw *)laws->pdata[next])->function, calls->function);
             next++)
            pl_terminal_law(g_string_append(text, next ? "\n" : ""), laws->pdata[next], calls, style);
    }
    if (ranking->len > top)
        g_string_append_printf(text,
                               "\nThese are the costliest %u of %u functions, with those that have features "
                               "and enough calls first; "
                               "`perflaw infer` shows others with "
                               "--top N or -f NAME.\n",
                               top, ranking->len);
    pl_cli_print_text(out, text->str);
}

GPtrArray *pl_cli_print_laws(FILE *out, const GPtrArray *all, char *const *metrics, gboolean want_all,
                             GError **error)
{
    g_autoptr(GArray) ranking = rank_functions(all, metrics);
    guint shown = options.top ? options.top : options.json ? G_MAXUINT : DEFAULT_TOP;
    GPtrArray *laws = infer_top(all, ranking, metrics, want_all && !options.top ? G_MAXUINT : shown, error);
    if (laws && options.json)
        pl_cli_print_json(out, pl_laws_json(laws));
    else if (laws)
        print_text(out, laws, ranking, shown);
    return laws;
}
