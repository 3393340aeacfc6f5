#include "data/profile/run.h"

#include <math.h>

static void pair_clear(gpointer data)
{
    g_free(((PlPair *)data)->key);
    g_free(((PlPair *)data)->value);
}

static GArray *pairs_new(void)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(PlPair));
    g_array_set_clear_func(pairs, pair_clear);
    return pairs;
}

void pl_pairs_set(GArray *pairs, const char *key, const char *value)
{
    PlPair pair = { g_strdup(key), g_strdup(value) };
    for (guint i = pairs->len; i--;)
        if (g_str_equal(g_array_index(pairs, PlPair, i).key, pair.key))
            g_array_remove_index(pairs, i);
    g_array_append_val(pairs, pair);
}

PlRun *pl_run_new(const char *program)
{
    PlRun *run = g_atomic_rc_box_new(PlRun);
    *run = (PlRun){ .program = g_strdup(program),
                    .argv = g_ptr_array_new_with_free_func(g_free),
                    .labels = pairs_new(),
                    .features = pairs_new(),
                    .wall_ns = NAN,
                    .cpu_ns = NAN,
                    .status = PL_STATUS_UNKNOWN };
    return run;
}

PlRun *pl_run_ref(PlRun *run)
{
    return g_atomic_rc_box_acquire(run);
}

static void run_clear(gpointer data)
{
    PlRun *run = data;
    g_free(run->program);
    g_free(run->path);
    g_free(run->build_id);
    g_ptr_array_unref(run->argv);
    g_array_unref(run->labels);
    g_array_unref(run->features);
    g_free(run->host);
}

void pl_run_unref(PlRun *run)
{
    g_atomic_rc_box_release_full(run, run_clear);
}

GPtrArray *pl_runs_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)pl_run_unref);
}
