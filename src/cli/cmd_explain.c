#include "analysis/explain/change.h"
#include "analysis/explain/explain.h"
#include "base/error.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/hosts.h"
#include "cli/inputs.h"
#include "cli/laws.h"
#include "cli/shown_names.h"
#include "cli/sources.h"
#include "data/law/json.h"
#include "present/json/explain.h"
#include "present/terminal/explain.h"
#include "present/terminal/graph.h"

#include <string.h>

enum { MOST_SUGGESTIONS = 5 };

static gboolean as_json;
static char *metric;

static const GOptionEntry options[] = {
    { "metric", 'm', 0, G_OPTION_ARG_STRING, &metric,
      "The cost to follow (default: the first that was recorded)", "METRIC" },
    { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL },
    { 0 },
};

static void profiled_clear(PlProfiled *input)
{
    pl_graph_free(input->graph);
    pl_profile_free(input->profile);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlProfiled, profiled_clear)

static gboolean load(PlProfiled *input, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !pl_profile_sniff(path))
        return pl_fail(error,
                       "%s is not a profile, and only profiles say who called whom; make one with "
                       "`perflaw record -- PROGRAM`",
                       path);
    /* Reading a fleet as an input finds its slow hosts. */
    g_autoptr(GPtrArray) calls =
        pl_is_url(path) ? pl_cli_load_inputs((char *[]){ (char *)path, NULL }, NULL, NULL, error) : NULL;
    const PlSlowHost *slow_host;
    if ((pl_is_url(path) && !calls) || !(input->profile = pl_cli_open_usual_hosts(path, &slow_host, error)))
        return FALSE;
    pl_cli_note_profile(input->profile);
    return (input->graph = pl_graph_of_profile(input->profile, NULL, error)) != NULL;
}

/* Of several overloads or matches, the costliest. */
static PlNode *find_function(PlProfiled input, char *name, GError **error)
{
    PlNode *exact = name ? pl_graph_find(input.graph, name) : pl_explain_default(input.graph);
    if (exact && exact->is_probed)
        return exact;
    g_auto(PlGraphChoice) choice = pl_graph_choose(input.graph, name ? (char *[]){ name, NULL } : NULL, 1);
    if (choice.entries->len)
        return choice.entries->pdata[0];
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < input.graph->nodes->len; i++)
        if (((PlNode *)input.graph->nodes->pdata[i])->is_probed)
            g_ptr_array_add(names, ((PlNode *)input.graph->nodes->pdata[i])->name);
    g_autofree char *near = name ? pl_suggest(name, names, MOST_SUGGESTIONS) : NULL;
    if (!names->len)
        pl_fail(error, "%s holds no calls; `perflaw info` tells why", input.profile->path);
    else
        pl_fail(error, "%s has no calls of '%s'; %s%s", input.profile->path, name,
                near ? "near names: " : "`perflaw graph` lists the functions that it has", near ? near : "");
    return NULL;
}

static char *choose_metric(const PlProfile *profile)
{
    const char *names = metric ? metric : g_hash_table_lookup(profile->facts, "metrics");
    return names ? g_ascii_strdown(names, metric ? -1 : (gssize)strcspn(names, ", ")) : g_strdup("time");
}

static char *explain(char *name, char **paths, GError **error)
{
    g_auto(PlProfiled) old = { 0 }, new = { 0 };
    gboolean is_change = paths[0] && paths[1];
    if ((is_change && !load(&old, paths[0], error)) ||
        !load(&new, paths[0] ? paths[is_change] : PL_DEFAULT_PROFILE, error))
        return NULL;
    g_assert(new.graph && (old.graph || !is_change));
    PlNode *function = find_function(new, name, error);
    if (!function || (is_change && !find_function(old, function->name, error)))
        return NULL;
    const PlNode *namesake = is_change ? pl_graph_find(old.graph, function->name) : function;
    if (!namesake || !namesake->is_probed) {
        pl_fail(error, "%s has other overloads of %s; name one that both have", paths[0], function->name);
        return NULL;
    }
    g_autofree char *chosen = choose_metric(new.profile);
    g_autoptr(PlExplanation) explanation =
        is_change ? pl_explain_change(old, new, function, chosen, pl_cli_show_inference, error)
                  : pl_explain(new, function, chosen, pl_cli_show_inference, error);
    pl_cli_progress_end();
    if (!explanation)
        return NULL;
    json_auto_t *json = as_json ? pl_explanation_json(explanation) : NULL;
    return json ? json_dumps(json, PL_JSON_FLAGS) : pl_cli_shortened(pl_explanation_text(explanation));
}

static int run(char **operands, char **program)
{
    gboolean is_named =
        *operands && !pl_cli_is_profile(*operands) && !g_str_has_suffix(*operands, ".perflaw");
    if (program || g_strv_length(operands + is_named) > 2) {
        pl_cli_say(
            "`perflaw explain` takes a function, then a profile or an old and a new one; see its --help");
        return PL_EXIT_FAILED;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *text = explain(is_named ? *operands : NULL, operands + is_named, &error);
    if (!text)
        return pl_cli_fail(error);
    printf("%s%s", text, as_json ? "\n" : "");
    return PL_EXIT_OK;
}

const PlCommand pl_cmd_explain = {
    .name = "explain",
    .summary = "Follow a function's cost, or a change in it, down to the callee that holds it",
    .operands = "[FUNCTION] [PROFILE [NEW_PROFILE]]",
    .description =
        "With one profile, it takes the dominant term of the law for FUNCTION's time, and follows "
        "it from callee to callee. With two, it finds the function in which a change of cost "
        "began, and says whether its own code got slower or it makes more calls.\n"
        "FUNCTION is the costliest one by default, and PROFILE is calls.perflaw. With `-f`, only "
        "the functions that were named can be on the path, so record with none.\n" PL_URL_DESCRIPTION,
    .examples = "# Why handle costs what it does\n"
                "perflaw explain handle\n"
                "# Why it got slower\n"
                "perflaw explain handle old.perflaw new.perflaw",
    .options = options,
    .run = run,
};
