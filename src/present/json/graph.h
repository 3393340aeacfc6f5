/* graph.h: the JSON of a call graph, as docs/formats.md describes. */
#pragma once

#include "present/shared/graph_choice.h"

#include <jansson.h>

/** The functions of @choice, and the arcs from and to them. */
json_t *pl_graph_json(const PlGraph *graph, const PlGraphChoice *choice);
