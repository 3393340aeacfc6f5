#include "analysis/graph/of_gprof.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "capture/gmon/gmon.h"
#include "cli/commands.h"
#include "cli/laws.h"
#include "cli/output.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "present/json/graph.h"
#include "present/terminal/graph.h"

enum { DEFAULT_TOP = 20, MOST_SUGGESTIONS = 5 };

static gboolean as_json, no_laws, samples_only;
static char *top_text, **patterns;

static const GOptionEntry options[] = {
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
    { "function", 'f', 0, G_OPTION_ARG_STRING_ARRAY, &patterns,
      "Only these functions, with all their callers and callees: a name or a glob", "PATTERN" },
    { "top", 0, 0, G_OPTION_ARG_STRING, &top_text, "Only the costliest functions (default: 20; all for JSON)",
      "N|all" },
    { "no-laws", 0, 0, G_OPTION_ARG_NONE, &no_laws, "Leave out the laws, which take time to infer", NULL },
    { "samples", 0, 0, G_OPTION_ARG_NONE, &samples_only, "Draw the graph from the samples alone", NULL },
    { 0 },
};

typedef struct {
    PlProfile *profile;
    PlGraph *graph;
    PlGraph *sampled; /* NULL unless there are samples beside the graph. */
} Loaded;

static void loaded_clear(Loaded *loaded)
{
    pl_profile_free(loaded->profile);
    pl_graph_free(loaded->graph);
    pl_graph_free(loaded->sampled);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

static gboolean load_profile(Loaded *loaded, const char *path, GError **error)
{
    loaded->profile = pl_cli_open_profile(path, error);
    g_autoptr(PlStacks) samples = loaded->profile ? pl_stacks_load(loaded->profile, error) : NULL;
    if (!samples || !(loaded->graph = pl_graph_of_profile(loaded->profile, samples, error)))
        return FALSE;
    pl_cli_note_profile(loaded->profile);
    if (samples_only && !samples->period_ns)
        return pl_fail(error, "%s has no samples; record it with --sample", path);
    gboolean stands_alone = samples_only || !loaded->graph->nodes->len;
    if (samples->period_ns && (stands_alone || !samples->were_unasked))
        loaded->sampled = pl_graph_of_samples(samples);
    if (loaded->sampled && stands_alone) {
        pl_graph_free(loaded->graph);
        loaded->graph = g_steal_pointer(&loaded->sampled);
    }
    return TRUE;
}

static gboolean load(Loaded *loaded, char **operands, GError **error)
{
    guint count = g_strv_length(operands);
    for (guint i = 0; i < count && count <= 2; i++) {
        if (!pl_gmon_sniff(operands[i]))
            continue;
        if (count == 1)
            return pl_fail(error, "%s holds only addresses; name its program too: `perflaw graph PROGRAM %s`",
                           operands[i], operands[i]);
        g_autoptr(PlGprofCounts) counts = pl_gmon_load(operands[i], operands[1 - i], error);
        loaded->graph = counts ? pl_graph_of_gprof(counts) : NULL;
        for (guint j = 0; loaded->graph && j < loaded->graph->nodes->len; j++)
            pl_cli_note_name(((PlNode *)loaded->graph->nodes->pdata[j])->name);
        return loaded->graph != NULL;
    }
    if (count > 1)
        return pl_fail(error, "`perflaw graph` reads one profile, or a program and its gmon.out");
    return load_profile(loaded, count ? operands[0] : PL_DEFAULT_PROFILE, error);
}

static gboolean fail_to_match(const PlGraph *graph, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < graph->nodes->len; i++)
        g_ptr_array_add(names, ((PlNode *)graph->nodes->pdata[i])->name);
    g_autofree char *near = pl_suggest(*patterns, names, MOST_SUGGESTIONS);
    return pl_fail(error, "no function that ran matches '%s'; %s%s", *patterns,
                   near ? "near names: " : "leave out -f to see those that did", near ? near : "");
}

static gboolean print(Loaded *loaded, guint top, GError **error)
{
    g_auto(PlGraphChoice) choice = pl_graph_choose(loaded->graph, patterns, top), sampled = { 0 };
    if (loaded->sampled)
        sampled = pl_graph_choose(loaded->sampled, patterns, top);
    if (patterns && !choice.flat->len && !(sampled.flat && sampled.flat->len))
        return fail_to_match(loaded->graph, error);
    if (!no_laws && !pl_graph_add_laws(loaded->profile, as_json ? choice.flat : choice.entries,
                                       pl_cli_show_inference, error))
        return FALSE;
    pl_cli_progress_end();
    /* A slow reader of our output must not hold up a recorder. */
    g_clear_pointer(&loaded->profile, pl_profile_free);
    if (as_json) {
        json_t *json = pl_graph_json(loaded->graph, &choice);
        if (loaded->sampled)
            json_object_set_new(json, "sampled", pl_graph_json(loaded->sampled, &sampled));
        pl_cli_print_json(stdout, json);
        return TRUE;
    }
    GString *text = g_string_new(NULL);
    pl_graph_text(text, loaded->graph, &choice);
    if (loaded->sampled)
        pl_graph_sampled_text(g_string_append_c(text, '\n'), loaded->sampled, &sampled, loaded->graph);
    g_autofree char *printable = pl_printable(g_string_free(text, FALSE));
    pl_cli_print_text(stdout, printable);
    return TRUE;
}

static int run(char **operands, char **program)
{
    g_autoptr(GError) error = NULL;
    g_auto(Loaded) loaded = { 0 };
    guint top = as_json ? G_MAXUINT : DEFAULT_TOP;
    if (program)
        pl_fail(&error, "`perflaw graph` runs no program; use `perflaw record -- PROGRAM` first");
    else if ((!top_text || pl_cli_parse_top(top_text, &top, &error)) && load(&loaded, operands, &error) &&
             loaded.graph && print(&loaded, top, &error))
        return PL_EXIT_OK;
    return pl_cli_fail(error);
}

const PlCommand pl_cmd_graph = {
    .name = "graph",
    .summary = "Show the flat profile and the call graph",
    .operands = "[PROFILE | PROGRAM gmon.out]",
    .description =
        "Prints the functions by self time, then each one between its callers and its callees, with its law. "
        "Times are wall times, summed over threads, and each caller is charged what its own calls cost. "
        "Samples stand in for the probes where calls are too short to time. A "
        "figure marked >= is a lower bound.\n"
        "PROFILE is calls.perflaw by default. It also reads the gmon.out of a PROGRAM built with "
        "`-pg`.\n" PL_URL_DESCRIPTION,
    .examples = "# Where the time went in the last recording\n"
                "perflaw graph\n"
                "# Who calls parse, and what it calls\n"
                "perflaw graph -f parse server.perflaw",
    .options = options,
    .run = run,
};
