#include "analysis/graph/graph.h"

#include "analysis/infer/infer.h"

gboolean pl_graph_add_laws(PlProfile *profile, const GPtrArray *nodes, void (*progress)(guint, guint),
                           GError **error)
{
    g_autoptr(GPtrArray) all = pl_calls_array_new();
    g_autoptr(GArray) questions = g_array_new(FALSE, FALSE, sizeof(PlQuestion));
    g_autoptr(GHashTable) askers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < nodes->len; i++) {
        PlNode *node = nodes->pdata[i];
        if (!node->stored || node->law || !g_hash_table_insert(askers, node->name, node))
            continue;
        PlCalls *calls = pl_profile_calls(profile, node->stored, NULL, error);
        if (!calls)
            return FALSE;
        g_ptr_array_add(all, calls);
        PlQuestion question = { calls, pl_calls_wall_time(calls) };
        if (question.metric && calls->rows >= PL_LEAST_CALLS_FOR_LAW)
            g_array_append_val(questions, question);
    }
    g_autoptr(GPtrArray) laws = pl_infer_laws(questions, 0, progress);
    while (laws->len) {
        PlLaw *law = g_ptr_array_steal_index_fast(laws, 0);
        ((PlNode *)g_hash_table_lookup(askers, law->function))->law = law;
    }
    return TRUE;
}
