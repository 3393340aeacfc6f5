/* graph.h: the flat profile and the call graph, as `graph` prints them. */
#pragma once

#include "present/shared/graph_choice.h"

void pl_graph_flat_text(GString *text, const PlGraph *graph, const GPtrArray *nodes);
void pl_graph_text(GString *text, const PlGraph *graph, const PlGraphChoice *choice);

/** The flat profile of samples, beside what @probed, of the same run, says of the same functions. */
void pl_graph_sampled_text(GString *text, const PlGraph *sampled, const PlGraphChoice *choice,
                           const PlGraph *probed);

/** Appends "file:line" without its folder; nothing for NULL. */
void pl_graph_append_location(GString *text, const char *location);
