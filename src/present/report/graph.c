#include "present/report/graph.h"

#include "analysis/graph/graph.h"
#include "base/json.h"

#include <math.h>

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
        merged[i]->samples += frame->samples;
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
    add_stacks(pool.sampled, samples);
    return TRUE;
}

/* Each frame is [its caller's place from 1, or 0; its function; its time with its callees']. */
static void append_stacks(json_t *list, const char *source, const PlStacks *stacks)
{
    g_autofree double *totals = g_new0(double, stacks->frames->len);
    g_autofree int *places = g_new0(int, stacks->frames->len);
    double whole = 0;
    guint64 samples = 0;
    for (guint i = stacks->frames->len; i--;) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        totals[i] += frame->ns;
        samples += frame->samples;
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
    json_array_append_new(
        list, json_pack("{ss sI so}", "source", source, "samples", (json_int_t)samples, "frames", frames));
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
    append_stacks(stacks, "samples", pool.sampled);
    append_stacks(stacks, "probes", pool.probed);
    return json_pack("{so so so}", "functions", functions, "arcs", arcs, "stacks", stacks);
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
    return TRUE;
}
