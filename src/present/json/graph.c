#include "present/json/graph.h"

#include "data/law/json.h"

#include <math.h>

static json_t *whole(double amount)
{
    return json_integer(llround(fmin(amount, 0x1p62)));
}

static json_t *node_json(const PlGraph *graph, const PlNode *node)
{
    json_t *json =
        json_pack("{ss sI so so ss*}", "name", node->name, "calls", (json_int_t)node->calls, "self_ns",
                  whole(node->self_ns), "total_ns", whole(node->total_ns), "location", node->location);
    if (graph->source == PL_GRAPH_SAMPLES)
        json_object_update_new(
            json, json_pack("{sb so}", "is_inlined", node->is_inlined, "probe_ns", whole(node->probe_ns)));
    else
        json_object_update_new(
            json, json_pack("{sI sb sb sb sb sb}", "recursive_calls", (json_int_t)node->recursive_calls,
                            "calls_is_lower_bound", node->calls_is_lower_bound, "total_is_lower_bound",
                            node->time_is_lower_bound, "is_probed", node->is_probed, "is_sampled",
                            node->is_sampled, "is_near_probe_error", node->time_is_near_error));
    for (guint level = 0; level < PL_PERCENTILES && !isnan(node->percentile_ns[level]); level++) {
        g_autofree char *key = g_strdup_printf("p%d_ns", pl_percentiles[level]);
        json_object_set_new(json, key, whole(node->percentile_ns[level]));
    }
    if (node->cycle)
        json_object_set_new(json, "cycle", json_integer(node->cycle->number));
    if (node->law)
        json_object_set_new(json, "law", pl_law_json(node->law));
    return json;
}

static json_t *edge_json(const PlEdge *edge)
{
    return json_pack("{ss ss sI so sI ss*}", "caller", edge->caller->name, "callee", edge->callee->name,
                     "calls", (json_int_t)edge->calls, "total_ns", whole(pl_edge_time(edge)), "tail_calls",
                     (json_int_t)edge->tail_calls, "line", edge->line);
}

static json_t *cycle_json(const PlCycle *cycle)
{
    json_t *members = json_array();
    for (guint i = 0; i < cycle->members->len; i++)
        json_array_append_new(members, json_string(((PlNode *)cycle->members->pdata[i])->name));
    return json_pack("{si so sI sI so so}", "number", cycle->number, "members", members, "calls",
                     (json_int_t)cycle->calls, "inner_calls", (json_int_t)cycle->inner_calls, "self_ns",
                     whole(cycle->self_ns), "total_ns", whole(cycle->total_ns));
}

json_t *pl_graph_json(const PlGraph *graph, const PlGraphChoice *choice)
{
    static const char *const sources[] = {
        [PL_GRAPH_PROBES] = "probes", [PL_GRAPH_SAMPLES] = "samples", [PL_GRAPH_GMON] = "gmon"
    };
    json_t *functions = json_array(), *arcs = json_array(), *indirect_arcs = json_array(),
           *cycles = json_array();
    g_autofree gboolean *is_chosen = g_new0(gboolean, graph->nodes->len);
    for (guint i = 0; i < choice->flat->len; i++) {
        const PlNode *node = choice->flat->pdata[i];
        is_chosen[node->index] = TRUE;
        json_array_append_new(functions, node_json(graph, node));
    }
    for (guint i = 0; i < graph->edges->len; i++) {
        const PlEdge *edge = graph->edges->pdata[i];
        if (is_chosen[edge->caller->index] || is_chosen[edge->callee->index])
            json_array_append_new(edge->is_indirect ? indirect_arcs : arcs, edge_json(edge));
    }
    for (guint i = 0; i < graph->cycles->len; i++)
        json_array_append_new(cycles, cycle_json(graph->cycles->pdata[i]));
    json_t *json =
        json_pack("{ss so so so so so}", "source", sources[graph->source], "total_ns", whole(graph->total_ns),
                  "functions", functions, "arcs", arcs, "indirect_arcs", indirect_arcs, "cycles", cycles);
    json_object_set_new(json, "unit", json_string(graph->is_simulated ? "instructions" : "ns"));
    if (graph->source == PL_GRAPH_PROBES)
        json_object_set_new(json, "is_corrected_by_samples", json_boolean(graph->is_corrected));
    else
        json_object_update_new(json, json_pack("{sI sI so}", "samples", (json_int_t)graph->samples,
                                               "lost_samples", (json_int_t)graph->lost_samples, "probe_ns",
                                               whole(graph->probe_ns)));
    return json;
}
