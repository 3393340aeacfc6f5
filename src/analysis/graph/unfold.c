/* From a graph to the stacks that would give it. */
#include "analysis/graph/graph.h"

#include <math.h>

enum { MOST_DEPTH = 256, MOST_VISITS = 1 << 22 };
/* A stack with less than this share of the run is not followed further. */
static const double LEAST_SHARE = 1e-5;

typedef struct {
    PlStacks *stacks;
    gboolean *is_on_stack; /* by node */
    double *returned_ns;   /* by node: time that recursion has sent back up the stack to it */
    double least_ns;
    guint visits;
} Unfolding;

static void unfold(Unfolding *unfolding, const PlStackFrame *caller, const PlNode *node, double ns,
                   double calls, guint depth);

/* Shares @ns among @node's own code and its callees. Returns the part that came back to it. */
static double share_out(Unfolding *unfolding, PlStackFrame *frame, const PlNode *node, double ns, guint depth)
{
    double parts = node->self_ns + pl_edges_flow(node->callees), own = ns;
    unfolding->returned_ns[node->index] = 0;
    for (guint i = 0; parts > 0 && depth < MOST_DEPTH && i < node->callees->len; i++) {
        const PlEdge *edge = node->callees->pdata[i];
        double part = ns * pl_edge_flow(edge) / parts;
        if (part <= unfolding->least_ns)
            continue;
        if (unfolding->is_on_stack[edge->callee->index])
            unfolding->returned_ns[edge->callee->index] += part;
        else
            unfold(unfolding, frame, edge->callee, part, edge->calls * fmin(part / edge->total_ns, 1),
                   depth + 1);
        own -= part;
    }
    frame->ns += fmax(own, 0);
    return unfolding->returned_ns[node->index];
}

static void unfold(Unfolding *unfolding, const PlStackFrame *caller, const PlNode *node, double ns,
                   double calls, guint depth)
{
    PlStackFrame *frame = pl_stacks_frame(unfolding->stacks, caller, node->name, node->location, FALSE);
    frame->calls += calls;
    unfolding->visits++;
    unfolding->is_on_stack[node->index] = TRUE;
    double returned = share_out(unfolding, frame, node, ns, depth);
    /* The same part would come back each time, so all further levels of recursion are one geometric series.
     */
    if (returned > unfolding->least_ns && ns - returned > LEAST_SHARE * ns &&
        unfolding->visits < MOST_VISITS) {
        double again = returned / (1 - returned / ns);
        /* It must be cut off at the same stacks as the first amount was. */
        double least_ns = unfolding->least_ns;
        unfolding->least_ns *= again / ns;
        share_out(unfolding, frame, node, again, depth);
        unfolding->least_ns = least_ns;
    } else {
        frame->ns += returned;
    }
    unfolding->is_on_stack[node->index] = FALSE;
}

PlStacks *pl_graph_unfold(const PlGraph *graph)
{
    g_autofree gboolean *is_on_stack = g_new0(gboolean, graph->nodes->len);
    g_autofree double *returned_ns = g_new0(double, graph->nodes->len);
    Unfolding unfolding = { pl_stacks_new(), is_on_stack, returned_ns, LEAST_SHARE * graph->total_ns, 0 };
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        if (!node->callers->len && node->total_ns > 0)
            unfold(&unfolding, NULL, node, node->total_ns, node->calls, 0);
    }
    return unfolding.stacks;
}
