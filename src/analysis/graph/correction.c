#include "analysis/graph/correction.h"

#include "analysis/graph/indirect_arcs.h"
#include "analysis/graph/sampled_paths.h"

#include <math.h>

enum {
    SIGNIFICANCE = 3,   /* in standard errors */
    LEAST_SAMPLES = 10, /* to share a function's time out by */
};
/* Samples miss page faults and short waits for the processor, which come all through the code. Time that they
 * missed is one function's own only if it is more than this share of what they saw there. */
static const double SCATTERED_SHARE = 0.5;

struct PlCorrection {
    PlGraph *graph;
    const PlStacks *samples;
    PlSampledPaths paths;
    guint node_count; /* that @paths knows */
};

/* NULL-terminated; the caller frees the array. */
static const PlSampledLink **list_links(GHashTable *links)
{
    return (const PlSampledLink **)g_hash_table_get_keys_as_array(links, NULL);
}

static double sample_ns(const PlCorrection *correction)
{
    return correction->samples->period_ns * correction->samples->stride;
}

/* That of a Poisson count. */
static double sampling_error(const PlCorrection *correction, double ns)
{
    return sqrt((ns + sample_ns(correction)) * sample_ns(correction));
}

static double probing_error(const PlEdge *edge)
{
    return (double)edge->calls * PL_PROBE_ERROR_NS + pl_edge_sampling_error(edge);
}

static gboolean is_better_sampled(const PlCorrection *correction, const PlNode *node)
{
    double sampled = correction->paths.nodes[node->index].entered_ns,
           noise = sampling_error(correction, sampled);
    double probed = pl_edges_flow(node->callers), passed_on = pl_edges_flow(node->callees), error = 0;
    gboolean is_partial = node->calls_is_lower_bound;
    for (guint i = 0; i < node->callers->len; i++) {
        const PlEdge *edge = node->callers->pdata[i];
        error += probing_error(edge);
        is_partial |= edge->untimed > 0 && sampled > fmax(probed, passed_on) + SIGNIFICANCE * noise;
    }
    /* Samples see no time in the kernel, or off the processor. */
    gboolean has_waited = probed - sampled > SIGNIFICANCE * (error + noise);
    gboolean has_missed = sampled - fmax(probed, passed_on) > SIGNIFICANCE * (error + noise) &&
                          node->stored->measured < node->calls;
    return node->shows_in_samples && !has_waited && (is_partial || has_missed || error > noise);
}

static void correct_arcs(const PlCorrection *correction)
{
    PlGraph *graph = correction->graph;
    for (guint i = 0; i < correction->node_count; i++) {
        PlNode *node = graph->nodes->pdata[i];
        node->is_sampled = node->is_probed && is_better_sampled(correction, node);
    }
    for (guint i = 0; i < correction->node_count; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        for (guint k = 0; node->is_sampled && k < node->callers->len; k++) {
            PlEdge *edge = node->callers->pdata[k];
            edge->total_ns = edge->sampled_ns;
            edge->untimed = 0;
            edge->enclosing = NULL;
        }
    }
    g_autofree const PlSampledLink **missing_arcs = list_links(correction->paths.missing_arcs);
    for (guint next = 0; missing_arcs[next]; next++) {
        const PlSampledLink *link = missing_arcs[next];
        if (link->node->is_sampled)
            pl_graph_edge(graph, pl_graph_node(graph, link->other), link->node)->total_ns += link->ns;
    }
}

static double flow_from_unprobed(const PlNode *node)
{
    double ns = 0;
    for (guint i = 0; i < node->callers->len; i++) {
        const PlEdge *edge = node->callers->pdata[i];
        ns += edge->caller->is_probed ? 0 : edge->total_ns;
    }
    return ns;
}

static void add_callback_arcs(const PlCorrection *correction)
{
    g_autofree const PlSampledLink **callbacks = list_links(correction->paths.callbacks);
    for (guint next = 0; callbacks[next]; next++) {
        const PlSampledLink *callback = callbacks[next];
        PlNode *callee = pl_graph_find(correction->graph, callback->other);
        double whole = correction->paths.nodes[callee->index].called_back_ns;
        if (!callee->is_sampled && whole < LEAST_SAMPLES * sample_ns(correction))
            continue;
        pl_add_indirect_arc(correction->graph, callback->node, callee,
                            flow_from_unprobed(callee) * callback->ns / whole);
        for (guint i = 0; i < callee->callers->len; i++)
            ((PlEdge *)callee->callers->pdata[i])->enclosing = NULL;
    }
}

PlCorrection *pl_correction_begin(PlGraph *graph, const PlStacks *samples)
{
    PlCorrection *correction = g_new(PlCorrection, 1);
    *correction =
        (PlCorrection){ graph, samples, pl_sampled_paths_follow(graph, samples), graph->nodes->len };
    correct_arcs(correction);
    add_callback_arcs(correction);
    return correction;
}

/* The variance of the time along @edges. Adds to @sampled_ns the part that is from samples. */
static double variance_of(const PlCorrection *correction, const GPtrArray *edges, double *sampled_ns)
{
    double variance = 0;
    for (guint i = 0; i < edges->len; i++) {
        const PlEdge *edge = edges->pdata[i];
        variance += pow(
            edge->callee->is_sampled ? sampling_error(correction, edge->total_ns) : probing_error(edge), 2);
        *sampled_ns += edge->callee->is_sampled ? pl_edge_flow(edge) : 0;
    }
    return variance;
}

static gboolean samples_see_callees(const PlNode *node)
{
    for (guint i = 0; i < node->callees->len; i++)
        if (!((const PlEdge *)node->callees->pdata[i])->callee->shows_in_samples)
            return FALSE;
    return TRUE;
}

/* Its self time is so far what its arcs leave over, which has all their errors. Returns how much of the new
 * one is a wait that the samples missed. */
static double correct_self_time(const PlCorrection *correction, PlNode *node)
{
    double sampled = correction->paths.nodes[node->index].own_ns, noise = sampling_error(correction, sampled);
    double nearby = sampled, unused = 0;
    double error = sqrt(variance_of(correction, node->callers, &unused) +
                        variance_of(correction, node->callees, &nearby));
    if (!node->shows_in_samples || !samples_see_callees(node) || (error < noise && !node->cycle))
        return 0;
    double wait = node->self_ns - sampled;
    if (wait > SIGNIFICANCE * (error + noise) + SCATTERED_SHARE * nearby + correction->paths.unplaced_ns)
        return wait;
    if (error >= noise)
        node->self_ns = sampled;
    return 0;
}

static double flow_from_outside(const PlNode *member)
{
    double ns = 0;
    for (guint i = 0; i < member->callers->len; i++) {
        const PlEdge *edge = member->callers->pdata[i];
        ns += edge->caller->cycle == member->cycle ? 0 : pl_edge_flow(edge);
    }
    return ns;
}

/* A wait further down can pass for that of any member, so the members get only what the cycle does not pass
 * on. */
static void correct_cycle(const PlCorrection *correction, PlCycle *cycle, const double *waits)
{
    g_autoptr(GPtrArray) exits = pl_cycle_border(cycle, FALSE);
    double room = cycle->total_ns - pl_edges_flow(exits), claimed = 0;
    for (guint i = 0; i < cycle->members->len; i++) {
        const PlNode *node = cycle->members->pdata[i];
        claimed += waits[node->index];
        room -= node->self_ns - waits[node->index];
    }
    for (guint i = 0; i < cycle->members->len; i++) {
        PlNode *node = cycle->members->pdata[i];
        if (!node->is_probed)
            continue;
        const PlSampledNode *sampled = &correction->paths.nodes[node->index];
        if (claimed > 0 && claimed > room)
            node->self_ns -= waits[node->index] * (1 - fmax(room, 0) / claimed);
        /* The samples tell how many levels of the recursion its arcs have counted. */
        if (sampled->entered_ns >= (node->is_sampled ? 1 : LEAST_SAMPLES) * correction->samples->period_ns)
            node->total_ns = fmax(pl_edges_flow(node->callers) * sampled->total_ns / sampled->entered_ns,
                                  node->is_sampled ? sampled->total_ns : flow_from_outside(node));
        node->total_ns = fmin(fmax(node->total_ns, node->self_ns), cycle->total_ns);
    }
}

/* Time in a library has so far been that of the probed function above it. */
static void add_leaves(const PlCorrection *correction)
{
    PlGraph *graph = correction->graph;
    g_autofree double *scales = g_new(double, correction->node_count);
    for (guint i = 0; i < correction->node_count; i++)
        scales[i] =
            fmin(((PlNode *)graph->nodes->pdata[i])->self_ns / fmax(correction->paths.nodes[i].own_ns, 1), 1);
    g_autofree const PlSampledLink **leaves = list_links(correction->paths.leaves);
    for (guint next = 0; leaves[next]; next++) {
        const PlSampledLink *leaf = leaves[next];
        double ns = leaf->ns * (leaf->node ? scales[leaf->node->index] : 1);
        PlNode *callee = pl_graph_node(graph, leaf->other);
        PlNode *caller = leaf->node ? leaf->node : pl_graph_node(graph, PL_UNKNOWN_CALLER);
        callee->is_sampled = TRUE;
        callee->self_ns += ns;
        callee->total_ns += ns;
        if (caller == callee)
            continue;
        pl_graph_edge(graph, caller, callee)->total_ns += ns;
        if (leaf->node)
            caller->self_ns = fmax(caller->self_ns - ns, 0);
        else
            caller->total_ns += ns;
    }
}

void pl_correction_finish(PlCorrection *correction)
{
    PlGraph *graph = correction->graph;
    g_autofree double *waits = g_new0(double, graph->nodes->len);
    for (guint i = 0; i < correction->node_count; i++)
        waits[i] = correct_self_time(correction, graph->nodes->pdata[i]);
    for (guint i = 0; i < graph->cycles->len; i++)
        correct_cycle(correction, graph->cycles->pdata[i], waits);
    for (guint i = 0; i < correction->node_count; i++) {
        PlNode *node = graph->nodes->pdata[i];
        node->self_ns = fmin(node->self_ns, node->total_ns);
    }
    if (correction->samples->are_of_whole_program && pl_stacks_picture_the_run(correction->samples))
        add_leaves(correction);
    graph->is_corrected = TRUE;
}

void pl_correction_free(PlCorrection *correction)
{
    pl_sampled_paths_clear(&correction->paths);
    g_free(correction);
}
