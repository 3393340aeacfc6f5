/* The graph of sampled stacks. */
#include "analysis/graph/graph.h"

/* Whether @part is met for the first time in the stack that ends in @leaf. Recursion must count once. */
static gboolean is_first_visit(GHashTable *visits, gpointer part, const PlStackFrame *leaf)
{
    if (g_hash_table_lookup(visits, part) == leaf)
        return FALSE;
    g_hash_table_insert(visits, part, (gpointer)leaf);
    return TRUE;
}

static void add_stack(PlGraph *graph, const PlStackFrame *leaf, PlNode *const *nodes, GHashTable *visits)
{
    double probe_ns = g_str_equal(leaf->function, PL_FRAME_PROBES) ? leaf->ns : 0;
    nodes[leaf->index]->self_ns += leaf->ns;
    graph->samples += leaf->samples;
    graph->probe_ns += probe_ns;
    for (const PlStackFrame *frame = leaf; frame; frame = frame->caller) {
        PlNode *node = nodes[frame->index];
        if (is_first_visit(visits, node, leaf)) {
            node->total_ns += leaf->ns;
            node->probe_ns += probe_ns;
        }
        if (node->cycle && is_first_visit(visits, node->cycle, leaf))
            node->cycle->total_ns += leaf->ns;
        PlEdge *edge = frame->caller ? pl_graph_edge(graph, nodes[frame->caller->index], node) : NULL;
        if (!edge || !is_first_visit(visits, edge, leaf))
            continue;
        edge->total_ns += leaf->ns;
        edge->measured += leaf->samples;
        if (frame->caller->line && leaf->ns > edge->line_ns) {
            g_free(edge->line);
            edge->line = g_strdup(frame->caller->line);
            edge->line_ns = leaf->ns;
        }
    }
}

PlGraph *pl_graph_of_samples(const PlStacks *samples)
{
    PlGraph *graph = pl_graph_new(PL_GRAPH_SAMPLES);
    const GPtrArray *frames = samples->frames;
    g_autofree PlNode **nodes = g_new(PlNode *, frames->len);
    g_autofree double *hottest = g_new0(double, frames->len);
    for (guint i = 0; i < frames->len; i++) {
        const PlStackFrame *frame = frames->pdata[i];
        PlNode *node = nodes[i] = pl_graph_node(graph, frame->function);
        node->is_inlined |= frame->is_inlined;
        if (frame->caller)
            pl_graph_edge(graph, nodes[frame->caller->index], node);
        if (frame->line && (!node->location || frame->ns > hottest[node->index])) {
            g_free(node->location);
            node->location = g_strdup(frame->line);
            hottest[node->index] = frame->ns;
        }
    }
    g_ptr_array_unref(pl_graph_find_cycles(graph));
    g_autoptr(GHashTable) visits = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < frames->len; i++)
        if (((PlStackFrame *)frames->pdata[i])->samples)
            add_stack(graph, frames->pdata[i], nodes, visits);
    graph->lost_samples = samples->lost;
    pl_graph_finish(graph);
    return graph;
}
