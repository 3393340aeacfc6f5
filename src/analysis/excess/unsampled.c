/* A wait shows in every function above it, and retired probes leave gaps between those. So the functions with
 * the shortest calls claim theirs first, though none before its callees, and each claim is passed up before
 * the next is weighed. */
#include "analysis/excess/unsampled.h"

#include <math.h>

static const double CLEAR_SCORE = 3, LEAST_SHARE = 0.002;
/* However well the probes timed it, such time is put down to a function no more surely than this. */
static const double LEAST_ERROR = 0.15;

/* The graph may have preferred the samples, but only it counts a recursion once. */
static PlEstimate probed_time(const PlNode *node)
{
    PlEstimate time = { node->cycle || node->recursive_calls ? node->total_ns
                                                             : fmax(node->total_ns, node->stored->total_ns),
                        (double)node->calls * 2 * PL_PROBE_ERROR_NS };
    for (guint i = 0; i < node->callers->len; i++)
        time.error = hypot(time.error, pl_edge_sampling_error(node->callers->pdata[i]));
    return time;
}

static gboolean stays_on_the_stack(const PlNode *node)
{
    for (guint i = 0; i < node->callees->len; i++)
        if (((const PlEdge *)node->callees->pdata[i])->tail_calls)
            return FALSE;
    return node->shows_in_samples;
}

static int shortest_first(gconstpointer left, gconstpointer right)
{
    const PlNode *a = *(const PlNode *const *)left, *b = *(const PlNode *const *)right;
    double first = probed_time(a).value / (double)a->calls, second = probed_time(b).value / (double)b->calls;
    return (first > second) - (first < second);
}

static void take_callees_first(GPtrArray *order, GHashTable *left, const PlNode *node)
{
    if (!g_hash_table_remove(left, node))
        return;
    for (guint i = 0; i < node->callees->len; i++) {
        const PlNode *callee = ((const PlEdge *)node->callees->pdata[i])->callee;
        if (!node->cycle || callee->cycle != node->cycle)
            take_callees_first(order, left, callee);
    }
    g_ptr_array_add(order, (gpointer)node);
}

static GPtrArray *claimants(const PlGraph *graph, double least_ns)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new();
    g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < graph->nodes->len; i++) {
        PlNode *node = graph->nodes->pdata[i];
        if (stays_on_the_stack(node) && !node->calls_is_lower_bound && probed_time(node).value > least_ns) {
            g_ptr_array_add(nodes, node);
            g_hash_table_add(left, node);
        }
    }
    g_ptr_array_sort(nodes, shortest_first);
    GPtrArray *order = g_ptr_array_new();
    for (guint i = 0; i < nodes->len; i++)
        take_callees_first(order, left, nodes->pdata[i]);
    return order;
}

/* The usual caller that has not been passed: by its cost, and among equals by its calls. */
static PlArcTotal *usual_way_in(const PlFunctionTotal *function, GHashTable *passed)
{
    PlArcTotal *best = NULL;
    for (guint i = 0; i < function->callers->len; i++) {
        PlArcTotal *arc = function->callers->pdata[i];
        if (!g_hash_table_contains(passed, arc->caller) &&
            (!best || arc->total.value + arc->calls > best->total.value + best->calls))
            best = arc;
    }
    return best;
}

static void pass_up(PlFunctionTotal *function, PlEstimate claim)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) way = g_ptr_array_new();
    for (PlFunctionTotal *at = function; at && at->index;) {
        g_hash_table_add(passed, at);
        PlArcTotal *arc = usual_way_in(at, passed);
        if (arc)
            g_ptr_array_add(way, arc);
        /* A recursion may be a dead end. */
        at = arc        ? arc->caller
             : way->len ? ((PlArcTotal *)g_ptr_array_steal_index(way, way->len - 1))->callee
                        : NULL;
    }
    pl_estimate_add(&function->own, claim, 1);
    pl_estimate_add(&function->total, claim, 1);
    for (guint i = 0; i < way->len; i++) {
        PlArcTotal *arc = way->pdata[i];
        pl_estimate_add(&arc->total, claim, 1);
        pl_estimate_add(&arc->caller->total, claim, arc->caller->index ? 1 : 0);
    }
}

double pl_totals_add_unsampled(PlTotals *totals, const PlTotals *in_probes, const PlGraph *graph, double ns,
                               double stretch)
{
    double least_ns = LEAST_SHARE * (pl_totals_root(totals)->total.value + ns);
    g_autoptr(GPtrArray) nodes = claimants(graph, least_ns);
    for (guint i = 0; i < nodes->len && ns > 0; i++) {
        const PlNode *node = nodes->pdata[i];
        PlFunctionTotal *function = pl_totals_find(totals, node->name);
        const PlFunctionTotal *probes = pl_totals_find(in_probes, node->name);
        PlEstimate time = probed_time(node);
        double gap = time.value / stretch - function->total.value - (probes ? probes->total.value : 0),
               error = hypot(time.error, function->total.error);
        if (gap < fmax(CLEAR_SCORE * error, least_ns))
            continue;
        double claim = fmin(gap, ns);
        pass_up(function, (PlEstimate){ claim, fmin(fmax(error, LEAST_ERROR * claim), claim) });
        ns -= claim;
    }
    return ns;
}
