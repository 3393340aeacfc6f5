#include "graph/settle.h"

#include <math.h>

enum { LEAST_FIRM_CALLS = 200, LEAST_FIRM_NS = 20000 };
/* The time that enters a cycle bounds what leaves it, if this much of it is firm. */
static const double FIRM_SHARE = 0.9;

static gboolean is_exact(const PlEdge *edge)
{
    return edge->measured >= edge->calls && !edge->callee->calls_is_lower_bound;
}

/* An estimate from many calls, too long for cold caches to have inflated it. */
static gboolean is_firm(const PlEdge *edge)
{
    return is_exact(edge) || (edge->measured >= LEAST_FIRM_CALLS && edge->mean_ns >= LEAST_FIRM_NS);
}

static double firm_flow(const GPtrArray *edges)
{
    double sum = 0;
    for (guint i = 0; i < edges->len; i++)
        sum += is_firm(edges->pdata[i]) ? pl_edge_flow(edges->pdata[i]) : 0;
    return sum;
}

/* How much of a shortfall in its callee's time @edge is to make up, relative to the other callers' edges. */
static double doubt(const PlEdge *edge, gboolean has_untimed)
{
    if (edge->caller == edge->callee)
        return 0;
    return has_untimed ? edge->untimed : is_exact(edge) ? 0 : pl_edge_flow(edge);
}

/* A call that never returned, or that came after its probe was retired, took at least what its callees did.
 */
static void raise_callers(PlNode *node)
{
    double untimed = 0, doubts = 0;
    for (guint i = 0; i < node->callers->len; i++)
        untimed += doubt(node->callers->pdata[i], TRUE);
    gboolean is_partial = untimed || node->calls_is_lower_bound;
    double shortfall =
        (is_partial ? pl_edges_flow(node->callees) : firm_flow(node->callees)) - pl_edges_flow(node->callers);
    node->time_is_lower_bound = is_partial;
    for (guint i = 0; i < node->callers->len; i++)
        doubts += doubt(node->callers->pdata[i], untimed > 0);
    for (guint i = 0; shortfall > 0 && doubts > 0 && i < node->callers->len; i++) {
        PlEdge *edge = node->callers->pdata[i];
        edge->total_ns += shortfall * doubt(edge, untimed > 0) / doubts;
    }
}

/* The part of @edge's time that exactly measured calls, here or further down, vouch for. */
static double sure_flow(const PlEdge *edge, const double *sure_shares)
{
    return pl_edge_flow(edge) * (is_exact(edge) ? 1 : sure_shares[edge->callee->index]);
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

/* A member gets the same time once for each level, so it can pass on more than the whole cycle has. */
static void lower_cycle(const PlCycle *cycle, const double *sure_shares)
{
    g_autoptr(GPtrArray) entering = pl_cycle_border(cycle, TRUE);
    g_autoptr(GPtrArray) leaving = pl_cycle_border(cycle, FALSE);
    for (guint i = 0; i < entering->len; i++)
        if (((PlEdge *)entering->pdata[i])->untimed)
            return;
    if (firm_flow(entering) > FIRM_SHARE * pl_edges_flow(entering))
        lower_to(leaving, pl_edges_flow(entering), sure_shares);
}

/* Inside a cycle the same time passes along an arc once for each level, so only its border is a sure guide.
 */
static void settle_cycle(PlCycle *cycle)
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

void pl_graph_settle(PlGraph *graph)
{
    g_autoptr(GPtrArray) order = pl_graph_find_cycles(graph);
    g_autofree double *sure_shares = g_new0(double, graph->nodes->len);
    for (guint i = 0; i < order->len; i++) {
        PlNode *node = order->pdata[i];
        raise_callers(node);
        if (pl_edges_flow(node->callers) > 0 && node->is_probed && !node->cycle)
            sure_shares[node->index] =
                fmin(sure_flows(node->callees, sure_shares) / pl_edges_flow(node->callers), 1);
    }
    for (guint i = order->len; i--;) {
        const PlNode *node = order->pdata[i];
        if (node->is_probed)
            lower_to(node->callees, pl_edges_flow(node->callers), sure_shares);
        if (node->cycle && (!i || ((PlNode *)order->pdata[i - 1])->cycle != node->cycle))
            lower_cycle(node->cycle, sure_shares);
    }
    for (guint i = 0; i < order->len; i++) {
        PlNode *node = order->pdata[i];
        double passed_on = pl_edges_flow(node->callees);
        node->total_ns = fmax(pl_edges_flow(node->callers), passed_on);
        node->self_ns = node->total_ns - passed_on;
    }
    for (guint i = 0; i < graph->cycles->len; i++)
        settle_cycle(graph->cycles->pdata[i]);
}
