#include "present/report/graph.h"

#include "analysis/explain/change.h"
#include "analysis/explain/explain.h"
#include "base/json.h"
#include "present/terminal/explain.h"

#include <math.h>

/* Each path takes a pass over the calls of all that its function leads to. */
enum { MOST_PATHS = 40 };
/* A stack with less of the run than this is left out of the flame graph. */
static const double LEAST_STACK_SHARE = 2e-5;

/* The sum of several profiles. */
typedef struct {
    PlGraph *graph;
    PlStacks *probed, *sampled;
} Pool;

static void add_graph(PlGraph *sum, const PlGraph *graph)
{
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        PlNode *total = pl_graph_node(sum, node->name);
        total->self_ns += node->self_ns;
        total->total_ns += node->total_ns;
    }
    for (guint i = 0; i < graph->edges->len; i++) {
        const PlEdge *edge = graph->edges->pdata[i];
        PlEdge *total = pl_graph_edge(sum, pl_graph_node(sum, edge->caller->name),
                                      pl_graph_node(sum, edge->callee->name));
        total->calls += edge->calls;
        total->total_ns += fmin(pl_edge_flow(edge), pl_edge_time(edge));
        total->line = total->line ? total->line : g_strdup(edge->line);
    }
}

/* Frames that differ only in their lines become one. */
static void add_stacks(PlStacks *sum, const PlStacks *stacks)
{
    g_autofree PlStackFrame **merged = g_new(PlStackFrame *, stacks->frames->len);
    for (guint i = 0; i < stacks->frames->len; i++) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        const PlStackFrame *caller = frame->caller ? merged[frame->caller->index] : NULL;
        merged[i] = pl_stacks_frame(sum, caller, frame->function, NULL, FALSE);
        merged[i]->ns += frame->ns;
    }
}

static gboolean add_profile(Pool pool, PlProfile *profile, GError **error)
{
    g_autoptr(PlStacks) samples = pl_stacks_load(profile, error);
    g_autoptr(PlGraph) graph = samples ? pl_graph_of_profile(profile, samples, error) : NULL;
    if (!graph)
        return FALSE;
    g_autoptr(PlStacks) unfolded = pl_graph_unfold(graph);
    g_autoptr(PlGraph) stand_in = graph->nodes->len ? NULL : pl_graph_of_samples(samples);
    add_graph(pool.graph, stand_in ? stand_in : graph);
    add_stacks(pool.probed, unfolded);
    if (stand_in || pl_stacks_picture_the_run(samples))
        add_stacks(pool.sampled, samples);
    return TRUE;
}

/* Each frame is [its caller's place from 1, or 0; its function; its time with its callees']. */
static void append_stacks(json_t *list, const char *source, const PlStacks *stacks)
{
    g_autofree double *totals = g_new0(double, stacks->frames->len);
    g_autofree int *places = g_new0(int, stacks->frames->len);
    double whole = 0;
    for (guint i = stacks->frames->len; i--;) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        totals[i] += frame->ns;
        *(frame->caller ? &totals[frame->caller->index] : &whole) += totals[i];
    }
    if (!(whole > 0))
        return;
    json_t *frames = json_array();
    for (guint i = 0; i < stacks->frames->len; i++) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        if (totals[i] < LEAST_STACK_SHARE * whole)
            continue;
        json_array_append_new(frames,
                              json_pack("[ioo]", frame->caller ? places[frame->caller->index] : 0,
                                        pl_text_json(frame->function), pl_number_json(ceil(totals[i]))));
        places[i] = (int)json_array_size(frames);
    }
    json_array_append_new(list, json_pack("{ss so}", "source", source, "frames", frames));
}

static json_t *graph_json(Pool pool)
{
    json_t *functions = json_array(), *arcs = json_array(), *stacks = json_array();
    for (guint i = 0; i < pool.graph->nodes->len; i++) {
        const PlNode *node = pool.graph->nodes->pdata[i];
        json_array_append_new(functions, json_pack("{so so so}", "name", pl_text_json(node->name), "self_ns",
                                                   pl_number_json(round(node->self_ns)), "total_ns",
                                                   pl_number_json(round(node->total_ns))));
    }
    for (guint i = 0; i < pool.graph->edges->len; i++) {
        const PlEdge *edge = pool.graph->edges->pdata[i];
        json_array_append_new(
            arcs, json_pack("{so so sI so so*}", "caller", pl_text_json(edge->caller->name), "callee",
                            pl_text_json(edge->callee->name), "calls", (json_int_t)edge->calls, "ns",
                            pl_number_json(round(edge->total_ns)), "line", pl_text_json(edge->line)));
    }
    append_stacks(stacks, "probes", pool.probed);
    append_stacks(stacks, "samples", pool.sampled);
    return json_pack("{so so so}", "functions", functions, "arcs", arcs, "stacks", stacks);
}

static json_t *path_json(const PlExplanation *explanation)
{
    json_t *steps = json_array(), *notes = pl_texts_json(explanation->notes);
    for (guint i = 0; i < explanation->path->len; i++) {
        const PlStep *step = &g_array_index(explanation->path, PlStep, i);
        g_autofree char *words = pl_step_text(explanation, i);
        json_array_append_new(steps,
                              json_pack("{so so* so}", "function", pl_text_json(step->function), "location",
                                        pl_text_json(step->location), "words", pl_text_json(words)));
    }
    g_autofree char *conclusion = pl_conclusion_text(explanation);
    return json_pack("{sb so so so}", "is_change", explanation->is_change, "steps", steps, "conclusion",
                     pl_text_json(conclusion), "notes", notes);
}

static GHashTable *names_with_changed_time(const PlCheck *check)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < check->verdicts->len; i++) {
        const PlVerdict *verdict = check->verdicts->pdata[i];
        const PlLaw *old = verdict->contract->law;
        const PlComparison *comparison =
            verdict->is_covered ? pl_comparison_of(check->comparisons, old->metric) : NULL;
        const PlFunctionExcess *excess = comparison ? pl_excess_named(comparison, old->function) : NULL;
        if ((verdict->status == PL_STATUS_BROKEN || verdict->status == PL_STATUS_IMPROVED ||
             (excess && fabs(pl_excess_score(excess->total)) > PL_CLEAR_SCORE)) &&
            old->descriptor.quantity == PL_QUANTITY_WALL_TIME)
            g_hash_table_add(names, old->function);
    }
    return names;
}

/* Without an old profile, a path shows where the cost lies now. */
static gboolean append_paths(json_t *paths, const PlReport *report, GError **error)
{
    PlProfile *before = report->baseline->profile, *now = report->profiles->pdata[0];
    g_autoptr(PlGraph) old = before ? pl_graph_of_profile(before, NULL, error) : NULL;
    g_autoptr(PlGraph) new = old || !before ? pl_graph_of_profile(now, NULL, error) : NULL;
    if (!new)
        return FALSE;
    g_autoptr(GHashTable) changed = names_with_changed_time(report->baseline->check);
    const GPtrArray *contracts = report->version.contracts;
    for (guint i = 0; i < contracts->len && json_array_size(paths) < MOST_PATHS; i++) {
        const PlLaw *law = ((const PlContract *)contracts->pdata[i])->law;
        PlNode *node = pl_graph_find(new, law->function);
        if (!node || !node->is_probed || law->descriptor.quantity != PL_QUANTITY_WALL_TIME ||
            !g_hash_table_contains(changed, law->function))
            continue;
        g_autoptr(PlExplanation) explanation =
            old && pl_graph_find(old, law->function) && pl_graph_find(old, law->function)->is_probed
                ? pl_explain_change((PlProfiled){ before, old }, (PlProfiled){ now, new }, node, law->metric,
                                    NULL, error)
                : pl_explain((PlProfiled){ now, new }, node, law->metric, NULL, error);
        if (!explanation)
            return FALSE;
        json_array_append_new(paths, path_json(explanation));
    }
    return TRUE;
}

gboolean pl_html_add_graph(json_t *data, const PlReport *report, GError **error)
{
    g_autoptr(PlGraph) graph = pl_graph_new(PL_GRAPH_PROBES);
    g_autoptr(PlStacks) probed = pl_stacks_new();
    g_autoptr(PlStacks) sampled = pl_stacks_new();
    Pool pool = { graph, probed, sampled };
    for (guint i = 0; i < report->profiles->len; i++) {
        if (!add_profile(pool, report->profiles->pdata[i], error))
            return FALSE;
    }
    if (graph->nodes->len)
        json_object_set_new(data, "graph", graph_json(pool));
    json_t *paths = json_array();
    json_object_set_new(data, "paths", paths);
    return !report->baseline || !report->profiles->len || append_paths(paths, report, error);
}
