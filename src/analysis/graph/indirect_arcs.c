#include "analysis/graph/indirect_arcs.h"

#include <math.h>

/* Whether calls along @edge may really be @node's: they come from code without probes or, if @may_jump, from
 * the line that calls @node, whose return address a tail call through a pointer keeps. */
static gboolean may_come_from(const PlGraph *graph, const PlEdge *edge, const PlNode *node, gboolean may_jump)
{
    /* A place that was never seen inside a probed call is the way into a recursion, and no part of it. */
    if (edge->callee == node && !edge->caller->is_probed && !edge->enclosing)
        return FALSE;
    const PlEdge *sibling = may_jump ? pl_graph_find_edge(graph, edge->caller, node) : NULL;
    return !edge->caller->is_probed || (sibling && edge->line && g_strcmp0(edge->line, sibling->line) == 0);
}

static void add_indirect_arc(PlGraph *graph, PlNode *caller, PlNode *callee, double ns, gboolean may_jump)
{
    double free_ns = 0, free_calls = 0, calls = 0, measured = 0;
    gboolean is_tail_call = TRUE;
    for (guint i = 0; i < callee->callers->len; i++) {
        const PlEdge *edge = callee->callers->pdata[i];
        if (may_come_from(graph, edge, caller, may_jump) && pl_edge_flow(edge) > 0) {
            free_ns += pl_edge_flow(edge);
            free_calls += edge->calls * pl_edge_flow(edge) / edge->total_ns;
            calls += edge->calls;
            measured += edge->measured;
            is_tail_call &= edge->caller->is_probed;
        }
    }
    if (!(ns > 0 && free_ns > 0))
        return;
    double share = fmin(ns / free_ns, 1);
    for (guint i = 0; i < callee->callers->len; i++) {
        PlEdge *edge = callee->callers->pdata[i];
        edge->indirect_ns += may_come_from(graph, edge, caller, may_jump) ? share * pl_edge_flow(edge) : 0;
    }
    PlEdge *indirect = pl_graph_edge(graph, caller, callee);
    indirect->total_ns += share * free_ns;
    if (indirect->calls &&
        !indirect->is_indirect) /* It is also called directly, and those calls are counted exactly. */
        return;
    indirect->is_indirect = TRUE;
    indirect->calls = fmin(indirect->calls + round(share * free_calls), callee->calls);
    if (is_tail_call)
        indirect->tail_calls = indirect->calls = MIN(indirect->calls, caller->calls);
    indirect->measured = (guint64)(indirect->calls * fmin(measured / fmax(calls, 1), 1));
    indirect->mean_ns = indirect->total_ns / fmax(indirect->calls, 1);
}

void pl_add_indirect_arc(PlGraph *graph, PlNode *caller, PlNode *callee, double ns)
{
    add_indirect_arc(graph, caller, callee, ns, FALSE);
}

void pl_add_totalled_arcs(PlGraph *graph, PlNode *node, const PlCalls *context, const PlColumn *time)
{
    for (guint i = 0; i < context->features->len; i++) {
        const PlColumn *part = context->features->pdata[i];
        PlNode *callee =
            part->descriptor.role == PL_ROLE_CALLEE_TIME ? pl_graph_find(graph, part->name) : NULL;
        if (!callee || pl_graph_find_edge(graph, node, callee))
            continue;
        double inside = 0, whole = 0;
        for (size_t row = 0; row < context->rows; row++) {
            if (isfinite(part->values[row] + time->values[row])) {
                inside += context->weights[row] * part->values[row];
                whole += context->weights[row] * time->values[row];
            }
        }
        if (whole > 0)
            add_indirect_arc(graph, node, callee, inside / whole * node->stored->total_ns, TRUE);
    }
}

/* One place may be reached both from inside that call and from outside it, so calls that were timed exactly
 * take in no more than they lasted. */
static double room_in(const PlNode *node)
{
    const PlStoredFunction *stored = node->stored;
    return stored->measured >= stored->calls && !stored->calls_is_lower_bound ? stored->total_ns : INFINITY;
}

/* If all its calls come from places that were seen inside it, the outermost ones are among those. */
static gboolean has_no_other_way_in(const PlNode *node)
{
    for (guint i = 0; i < node->callers->len; i++) {
        const PlEdge *edge = node->callers->pdata[i];
        if (edge->caller != node && (edge->caller->is_probed || g_strcmp0(edge->enclosing, node->name) != 0))
            return FALSE;
    }
    return TRUE;
}

void pl_add_enclosing_arcs(PlGraph *graph)
{
    for (guint i = 0, count = graph->edges->len; i < count; i++) {
        const PlEdge *edge = graph->edges->pdata[i];
        PlNode *around =
            edge->enclosing && !edge->caller->is_probed ? pl_graph_find(graph, edge->enclosing) : NULL;
        if (around && around->is_probed && !(around == edge->callee && has_no_other_way_in(around)))
            pl_add_indirect_arc(graph, around, edge->callee, fmin(pl_edge_flow(edge), room_in(around)));
    }
}
