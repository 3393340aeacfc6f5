#include "data/import/file_runs.h"

PlRun *pl_run_of_file(const char *path)
{
    g_autofree char *name = path ? g_filename_display_basename(path) : NULL;
    PlRun *run = pl_run_new(name ? name : "standard input");
    run->path = g_strdup(path);
    return run;
}

static gboolean has_every_call(const PlCalls *calls)
{
    for (size_t row = 0; row < calls->rows; row++)
        if (calls->weights[row] != 1)
            return FALSE;
    return TRUE;
}

void pl_calls_place_in_runs(PlCalls *calls, GPtrArray *runs, const guint32 *run_of_row)
{
    calls->runs = g_ptr_array_ref(runs);
    gboolean is_complete = has_every_call(calls);
    if (is_complete && !run_of_row)
        return; /* That is what calls without provenance mean. */
    /* A function may be in few of very many runs. */
    g_autoptr(GHashTable) calls_so_far = g_hash_table_new(NULL, NULL);
    calls->provenance = g_new(PlProvenance, calls->rows);
    for (size_t row = 0; row < calls->rows; row++) {
        guint32 run = run_of_row ? run_of_row[row] : 0;
        gsize index = GPOINTER_TO_SIZE(g_hash_table_lookup(calls_so_far, GUINT_TO_POINTER(run)));
        g_hash_table_insert(calls_so_far, GUINT_TO_POINTER(run), GSIZE_TO_POINTER(index + 1));
        calls->provenance[row] =
            (PlProvenance){ .run = run, .start_ns = -1, .index = is_complete ? (gint64)index : -1 };
    }
}
