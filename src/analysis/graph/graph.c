#include "analysis/graph/graph.h"

#include <math.h>

const int pl_percentiles[PL_PERCENTILES] = { 50, 90, 99 };

static void node_free(gpointer data)
{
    PlNode *node = data;
    g_free(node->name);
    g_free(node->location);
    g_ptr_array_unref(node->callers);
    g_ptr_array_unref(node->callees);
    pl_law_free(node->law);
    g_free(node);
}

static void edge_free(gpointer edge)
{
    g_free(((PlEdge *)edge)->line);
    g_free(edge);
}

static void cycle_free(gpointer cycle)
{
    g_ptr_array_unref(((PlCycle *)cycle)->members);
    g_free(cycle);
}

static guint edge_hash(gconstpointer data)
{
    const PlEdge *edge = data;
    return g_direct_hash(edge->caller) * 31 + g_direct_hash(edge->callee);
}

static gboolean edge_equal(gconstpointer left, gconstpointer right)
{
    const PlEdge *a = left, *b = right;
    return a->caller == b->caller && a->callee == b->callee;
}

PlGraph *pl_graph_new(PlGraphSource source)
{
    PlGraph *graph = g_new0(PlGraph, 1);
    graph->source = source;
    graph->reference_loop = NAN;
    graph->nodes = g_ptr_array_new_with_free_func(node_free);
    graph->edges = g_ptr_array_new_with_free_func(edge_free);
    graph->cycles = g_ptr_array_new_with_free_func(cycle_free);
    graph->nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    graph->edges_by_ends = g_hash_table_new(edge_hash, edge_equal);
    return graph;
}

void pl_graph_free(PlGraph *graph)
{
    if (!graph)
        return;
    g_hash_table_unref(graph->nodes_by_name);
    g_hash_table_unref(graph->edges_by_ends);
    g_ptr_array_unref(graph->nodes);
    g_ptr_array_unref(graph->edges);
    g_ptr_array_unref(graph->cycles);
    g_free(graph);
}

PlNode *pl_graph_find(const PlGraph *graph, const char *name)
{
    return g_hash_table_lookup(graph->nodes_by_name, name);
}

PlEdge *pl_graph_find_edge(const PlGraph *graph, const PlNode *caller, const PlNode *callee)
{
    PlEdge key = { .caller = (PlNode *)caller, .callee = (PlNode *)callee };
    return g_hash_table_lookup(graph->edges_by_ends, &key);
}

PlNode *pl_graph_node(PlGraph *graph, const char *name)
{
    PlNode *node = pl_graph_find(graph, name);
    if (node)
        return node;
    node = g_new0(PlNode, 1);
    node->index = graph->nodes->len;
    node->name = g_strdup(name);
    node->callers = g_ptr_array_new();
    node->callees = g_ptr_array_new();
    for (guint i = 0; i < PL_PERCENTILES; i++)
        node->percentile_ns[i] = NAN;
    g_ptr_array_add(graph->nodes, node);
    g_hash_table_insert(graph->nodes_by_name, node->name, node);
    return node;
}

PlEdge *pl_graph_edge(PlGraph *graph, PlNode *caller, PlNode *callee)
{
    PlEdge *edge = pl_graph_find_edge(graph, caller, callee);
    if (edge)
        return edge;
    edge = g_new0(PlEdge, 1);
    edge->caller = caller;
    edge->callee = callee;
    g_ptr_array_add(graph->edges, edge);
    g_ptr_array_add(caller->callees, edge);
    g_ptr_array_add(callee->callers, edge);
    g_hash_table_add(graph->edges_by_ends, edge);
    return edge;
}

GPtrArray *pl_graph_nodes_under(const PlGraph *graph, PlNode *function)
{
    GPtrArray *nodes = g_ptr_array_new();
    g_autofree gboolean *is_found = g_new0(gboolean, graph->nodes->len);
    g_ptr_array_add(nodes, function);
    is_found[function->index] = TRUE;
    for (guint i = 0; i < nodes->len; i++) {
        const GPtrArray *callees = ((PlNode *)nodes->pdata[i])->callees;
        for (guint k = 0; k < callees->len; k++) {
            PlNode *callee = ((PlEdge *)callees->pdata[k])->callee;
            if (!is_found[callee->index])
                g_ptr_array_add(nodes, callee);
            is_found[callee->index] = TRUE;
        }
    }
    return nodes;
}

double pl_node_mean_ns(const PlNode *node)
{
    return node->total_ns / MAX(node->calls - node->recursive_calls, 1);
}

double pl_edge_time(const PlEdge *edge)
{
    gboolean recurs =
        edge->caller == edge->callee || (edge->caller->cycle && edge->caller->cycle == edge->callee->cycle);
    return recurs ? fmin(edge->total_ns, fmin(edge->caller->total_ns, edge->callee->total_ns))
                  : edge->total_ns;
}

double pl_edge_sampling_error(const PlEdge *edge)
{
    enum { CALL_VARIATION = 2 }; /* the coefficient of variation that is assumed of an arc's calls */
    return edge->total_ns * CALL_VARIATION *
           sqrt(fmax(1 / fmax((double)edge->measured, 1) - 1 / fmax((double)edge->calls, 1), 0));
}

double pl_edge_flow(const PlEdge *edge)
{
    return edge->caller == edge->callee ? 0 : fmax(edge->total_ns - edge->indirect_ns, 0);
}

double pl_edges_flow(const GPtrArray *edges)
{
    double sum = 0;
    for (guint i = 0; i < edges->len; i++)
        sum += pl_edge_flow(edges->pdata[i]);
    return sum;
}

static int falling(double a, double b)
{
    return (a < b) - (a > b);
}

static int by_self_time(gconstpointer left, gconstpointer right)
{
    const PlNode *a = *(PlNode *const *)left, *b = *(PlNode *const *)right;
    int order = falling(a->self_ns, b->self_ns);
    order = order ? order : falling(a->total_ns, b->total_ns);
    order = order ? order : falling(a->calls, b->calls);
    return order ? order : g_strcmp0(a->name, b->name);
}

static int by_edge_time(gconstpointer left, gconstpointer right)
{
    const PlEdge *a = *(PlEdge *const *)left, *b = *(PlEdge *const *)right;
    int order = falling(pl_edge_flow(a), pl_edge_flow(b));
    return order ? order : falling(a->calls, b->calls);
}

static int by_cycle_time(gconstpointer left, gconstpointer right)
{
    return falling((*(PlCycle *const *)left)->total_ns, (*(PlCycle *const *)right)->total_ns);
}

void pl_graph_finish(PlGraph *graph)
{
    g_ptr_array_sort(graph->nodes, by_self_time);
    g_ptr_array_sort(graph->edges, by_edge_time);
    for (guint i = 0; i < graph->nodes->len; i++) {
        PlNode *node = graph->nodes->pdata[i];
        const PlEdge *loop = pl_graph_find_edge(graph, node, node);
        node->index = i;
        node->recursive_calls = loop ? MIN(loop->calls, node->calls) : 0;
        graph->total_ns += node->self_ns;
        g_ptr_array_sort(node->callers, by_edge_time);
        g_ptr_array_sort(node->callees, by_edge_time);
    }
    for (guint i = 0; graph->is_corrected && i < graph->nodes->len; i++)
        graph->total_ns = fmax(graph->total_ns, ((PlNode *)graph->nodes->pdata[i])->total_ns);
    g_ptr_array_sort(graph->cycles, by_cycle_time);
    for (guint i = 0; i < graph->cycles->len; i++) {
        PlCycle *cycle = graph->cycles->pdata[i];
        cycle->number = i + 1;
        g_ptr_array_sort(cycle->members, by_self_time);
        for (guint k = 0; k < cycle->members->len; k++)
            cycle->self_ns += ((PlNode *)cycle->members->pdata[k])->self_ns;
    }
}
