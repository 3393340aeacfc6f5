#include "analysis/explain/recursion.h"

#include <math.h>

/* A part is negligible if the cycle's largest exit is this many times as large. */
static const double NEGLIGIBLE_FACTOR = 10;

PlPath pl_path_start(GArray *steps)
{
    return (PlPath){ steps, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL) };
}

void pl_path_clear(PlPath *path)
{
    g_hash_table_unref(path->first_visits);
    g_hash_table_unref(path->exits);
}

/* 0 if there is none. */
static guint first_visit(const PlPath *path, const PlNode *node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(path->first_visits, node));
}

static gboolean is_on_path(const PlPath *path, const PlNode *node)
{
    return first_visit(path, node) > 0;
}

static PlStep *last_step(const PlPath *path)
{
    return &g_array_index(path->steps, PlStep, path->steps->len - 1);
}

void pl_path_append(PlPath *path, PlStep step)
{
    g_array_append_val(path->steps, step);
    if (!is_on_path(path, step.node))
        g_hash_table_insert(path->first_visits, (gpointer)step.node, GUINT_TO_POINTER(path->steps->len));
}

static void drop_last_step(PlPath *path)
{
    if (first_visit(path, last_step(path)->node) == path->steps->len)
        g_hash_table_remove(path->first_visits, last_step(path)->node);
    g_array_remove_index(path->steps, path->steps->len - 1);
}

gboolean pl_leads_on(const PlPath *path, const PlEdge *edge)
{
    if (!is_on_path(path, edge->callee))
        return TRUE;
    if (first_visit(path, edge->caller) < path->steps->len)
        return FALSE;
    for (guint i = 0; edge->callee != edge->caller && i < edge->callee->callees->len; i++) {
        const PlEdge *next = edge->callee->callees->pdata[i];
        if (!is_on_path(path, next->callee) && pl_edge_flow(next) > pl_edge_flow(edge) / 2)
            return TRUE;
    }
    return FALSE;
}

static const PlEdge *largest_exit(PlPath *path, PlCycle *cycle)
{
    gpointer known;
    if (g_hash_table_lookup_extended(path->exits, cycle, NULL, &known))
        return known;
    g_autoptr(GPtrArray) exits = pl_cycle_border(cycle, FALSE);
    const PlEdge *best = NULL;
    for (guint i = 0; i < exits->len; i++)
        best = !best || pl_edge_flow(exits->pdata[i]) > pl_edge_flow(best) ? exits->pdata[i] : best;
    g_hash_table_insert(path->exits, cycle, (gpointer)best);
    return best;
}

static PlStep step_by_time(const PlEdge *edge)
{
    PlStep step = pl_step_along(edge);
    step.share = fmin(pl_edge_flow(edge) / edge->caller->total_ns, 1);
    return step;
}

/* Cuts @path back to its function nearest to @target within their cycle, and leads it on from there. */
static void lead_to(PlPath *path, const PlNode *target)
{
    g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) waiting = g_queue_new();
    const PlNode *node = target;
    for (; !is_on_path(path, node); node = g_queue_pop_head(waiting)) {
        for (guint i = 0; i < node->callers->len; i++) {
            PlEdge *edge = node->callers->pdata[i];
            if (edge->caller->cycle != target->cycle || edge->caller == target ||
                g_hash_table_contains(next, edge->caller))
                continue;
            g_hash_table_insert(next, edge->caller, edge);
            g_queue_push_tail(waiting, edge->caller);
        }
    }
    while (last_step(path)->node != node)
        drop_last_step(path);
    last_step(path)->term = NULL;
    for (const PlEdge *edge; (edge = g_hash_table_lookup(next, node)); node = edge->callee)
        pl_path_append(path, step_by_time(edge));
}

void pl_leave_cycle(PlPath *path, PlStep *next)
{
    const PlStep *last = last_step(path);
    const PlEdge *exit = last->node->cycle && !last->term ? largest_exit(path, last->node->cycle) : NULL;
    double back = 0, kept = next->edge ? pl_edge_flow(next->edge) : last->node->self_ns;
    for (guint i = 0; exit && i < last->node->callees->len; i++) {
        const PlEdge *edge = last->node->callees->pdata[i];
        back += is_on_path(path, edge->callee) ? pl_edge_flow(edge) : 0;
    }
    if (!exit || fmin(back, pl_edge_flow(exit)) <= NEGLIGIBLE_FACTOR * kept)
        return;
    lead_to(path, exit->caller);
    *next = step_by_time(exit);
}
