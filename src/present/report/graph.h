/* graph.h: the call graph, and the paths through it to what changed. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

/** Adds the keys "graph" and "paths" to @data. The first is left out if no profile has a graph. */
gboolean pl_html_add_graph(json_t *data, const PlReport *report, GError **error);
