/* graph.h: who called whom, how often and at what cost. It comes from probes, from samples or from a
 * gmon.out. docs/methods.md explains how the times are worked out. */
#pragma once

#include "data/law/law.h"
#include "data/profile/stacks.h"

#define PL_UNKNOWN_CALLER "[unknown]"

/** How far the probes' time for a call may be off on average, whatever its length. */
enum { PL_PROBE_ERROR_NS = 100 };

typedef enum { PL_GRAPH_PROBES, PL_GRAPH_SAMPLES, PL_GRAPH_GMON } PlGraphSource;

enum { PL_PERCENTILES = 3, PL_LEAST_CALLS_FOR_LAW = 5 };
extern const int pl_percentiles[PL_PERCENTILES];

typedef struct PlNode PlNode;

/** All the calls from one function to another. */
typedef struct {
    PlNode *caller, *callee;
    guint64 calls, measured, tail_calls;
    double total_ns;
    double mean_ns;        /**< Of the measured calls; 0 if there are none. */
    double untimed;        /**< The calls from places where none was seen to return. */
    char *line;            /**< "file:line" of the costliest call site, or NULL. */
    double line_ns;        /**< That site's part of the total. */
    gboolean is_indirect;  /**< It leads through code without probes, or is a tail call through a pointer. Its
                            calls are an estimate, and are also in another arc. */
    double sampled_ns;     /**< What the samples say, counting each level of a recursion as the probes do. */
    const char *enclosing; /**< See PlStoredArc. */
    double indirect_ns;    /**< The part of the total that indirect arcs account for. */
} PlEdge;

/** Functions that call one another. */
typedef struct {
    guint number;       /**< From 1, costliest first. */
    GPtrArray *members; /**< PlNode * */
    guint64 calls;      /**< from outside */
    guint64 inner_calls;
    double self_ns, total_ns;
} PlCycle;

struct PlNode {
    guint index; /**< in PlGraph.nodes */
    char *name;
    char *location;                 /**< "file:line", or NULL. */
    const PlStoredFunction *stored; /**< NULL unless probed; valid while its profile is open. */
    gboolean is_probed, is_inlined;
    gboolean shows_in_samples; /**< See PlStoredArc. */
    gboolean is_sampled; /**< The time of its calls is from samples, which knew it better than the probes. */
    gboolean time_is_near_error;    /**< Its calls are too short for the probes, and no samples stood in. */
    guint64 calls, recursive_calls; /**< The first includes the second. */
    gboolean calls_is_lower_bound;
    gboolean time_is_lower_bound; /**< Some of its calls never returned, or went unseen. */
    double self_ns;
    double total_ns; /**< Recursion counts once. For a member of a cycle, an upper bound. */
    double probe_ns; /**< From samples: the time in perflaw's probes while it was on the stack. */
    double percentile_ns[PL_PERCENTILES]; /**< NAN if not known. */
    double effective_calls;               /**< How many calls of equal weight its stored calls are worth. */
    GPtrArray *callers, *callees;         /**< PlEdge *, costliest first. */
    PlCycle *cycle;                       /**< NULL unless it has other members. */
    PlLaw *law;                           /**< NULL until pl_graph_add_laws(). */
};

typedef struct {
    PlGraphSource source;
    GPtrArray *nodes;  /**< PlNode *, by falling self time. */
    GPtrArray *edges;  /**< PlEdge * */
    GPtrArray *cycles; /**< PlCycle * */
    double total_ns;   /**< The sum of the self times, over all threads; or any greater total, as samples miss
                          the kernel. */
    double reference_loop;  /**< Its mean over the run, in ns; NAN if not known. */
    gboolean was_contended; /**< The program often waited for a processor, which its wall times include. */
    double queued_ns;       /**< The part of that wait which the kernel measured. */
    guint64 samples, lost_samples;
    double probe_ns;       /**< From samples: the time in perflaw's probes, which is part of the total. */
    gboolean is_simulated; /**< It is exact, and all that is called ns in it holds instructions. */
    gboolean is_corrected; /**< It is from probes, with the times that samples knew better. */
    gboolean samples_miss_retired; /**< They give a retired function's self time to its caller. */
    GHashTable *nodes_by_name, *edges_by_ends;
} PlGraph;

/** That of its costs, as in a descriptor. */
static inline const char *pl_graph_unit(const PlGraph *graph)
{
    return graph->is_simulated ? "" : "ns";
}

typedef struct {
    PlProfile *profile;
    PlGraph *graph;
} PlProfiled;

/** The probes' graph. Unless @samples is NULL, they correct its times. */
PlGraph *pl_graph_of_profile(PlProfile *profile, const PlStacks *samples, GError **error);
PlGraph *pl_graph_of_samples(const PlStacks *samples);
void pl_graph_free(PlGraph *graph); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlGraph, pl_graph_free)

/** As pl_profile_all_calls(), but each function's total time is the graph's: a recursion counts once, and
 * samples correct it. */
GPtrArray *pl_graph_all_calls(PlProfiled input, GError **error);

/** Infers the law of time for those of @nodes (PlNode *) that have enough stored calls in @profile. */
gboolean pl_graph_add_laws(PlProfile *profile, const GPtrArray *nodes, void (*progress)(guint, guint),
                           GError **error);

/** Stacks that would give @graph if each function's time split among its callees alike for every caller. */
PlStacks *pl_graph_unfold(const PlGraph *graph);

/** These return NULL if there is none. */
PlNode *pl_graph_find(const PlGraph *graph, const char *name);
PlEdge *pl_graph_find_edge(const PlGraph *graph, const PlNode *caller, const PlNode *callee);

/** @function and the probed functions that it leads to (PlNode *), nearest first. */
GPtrArray *pl_graph_nodes_under(const PlGraph *graph, PlNode *function);

/** The time of one call from outside, with its callees and its recursion. */
double pl_node_mean_ns(const PlNode *node);

/** @edge's time to show: in a recursion, no more than either end has. */
double pl_edge_time(const PlEdge *edge);

/** The standard error of its time that comes of measuring only some calls. */
double pl_edge_sampling_error(const PlEdge *edge);

/** The time that passes along @edge and no other; 0 for a function's calls to itself. */
double pl_edge_flow(const PlEdge *edge);
double pl_edges_flow(const GPtrArray *edges);

/* For those who build graphs: add nodes and edges, find the cycles, set the times, and finish. */
PlGraph *pl_graph_new(PlGraphSource source);
PlNode *pl_graph_node(PlGraph *graph, const char *name);
PlEdge *pl_graph_edge(PlGraph *graph, PlNode *caller, PlNode *callee);
/** Returns the nodes with callees before their callers, and a cycle's members side by side. */
GPtrArray *pl_graph_find_cycles(PlGraph *graph);
/** Sets the total times from the self times, by sharing each among its callers by their calls. */
void pl_graph_share_by_calls(PlGraph *graph);
void pl_graph_finish(PlGraph *graph);

/** The edges that enter @cycle, or else those that leave it. The caller frees the array. */
GPtrArray *pl_cycle_border(const PlCycle *cycle, gboolean entering);
