#include "analysis/graph/of_gprof.h"

PlGraph *pl_graph_of_gprof(const PlGprofCounts *counts)
{
    PlGraph *graph = pl_graph_new(PL_GRAPH_GMON);
    graph->samples = counts->samples;
    g_autofree PlNode **nodes = g_new(PlNode *, counts->functions->len);
    for (guint i = 0; i < counts->functions->len; i++) {
        const PlGprofFunction *function = &g_array_index(counts->functions, PlGprofFunction, i);
        nodes[i] = pl_graph_node(graph, function->name ? function->name : PL_UNKNOWN_CALLER);
        nodes[i]->self_ns += function->self_ns;
        if (!nodes[i]->location)
            nodes[i]->location = g_strdup(function->location);
    }
    for (guint i = 0; i < counts->arcs->len; i++) {
        PlGprofArc arc = g_array_index(counts->arcs, PlGprofArc, i);
        PlEdge *edge = pl_graph_edge(graph, nodes[arc.caller], nodes[arc.callee]);
        edge->calls += arc.calls;
        edge->callee->calls += arc.calls;
        edge->callee->is_probed = TRUE;
    }
    pl_graph_share_by_calls(graph);
    pl_graph_finish(graph);
    return graph;
}
