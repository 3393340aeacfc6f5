#include "analysis/graph/reconcile.h"

#include <math.h>

enum { LEAST_FIRM_CALLS = 200, LEAST_FIRM_NS = 20000 };

static gboolean is_exact(const PlEdge *edge)
{
    return edge->measured >= edge->calls && !edge->callee->calls_is_lower_bound && !edge->callee->is_sampled;
}

/* An estimate from many calls, too long for cold caches to have inflated it. */
static gboolean is_firm(const PlEdge *edge)
{
    return is_exact(edge) || edge->callee->is_sampled ||
           (edge->measured >= LEAST_FIRM_CALLS && edge->mean_ns >= LEAST_FIRM_NS);
}

/* The part of @edge's time that samples or exactly measured calls, here or further down, confirm. */
static double sure_flow(const PlEdge *edge, const double *sure_shares)
{
    return pl_edge_flow(edge) *
           (is_exact(edge) || edge->callee->is_sampled ? 1 : sure_shares[edge->callee->index]);
}

static double firm_flow(const GPtrArray *edges, const double *sure_shares)
{
    double sum = 0;
    for (guint i = 0; i < edges->len; i++)
        sum += is_firm(edges->pdata[i]) ? pl_edge_flow(edges->pdata[i])
                                        : sure_flow(edges->pdata[i], sure_shares);
    return sum;
}

/* How much of a shortfall in its callee's time @edge is to make up, relative to the other callers' edges. */
static double uncertainty(const PlEdge *edge, gboolean has_untimed)
{
    if (edge->caller == edge->callee)
        return 0;
    if (has_untimed || is_exact(edge))
        return has_untimed ? edge->untimed : 0;
    return edge->callee->is_sampled ? pl_edge_flow(edge) + edge->mean_ns
                                    : pl_edge_flow(edge); /* It may have no sample. */
}

/* A call that never returned, or that came after its probe was retired, took at least what its callees did.
 * Returns whether there were such calls.
 */
static gboolean raise_to_cover(const GPtrArray *entering, const GPtrArray *leaving, const double *sure_shares)
{
    double untimed = 0, uncertainties = 0;
    gboolean was_retired = FALSE;
    for (guint i = 0; i < entering->len; i++) {
        const PlEdge *edge = entering->pdata[i];
        untimed += uncertainty(edge, TRUE);
        was_retired |= edge->callee->calls_is_lower_bound && !edge->callee->is_sampled;
    }
    gboolean is_partial = untimed || was_retired;
    double shortfall =
        (is_partial ? pl_edges_flow(leaving) : firm_flow(leaving, sure_shares)) - pl_edges_flow(entering);
    for (guint i = 0; i < entering->len; i++)
        uncertainties += uncertainty(entering->pdata[i], untimed > 0);
    for (guint i = 0; shortfall > 0 && uncertainties > 0 && i < entering->len; i++) {
        PlEdge *edge = entering->pdata[i];
        edge->total_ns += shortfall * uncertainty(edge, untimed > 0) / uncertainties;
    }
    return is_partial;
}

static double sure_flows(const GPtrArray *edges, const double *sure_shares)
{
    double sum = 0;
    for (guint i = 0; i < edges->len; i++)
        sum += sure_flow(edges->pdata[i], sure_shares);
    return sum;
}

/* Only the estimated part gives way, or a small error in a long call would leave its short callees nothing.
 */
static void lower_to(const GPtrArray *edges, double most, const double *sure_shares)
{
    double sure = sure_flows(edges, sure_shares), estimated = pl_edges_flow(edges) - sure;
    double room = fmax(most - sure, 0);
    for (guint i = 0; room < estimated && i < edges->len; i++) {
        PlEdge *edge = edges->pdata[i];
        edge->total_ns -= (pl_edge_flow(edge) - sure_flow(edge, sure_shares)) * (1 - room / estimated);
    }
}

/* What is still too much after that is the probes' own error, or one sample in a short call. */
static void bound(const GPtrArray *edges, double most, const double *sure_shares)
{
    lower_to(edges, most, sure_shares);
    double flow = pl_edges_flow(edges);
    for (guint i = 0; flow > most && i < edges->len; i++) {
        PlEdge *edge = edges->pdata[i];
        edge->total_ns -= pl_edge_flow(edge) * (1 - most / flow);
    }
}

/* A member gets the same time once for each level, so only the border of a cycle says what it has. */
static void raise_cycle(const PlCycle *cycle, double *sure_shares)
{
    g_autoptr(GPtrArray) entering = pl_cycle_border(cycle, TRUE);
    g_autoptr(GPtrArray) leaving = pl_cycle_border(cycle, FALSE);
    raise_to_cover(entering, leaving, sure_shares);
    double entered = pl_edges_flow(entering), sure = sure_flows(leaving, sure_shares);
    for (guint i = 0; entered > 0 && i < cycle->members->len; i++)
        sure_shares[((PlNode *)cycle->members->pdata[i])->index] = fmin(sure / entered, 1);
}

static void bound_cycle(const PlCycle *cycle, const double *sure_shares)
{
    g_autoptr(GPtrArray) entering = pl_cycle_border(cycle, TRUE);
    g_autoptr(GPtrArray) leaving = pl_cycle_border(cycle, FALSE);
    if (entering->len)
        bound(leaving, pl_edges_flow(entering), sure_shares);
}

/* Regions and calls that wait for their turn can overlap, so only what is estimated gives way here. */
static void lower_roots(const PlGraph *graph, double thread_ns, const double *sure_shares)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new();
    for (guint i = 0; i < graph->edges->len; i++) {
        PlEdge *edge = graph->edges->pdata[i];
        if (!edge->caller->is_probed && !g_str_equal(edge->caller->name, PL_UNKNOWN_CALLER))
            g_ptr_array_add(roots, edge);
    }
    if (!isnan(thread_ns))
        lower_to(roots, thread_ns, sure_shares);
}

/* Inside a cycle the same time passes along an arc once for each level, so only its border is a sure guide.
 */
static void reconcile_cycle(PlCycle *cycle)
{
    g_autoptr(GPtrArray) entries = pl_cycle_border(cycle, TRUE);
    g_autoptr(GPtrArray) exits = pl_cycle_border(cycle, FALSE);
    double leaving = pl_edges_flow(exits), selves = 0;
    for (guint i = 0; i < cycle->members->len; i++)
        selves += ((PlNode *)cycle->members->pdata[i])->self_ns;
    cycle->total_ns = fmax(pl_edges_flow(entries), leaving);
    for (guint i = 0; i < cycle->members->len; i++) {
        PlNode *node = cycle->members->pdata[i];
        node->self_ns *= selves > 0 ? (cycle->total_ns - leaving) / selves : 0;
        node->total_ns = fmax(fmin(node->total_ns, cycle->total_ns), node->self_ns);
    }
}

static const PlCycle *cycle_at(const GPtrArray *order, guint position)
{
    return position < order->len ? ((const PlNode *)order->pdata[position])->cycle : NULL;
}

void pl_graph_reconcile(PlGraph *graph, double thread_ns)
{
    g_autoptr(GPtrArray) order = pl_graph_find_cycles(graph);
    g_autofree double *sure_shares = g_new0(double, graph->nodes->len);
    for (guint i = 0; i < order->len; i++) {
        PlNode *node = order->pdata[i];
        node->time_is_lower_bound = raise_to_cover(node->callers, node->callees, sure_shares);
        if (pl_edges_flow(node->callers) > 0 && node->is_probed && !node->cycle)
            sure_shares[node->index] =
                fmin(sure_flows(node->callees, sure_shares) / pl_edges_flow(node->callers), 1);
        if (node->cycle && cycle_at(order, i + 1) != node->cycle)
            raise_cycle(node->cycle, sure_shares);
    }
    lower_roots(graph, thread_ns, sure_shares);
    for (guint i = order->len; i--;) {
        const PlNode *node = order->pdata[i];
        if (node->is_probed && node->callers->len)
            (node->cycle ? lower_to : bound)(node->callees, pl_edges_flow(node->callers), sure_shares);
        if (node->cycle && cycle_at(order, i - 1) != node->cycle)
            bound_cycle(node->cycle, sure_shares);
    }
    for (guint i = 0; i < order->len; i++) {
        PlNode *node = order->pdata[i];
        double passed_on = pl_edges_flow(node->callees);
        node->total_ns = fmax(pl_edges_flow(node->callers), passed_on);
        node->self_ns = node->total_ns - passed_on;
        node->time_is_near_error =
            !graph->is_simulated && node->is_probed && !node->is_sampled && !node->time_is_lower_bound &&
            node->total_ns < (double)(node->calls - node->recursive_calls) * PL_PROBE_ERROR_NS;
    }
    for (guint i = 0; i < graph->cycles->len; i++)
        reconcile_cycle(graph->cycles->pdata[i]);
}
