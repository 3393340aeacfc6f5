/* sampled_paths.h: follows sampled stacks along the arcs of the probes' graph. Samples in perflaw's own code
 * are left out. */
#pragma once

#include "analysis/graph/graph.h"

/** What the samples say of one probed function. */
typedef struct {
    double own_ns;         /**< in it, or in code without probes that it called */
    double total_ns;       /**< A recursion counts once. */
    double entered_ns;     /**< Counts each level of a recursion through other functions, as its arcs do. */
    double called_back_ns; /**< The part that was entered from code without probes. */
} PlSampledNode;

/** Time that links a probed function to another function. */
typedef struct {
    PlNode *node;
    const char *other;
    double ns;
} PlSampledLink;

typedef struct {
    PlSampledNode *nodes; /**< by index, for those that the graph had at the time */
    /* Sets of PlSampledLink. */
    GHashTable *missing_arcs; /**< The other called the node, though no arc says so. */
    GHashTable *callbacks; /**< The node reached the other, a probed function, through code without probes. */
    GHashTable *leaves;    /**< The other has no probe, and was running under the node, which may be NULL. */
    double unplaced_ns;    /**< in perflaw's code, or in stacks whose outer calls are not known */
} PlSampledPaths;

/** Also sets `sampled_ns` in the arcs of @graph. */
PlSampledPaths pl_sampled_paths_follow(const PlGraph *graph, const PlStacks *samples);
void pl_sampled_paths_clear(PlSampledPaths *paths);
