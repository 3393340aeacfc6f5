/* graph_choice.h: the functions of a graph that a view shows. */
#pragma once

#include "analysis/graph/graph.h"

typedef struct {
    GPtrArray *flat;    /**< PlNode *, by falling self time. */
    GPtrArray *entries; /**< PlNode *, by falling total time. */
    guint most_edges;   /**< Callers, and callees, listed in an entry. */
} PlGraphChoice;

/** The @top functions of each kind, among those whose names match any of @patterns (or NULL). */
PlGraphChoice pl_graph_choose(const PlGraph *graph, char *const *patterns, guint top);
void pl_graph_choice_clear(PlGraphChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlGraphChoice, pl_graph_choice_clear)
