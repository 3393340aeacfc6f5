/* Finds a graph's cycles by Tarjan's method, and shares time over it as gprof does. */
#include "analysis/graph/graph.h"

typedef struct {
    guint found, lowest; /* Turns of the search, from 1. */
    guint next_edge;
    gboolean is_placed;
} Mark;

typedef struct {
    PlGraph *graph;
    Mark *marks;
    GPtrArray *stack, *waiting, *order;
    guint turn;
} Tarjan;

static void enter(Tarjan *search, PlNode *node)
{
    Mark *mark = &search->marks[node->index];
    mark->found = mark->lowest = ++search->turn;
    g_ptr_array_add(search->stack, node);
}

/* Places the nodes found since @head, which all lead back to it. */
static void place_group(Tarjan *search, const PlNode *head)
{
    GPtrArray *waiting = search->waiting;
    guint first = waiting->len, since = search->marks[head->index].found;
    while (first && search->marks[((PlNode *)waiting->pdata[first - 1])->index].found >= since)
        first--;
    PlCycle *cycle = waiting->len - first > 1 ? g_new0(PlCycle, 1) : NULL;
    if (cycle) {
        cycle->members = g_ptr_array_new();
        g_ptr_array_add(search->graph->cycles, cycle);
    }
    for (guint i = first; i < waiting->len; i++) {
        PlNode *node = waiting->pdata[i];
        search->marks[node->index].is_placed = TRUE;
        node->cycle = cycle;
        g_ptr_array_add(search->order, node);
        if (cycle)
            g_ptr_array_add(cycle->members, node);
    }
    g_ptr_array_set_size(waiting, first);
}

static void search_from(Tarjan *search, PlNode *start)
{
    for (enter(search, start); search->stack->len;) {
        PlNode *node = search->stack->pdata[search->stack->len - 1];
        Mark *mark = &search->marks[node->index];
        if (mark->next_edge == node->callees->len) {
            g_ptr_array_set_size(search->stack, search->stack->len - 1);
            g_ptr_array_add(search->waiting, node);
            if (mark->lowest == mark->found)
                place_group(search, node);
            continue;
        }
        PlNode *callee = ((PlEdge *)node->callees->pdata[mark->next_edge])->callee;
        const Mark *other = &search->marks[callee->index];
        if (!other->found) {
            enter(search, callee);
            continue;
        }
        if (!other->is_placed)
            mark->lowest = MIN(mark->lowest, other->lowest);
        mark->next_edge++;
    }
}

GPtrArray *pl_graph_find_cycles(PlGraph *graph)
{
    g_autofree Mark *marks = g_new0(Mark, graph->nodes->len);
    g_autoptr(GPtrArray) stack = g_ptr_array_new(), waiting = g_ptr_array_new();
    Tarjan search = { graph, marks, stack, waiting, g_ptr_array_new(), 0 };
    for (guint i = 0; i < graph->nodes->len; i++)
        if (!marks[i].found)
            search_from(&search, graph->nodes->pdata[i]);
    for (guint i = 0; i < graph->edges->len; i++) {
        const PlEdge *edge = graph->edges->pdata[i];
        PlCycle *cycle = edge->callee->cycle;
        if (cycle && !edge->is_indirect)
            *(edge->caller->cycle == cycle ? &cycle->inner_calls : &cycle->calls) += edge->calls;
    }
    return search.order;
}

static double calls_from_outside(const PlNode *node)
{
    if (node->cycle)
        return node->cycle->calls;
    double calls = 0;
    for (guint i = 0; i < node->callers->len; i++) {
        const PlEdge *edge = node->callers->pdata[i];
        calls += edge->caller == node ? 0 : edge->calls;
    }
    return calls;
}

void pl_graph_share_by_calls(PlGraph *graph)
{
    g_autoptr(GPtrArray) order = pl_graph_find_cycles(graph);
    for (guint i = 0; i < order->len; i++) {
        PlNode *node = order->pdata[i];
        node->total_ns = node->self_ns;
        for (guint k = 0; k < node->callees->len; k++) {
            PlEdge *edge = node->callees->pdata[k];
            const PlNode *callee = edge->callee;
            if (!edge->calls || callee == node || (node->cycle && callee->cycle == node->cycle))
                continue;
            double whole = callee->cycle ? callee->cycle->total_ns : callee->total_ns;
            edge->total_ns = whole * edge->calls / calls_from_outside(callee);
            node->total_ns += edge->total_ns;
        }
        if (node->cycle)
            node->cycle->total_ns += node->total_ns;
    }
}

GPtrArray *pl_cycle_border(const PlCycle *cycle, gboolean entering)
{
    GPtrArray *border = g_ptr_array_new();
    for (guint i = 0; i < cycle->members->len; i++) {
        const PlNode *node = cycle->members->pdata[i];
        const GPtrArray *edges = entering ? node->callers : node->callees;
        for (guint k = 0; k < edges->len; k++) {
            PlEdge *edge = edges->pdata[k];
            if (edge->caller->cycle != edge->callee->cycle)
                g_ptr_array_add(border, edge);
        }
    }
    return border;
}
