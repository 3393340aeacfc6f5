/* The graph of a profile's probes. */
#include "graph/settle.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

/* For each second of processor time. The recorder's own waking can cause the first, but not the second. */
enum { SOME_PREEMPTIONS = 50, MANY_PREEMPTIONS = 400, LEAST_PREEMPTIONS = 10 };
static const double CROWDED_SLOWDOWN = 1.2, INTERRUPTED_SHARE = 0.02;

static void add_arc(PlGraph *graph, const PlStoredArc *arc)
{
    PlNode *caller = pl_graph_node(graph, arc->caller ? arc->caller : PL_UNKNOWN_CALLER);
    PlEdge *edge = pl_graph_edge(graph, caller, pl_graph_node(graph, arc->callee));
    edge->calls += arc->calls;
    edge->measured += arc->measured;
    edge->tail_calls += arc->is_tail_call ? arc->calls : 0;
    edge->untimed += arc->total_ns ? 0 : arc->calls;
    edge->total_ns += arc->total_ns;
    edge->mean_ns = edge->total_ns / fmax(edge->calls - edge->untimed, 1);
    if (arc->line && arc->total_ns >= edge->line_ns) {
        g_free(edge->line);
        edge->line = g_strdup(arc->line);
        edge->line_ns = arc->total_ns;
    }
}

typedef struct {
    double ns, weight;
} Timing;

static int by_time(gconstpointer left, gconstpointer right)
{
    const Timing *a = left, *b = right;
    return (a->ns > b->ns) - (a->ns < b->ns);
}

static void set_percentiles(PlNode *node, const PlCalls *calls, const PlColumn *time)
{
    g_autoptr(GArray) timings = g_array_new(FALSE, FALSE, sizeof(Timing));
    double whole = 0, squares = 0, below = 0;
    for (size_t row = 0; row < calls->rows; row++) {
        Timing timing = { time->values[row], calls->weights[row] };
        if (isfinite(timing.ns)) {
            g_array_append_val(timings, timing);
            whole += timing.weight;
            squares += timing.weight * timing.weight;
        }
    }
    node->witnesses = squares ? whole * whole / squares : 0;
    g_array_sort(timings, by_time);
    for (guint i = 0, level = 0; i < timings->len; i++) {
        below += g_array_index(timings, Timing, i).weight;
        while (level < PL_PERCENTILES && below >= whole * pl_percentiles[level] / 100)
            node->percentile_ns[level++] = g_array_index(timings, Timing, i).ns;
    }
}

/* Whether calls along @edge may really be @node's: they come from code without probes, or from the line that
 * calls @node, whose return address a tail call through a pointer keeps. */
static gboolean may_come_from(const PlGraph *graph, const PlEdge *edge, const PlNode *node)
{
    const PlEdge *sibling = pl_graph_find_edge(graph, edge->caller, node);
    return !edge->caller->is_probed || (sibling && edge->line && g_strcmp0(edge->line, sibling->line) == 0);
}

/* Moves up to @ns of the time that reaches @callee in those ways onto a bridge from @caller. */
static void add_bridge(PlGraph *graph, PlNode *caller, PlNode *callee, double ns)
{
    double free_ns = 0, free_calls = 0;
    gboolean is_tail_call = TRUE;
    for (guint i = 0; i < callee->callers->len; i++) {
        const PlEdge *edge = callee->callers->pdata[i];
        if (may_come_from(graph, edge, caller) && edge->mean_ns) {
            free_ns += pl_edge_flow(edge);
            free_calls += pl_edge_flow(edge) / edge->mean_ns;
            is_tail_call &= edge->caller->is_probed;
        }
    }
    if (!(ns > 0 && free_ns > 0))
        return;
    double share = fmin(ns / free_ns, 1);
    for (guint i = 0; i < callee->callers->len; i++) {
        PlEdge *edge = callee->callers->pdata[i];
        edge->bridged_ns += may_come_from(graph, edge, caller) ? share * pl_edge_flow(edge) : 0;
    }
    PlEdge *bridge = pl_graph_edge(graph, caller, callee);
    bridge->is_bridge = TRUE;
    bridge->calls = fmin(round(share * free_calls), callee->calls);
    bridge->total_ns = share * free_ns;
    bridge->mean_ns = free_ns / free_calls;
    if (is_tail_call) {
        bridge->tail_calls = bridge->calls = MIN(bridge->calls, caller->calls);
        bridge->mean_ns = bridge->total_ns / fmax(bridge->calls, 1);
    }
}

/* A call that totalled its callees saw those behind qsort() or an unprobed function, which no arc shows. */
static void add_bridges(PlGraph *graph, PlNode *node, const PlCalls *context, const PlColumn *time)
{
    for (guint i = 0; i < node->stored->columns->len; i++) {
        const PlStoredColumn *stored = node->stored->columns->pdata[i];
        PlNode *callee = stored->role == PL_ROLE_CALLEE_TIME ? pl_graph_find(graph, stored->name) : NULL;
        if (!callee || pl_graph_find_edge(graph, node, callee))
            continue;
        g_autofree char *name = g_strdup_printf("time(%s)", callee->name);
        const PlColumn *part = pl_column_find(context->features, name);
        double inside = 0, whole = 0;
        for (size_t row = 0; part && row < context->rows; row++) {
            if (isfinite(part->values[row] + time->values[row])) {
                inside += context->weights[row] * part->values[row];
                whole += context->weights[row] * time->values[row];
            }
        }
        if (whole > 0)
            add_bridge(graph, node, callee, inside / whole * node->stored->total_ns);
    }
}

static gboolean read_calls(PlGraph *graph, PlProfile *profile, PlNode *node, GArray *yardsticks,
                           GError **error)
{
    g_autoptr(PlCalls) context = NULL;
    g_autoptr(PlCalls) calls = pl_profile_calls(profile, node->stored, &context, error);
    const PlColumn *time = calls ? pl_column_find(calls->metrics, "time") : NULL;
    if (time) {
        set_percentiles(node, calls, time);
        add_bridges(graph, node, context, time);
    }
    const PlColumn *yardstick = calls ? pl_column_find(calls->features, PL_YARDSTICK) : NULL;
    for (size_t row = 0; yardstick && row < calls->rows; row++) {
        if (calls->weights[row] > 1 && yardstick->values[row] > 0) /* The first calls saw only the start. */
            g_array_append_val(yardsticks, yardstick->values[row]);
    }
    return calls != NULL;
}

static double number_fact(const PlProfile *profile, const char *key)
{
    const char *text = g_hash_table_lookup(profile->facts, key);
    return text ? g_ascii_strtod(text, NULL) : NAN;
}

static gboolean was_crowded(const PlProfile *profile)
{
    double cpu_seconds = number_fact(profile, "cpu_seconds");
    gboolean has_waited = number_fact(profile, "seconds") > CROWDED_SLOWDOWN * cpu_seconds;
    return number_fact(profile, "preemptions") >
           fmax((has_waited ? SOME_PREEMPTIONS : MANY_PREEMPTIONS) * cpu_seconds, LEAST_PREEMPTIONS);
}

PlGraph *pl_graph_of_profile(PlProfile *profile, GError **error)
{
    g_autoptr(PlGraph) graph = pl_graph_new(PL_GRAPH_PROBES);
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        if (!function->calls)
            continue;
        PlNode *node = pl_graph_node(graph, function->name);
        g_free(node->location);
        node->location = g_strdup(function->location);
        node->stored = function;
        node->is_probed = TRUE;
        node->calls = function->calls;
        node->calls_is_lower_bound = function->calls_is_lower_bound;
    }
    guint probed = graph->nodes->len;
    for (guint i = 0; i < profile->arcs->len; i++)
        add_arc(graph, profile->arcs->pdata[i]);
    /* The cheapest go first, since of two functions that claim the same calls the nearer is right. */
    g_autoptr(GArray) yardsticks = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = probed; i--;)
        if (!read_calls(graph, profile, graph->nodes->pdata[i], yardsticks, error))
            return NULL;
    double *readings = (double *)yardsticks->data;
    gsl_sort(readings, 1, yardsticks->len);
    graph->yardstick =
        yardsticks->len ? gsl_stats_trmean_from_sorted_data(INTERRUPTED_SHARE, readings, 1, yardsticks->len)
                        : NAN;
    graph->was_crowded = was_crowded(profile);
    pl_graph_settle(graph);
    pl_graph_finish(graph);
    return g_steal_pointer(&graph);
}
