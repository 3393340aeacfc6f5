/* graph.h: the flat profile and the call graph, as `graph` prints them. */
#pragma once

#include "analysis/graph/graph.h"

#include <jansson.h>

typedef struct {
    GPtrArray *flat;    /**< PlNode *, by falling self time. */
    GPtrArray *entries; /**< PlNode *, by falling total time. */
    guint most_edges;   /**< Callers, and callees, listed in an entry. */
} PlGraphChoice;

/** The @top functions of each kind, among those whose names match any of @patterns (or NULL). */
PlGraphChoice pl_graph_choose(const PlGraph *graph, char *const *patterns, guint top);
void pl_graph_choice_clear(PlGraphChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlGraphChoice, pl_graph_choice_clear)

void pl_graph_flat_text(GString *text, const PlGraph *graph, const GPtrArray *nodes);
void pl_graph_text(GString *text, const PlGraph *graph, const PlGraphChoice *choice);

/** The flat profile of samples, beside what @probed, of the same run, says of the same functions. */
void pl_graph_sampled_text(GString *text, const PlGraph *sampled, const PlGraphChoice *choice,
                           const PlGraph *probed);

/** The functions of @choice, and the arcs from and to them. */
json_t *pl_graph_json(const PlGraph *graph, const PlGraphChoice *choice);

/** Appends "file:line" without its folder; nothing for NULL. */
void pl_graph_append_location(GString *text, const char *location);
