#include "explain/recursion.h"

#include <math.h>

/* A part is a crumb if the cycle's largest exit is this many times as large. */
static const double CRUMB_FACTOR = 10;

static gboolean is_on_path(const GArray *path, const PlNode *node)
{
    for (guint i = 0; i < path->len; i++)
        if (g_array_index(path, PlStep, i).node == node)
            return TRUE;
    return FALSE;
}

gboolean pl_leads_on(const GArray *path, const PlEdge *edge)
{
    if (!is_on_path(path, edge->callee))
        return TRUE;
    for (guint i = 0; i + 1 < path->len; i++)
        if (g_array_index(path, PlStep, i).node == edge->caller)
            return FALSE;
    for (guint i = 0; edge->callee != edge->caller && i < edge->callee->callees->len; i++) {
        const PlEdge *onward = edge->callee->callees->pdata[i];
        if (!is_on_path(path, onward->callee) && pl_edge_flow(onward) > pl_edge_flow(edge) / 2)
            return TRUE;
    }
    return FALSE;
}

static const PlEdge *largest_exit(const PlCycle *cycle)
{
    g_autoptr(GPtrArray) exits = pl_cycle_border(cycle, FALSE);
    const PlEdge *best = NULL;
    for (guint i = 0; i < exits->len; i++)
        best = !best || pl_edge_flow(exits->pdata[i]) > pl_edge_flow(best) ? exits->pdata[i] : best;
    return best;
}

static PlStep step_by_time(const PlEdge *edge)
{
    PlStep step = pl_step_along(edge);
    step.share = fmin(pl_edge_flow(edge) / edge->caller->total_ns, 1);
    return step;
}

/* Cuts @path back to its function nearest to @target within their cycle, and leads it on from there. */
static void lead_to(GArray *path, const PlNode *target)
{
    g_autoptr(GHashTable) onward = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) waiting = g_queue_new();
    const PlNode *node = target;
    for (; !is_on_path(path, node); node = g_queue_pop_head(waiting)) {
        for (guint i = 0; i < node->callers->len; i++) {
            PlEdge *edge = node->callers->pdata[i];
            if (edge->caller->cycle != target->cycle || edge->caller == target ||
                g_hash_table_contains(onward, edge->caller))
                continue;
            g_hash_table_insert(onward, edge->caller, edge);
            g_queue_push_tail(waiting, edge->caller);
        }
    }
    while (g_array_index(path, PlStep, path->len - 1).node != node)
        g_array_remove_index(path, path->len - 1);
    g_array_index(path, PlStep, path->len - 1).term = NULL;
    for (const PlEdge *edge; (edge = g_hash_table_lookup(onward, node)); node = edge->callee) {
        PlStep step = step_by_time(edge);
        g_array_append_val(path, step);
    }
}

void pl_leave_cycle(GArray *path, PlStep *next)
{
    const PlStep *last = &g_array_index(path, PlStep, path->len - 1);
    const PlEdge *exit = last->node->cycle && !last->term ? largest_exit(last->node->cycle) : NULL;
    double back = 0, kept = next->edge ? pl_edge_flow(next->edge) : last->node->self_ns;
    for (guint i = 0; exit && i < last->node->callees->len; i++) {
        const PlEdge *edge = last->node->callees->pdata[i];
        back += is_on_path(path, edge->callee) ? pl_edge_flow(edge) : 0;
    }
    if (!exit || fmin(back, pl_edge_flow(exit)) <= CRUMB_FACTOR * kept)
        return;
    lead_to(path, exit->caller);
    *next = step_by_time(exit);
}
