#include "analysis/graph/sampled_paths.h"

enum { MOST_ARCS = 4 };

/* How a frame that is no inlined copy was reached. A tail call leaves no frame, so that can take several
 * arcs. */
typedef struct {
    const PlStackFrame *frame, *caller;
    PlNode *node;   /* NULL unless it is probed */
    PlNode *around; /* the nearest probed function above it, or NULL */
    gboolean is_called_back;
    guint arc_count;
    PlEdge *arcs[MOST_ARCS]; /* outermost first */
} Step;

static guint link_hash(gconstpointer data)
{
    const PlSampledLink *link = data;
    return (link->node ? link->node->index : 0) * 31 + g_str_hash(link->other);
}

static gboolean link_equal(gconstpointer left, gconstpointer right)
{
    const PlSampledLink *a = left, *b = right;
    return a->node == b->node && g_str_equal(a->other, b->other);
}

static void add_link(GHashTable *links, PlNode *node, const char *other, double ns)
{
    PlSampledLink key = { node, other, 0 }, *link = g_hash_table_lookup(links, &key);
    if (!link)
        g_hash_table_add(links, link = g_memdup2(&key, sizeof key));
    link->ns += ns;
}

/* Fills @arcs with a call and exactly @jumps tail calls, by the costliest last jump that has a way to it. */
static gboolean find_arcs(const PlGraph *graph, const PlNode *caller, const PlNode *callee, guint jumps,
                          PlEdge **arcs)
{
    if (!jumps)
        return (arcs[0] = pl_graph_find_edge(graph, caller, callee)) != NULL;
    PlEdge *best = NULL;
    for (guint i = 0; i < callee->callers->len; i++) {
        PlEdge *edge = callee->callers->pdata[i];
        if (edge->tail_calls && edge->caller != callee && (!best || edge->total_ns > best->total_ns) &&
            find_arcs(graph, caller, edge->caller, jumps - 1, arcs))
            best = edge;
    }
    return (arcs[jumps] = best) && find_arcs(graph, caller, best->caller, jumps - 1, arcs);
}

/* @above is the step of the frame's caller, or NULL. @known has a step for each pair of functions met so far.
 */
static void take_step(const PlGraph *graph, const PlStackFrame *frame, const Step *above, GHashTable *known,
                      Step *step)
{
    PlNode *node = pl_graph_find(graph, frame->function);
    *step = (Step){ .frame = frame,
                    .caller = above ? above->frame : NULL,
                    .node = node && node->is_probed ? node : NULL,
                    .around = !above        ? NULL
                              : above->node ? above->node
                                            : above->around,
                    .is_called_back = above && !above->node };
    const PlNode *caller = above && step->node ? pl_graph_find(graph, above->frame->function) : NULL;
    if (!caller)
        return;
    PlSampledLink pair = { node, caller->name, 0 };
    const Step *earlier = g_hash_table_lookup(known, &pair);
    if (earlier) {
        step->arc_count = earlier->arc_count;
        memcpy(step->arcs, earlier->arcs, sizeof step->arcs);
        return;
    }
    for (guint jumps = 0; jumps < MOST_ARCS && !step->arc_count; jumps++)
        step->arc_count = find_arcs(graph, caller, node, jumps, step->arcs) ? jumps + 1 : 0;
    g_hash_table_insert(known, g_memdup2(&pair, sizeof pair), step);
}

/* @met_in has, for each node, the last stack in which it was. */
static void add_step(PlSampledPaths *paths, const Step *step, const PlStackFrame *leaf,
                     const PlStackFrame **met_in)
{
    double ns = leaf->ns;
    PlNode *first = step->arc_count ? step->arcs[0]->callee : step->node;
    if (!step->arc_count)
        add_link(paths->missing_arcs, first, step->caller ? step->caller->function : PL_UNKNOWN_CALLER, ns);
    if (step->is_called_back)
        paths->nodes[first->index].called_back_ns += ns;
    if (step->is_called_back && step->around)
        add_link(paths->callbacks, step->around, first->name, ns);
    const PlNode *previous = step->around;
    for (guint i = 0; i < MAX(step->arc_count, 1); i++) {
        const PlNode *node = i ? step->arcs[i]->callee : first;
        if (step->arc_count)
            step->arcs[i]->sampled_ns += ns;
        paths->nodes[node->index].entered_ns += node == previous ? 0 : ns;
        paths->nodes[node->index].total_ns += met_in[node->index] == leaf ? 0 : ns;
        met_in[node->index] = leaf;
        previous = node;
    }
}

static void add_stack(PlSampledPaths *paths, const PlStackFrame *leaf, Step *const *steps,
                      const PlStackFrame **met_in)
{
    const Step *step = steps[leaf->index];
    PlNode *owner = step->node ? step->node : step->around;
    if (g_str_equal(leaf->function, PL_FRAME_PROBES)) {
        paths->unplaced_ns += leaf->ns;
        return;
    }
    if (owner)
        paths->nodes[owner->index].own_ns += leaf->ns;
    if (!step->node)
        add_link(paths->leaves, owner, step->frame->function, leaf->ns);
    for (; step; step = step->caller ? steps[step->caller->index] : NULL) {
        if (step->node)
            add_step(paths, step, leaf, met_in);
        if (!step->caller && g_str_equal(step->frame->function, PL_FRAME_TRUNCATED))
            paths->unplaced_ns += leaf->ns;
    }
}

static GHashTable *links_new(void)
{
    return g_hash_table_new_full(link_hash, link_equal, g_free, NULL);
}

PlSampledPaths pl_sampled_paths_follow(const PlGraph *graph, const PlStacks *samples)
{
    const GPtrArray *frames = samples->frames;
    PlSampledPaths paths = { g_new0(PlSampledNode, graph->nodes->len), links_new(), links_new(), links_new(),
                             0 };
    g_autofree Step *room = g_new(Step, frames->len), **steps = g_new(Step *, frames->len);
    g_autofree const PlStackFrame **met_in = g_new0(const PlStackFrame *, graph->nodes->len);
    g_autoptr(GHashTable) known = links_new();
    for (guint i = 0; i < frames->len; i++) {
        const PlStackFrame *frame = frames->pdata[i];
        Step *above = frame->caller ? steps[frame->caller->index] : NULL;
        steps[i] = frame->is_inlined && above ? above : &room[i];
        if (steps[i] != above)
            take_step(graph, frame, above, known, steps[i]);
        if (frame->samples)
            add_stack(&paths, frame, steps, met_in);
    }
    return paths;
}

void pl_sampled_paths_clear(PlSampledPaths *paths)
{
    g_free(paths->nodes);
    g_hash_table_unref(paths->missing_arcs);
    g_hash_table_unref(paths->callbacks);
    g_hash_table_unref(paths->leaves);
}
