/* indirect_arcs.h: arcs that no return address shows: to a callback through code without probes, or a tail
 * call through a pointer. Without them the callee's time would count twice, once more as its true caller's
 * own. */
#pragma once

#include "analysis/graph/graph.h"

/** Moves up to @ns of the time that reaches @callee from code without probes onto an arc from @caller. */
void pl_add_indirect_arc(PlGraph *graph, PlNode *caller, PlNode *callee, double ns);

/** Adds those that @node's stored calls saw as they totalled their callees. @context has the totals. */
void pl_add_totalled_arcs(PlGraph *graph, PlNode *node, const PlCalls *context, const PlColumn *time);

/** Puts what still comes from code without probes under the probed call that was seen around it. */
void pl_add_enclosing_arcs(PlGraph *graph);
