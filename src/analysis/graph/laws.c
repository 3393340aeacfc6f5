#include "analysis/graph/graph.h"

#include "analysis/infer/infer.h"

gboolean pl_graph_add_laws(PlProfile *profile, const GPtrArray *nodes, void (*progress)(guint, guint),
                           GError **error)
{
    g_autoptr(GPtrArray) all = pl_calls_array_new();
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(PlInferTask));
    g_autoptr(GHashTable) nodes_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++) {
        PlNode *node = nodes->pdata[i];
        if (!node->stored || node->law || !g_hash_table_insert(nodes_by_name, node->name, node))
            continue;
        PlCalls *calls = pl_profile_calls(profile, node->stored, NULL, error);
        if (!calls)
            return FALSE;
        g_ptr_array_add(all, calls);
        PlInferTask task = { calls, pl_calls_wall_time(calls) };
        if (task.metric && calls->rows >= PL_LEAST_CALLS_FOR_LAW)
            g_array_append_val(tasks, task);
    }
    g_autoptr(GPtrArray) laws = pl_infer_laws(tasks, 0, progress);
    while (laws->len) {
        PlLaw *law = g_ptr_array_steal_index_fast(laws, 0);
        ((PlNode *)g_hash_table_lookup(nodes_by_name, law->function))->law = law;
    }
    return TRUE;
}
