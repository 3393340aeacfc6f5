/* graph.h: the call graph and its stacks. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

/** Adds the key "graph" to @data, unless no profile has one. */
gboolean pl_html_add_graph(json_t *data, const PlReport *report, GError **error);
