#include "present/shared/graph_choice.h"

#include "base/names.h"

enum { MOST_EDGES = 6 };

static int by_total_time(gconstpointer left, gconstpointer right)
{
    const PlNode *a = *(PlNode *const *)left, *b = *(PlNode *const *)right;
    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns);
}

PlGraphChoice pl_graph_choose(const PlGraph *graph, char *const *patterns, guint top)
{
    PlGraphChoice choice = { g_ptr_array_new(), NULL, patterns || top == G_MAXUINT ? G_MAXUINT : MOST_EDGES };
    for (guint i = 0; i < graph->nodes->len; i++) {
        PlNode *node = graph->nodes->pdata[i];
        if ((node->is_probed || node->is_sampled || graph->source != PL_GRAPH_PROBES) &&
            pl_function_is_chosen(patterns, node->name))
            g_ptr_array_add(choice.flat, node);
    }
    choice.entries = g_ptr_array_copy(choice.flat, NULL, NULL);
    g_ptr_array_sort(choice.entries, by_total_time);
    g_ptr_array_set_size(choice.flat, MIN(choice.flat->len, top));
    g_ptr_array_set_size(choice.entries, choice.flat->len);
    return choice;
}

void pl_graph_choice_clear(PlGraphChoice *choice)
{
    g_clear_pointer(&choice->flat, g_ptr_array_unref);
    g_clear_pointer(&choice->entries, g_ptr_array_unref);
}
