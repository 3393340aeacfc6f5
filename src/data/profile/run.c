#include "data/profile/run.h"

#include "base/json.h"

#include <math.h>
#include <string.h>

static void pair_clear(gpointer data)
{
    g_free(((PlPair *)data)->key);
    g_free(((PlPair *)data)->value);
}

GArray *pl_pairs_new(void)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(PlPair));
    g_array_set_clear_func(pairs, pair_clear);
    return pairs;
}

const char *pl_pairs_get(const GArray *pairs, const char *key)
{
    for (guint i = 0; i < pairs->len; i++)
        if (g_str_equal(g_array_index(pairs, PlPair, i).key, key))
            return g_array_index(pairs, PlPair, i).value;
    return NULL;
}

void pl_pairs_set(GArray *pairs, const char *key, const char *value)
{
    PlPair pair = { g_strdup(key), g_strdup(value) };
    for (guint i = pairs->len; i--;)
        if (g_str_equal(g_array_index(pairs, PlPair, i).key, pair.key))
            g_array_remove_index(pairs, i);
    g_array_append_val(pairs, pair);
}

json_t *pl_pairs_json(const GArray *pairs)
{
    json_t *object = json_object();
    for (guint i = 0; i < pairs->len; i++) {
        const PlPair *pair = &g_array_index(pairs, PlPair, i);
        json_object_set_new(object, pair->key, pl_text_json(pair->value));
    }
    return object;
}

PlRun *pl_run_new(const char *program)
{
    PlRun *run = g_atomic_rc_box_new(PlRun);
    *run = (PlRun){ .program = g_strdup(program),
                    .argv = g_ptr_array_new_with_free_func(g_free),
                    .labels = pl_pairs_new(),
                    .features = pl_pairs_new(),
                    .wall_ns = NAN,
                    .cpu_ns = NAN,
                    .status = PL_STATUS_UNKNOWN };
    return run;
}

PlRun *pl_run_of_command(const char *const *argv)
{
    PlRun *run = pl_run_new(NULL);
    run->program = argv && *argv && **argv ? g_path_get_basename(*argv) : g_strdup("unknown");
    for (; argv && *argv; argv++)
        g_ptr_array_add(run->argv, g_strdup(*argv));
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

char *pl_command_line(const char *const *words, guint count)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *quoted = !*words[i] || strpbrk(words[i], " \t\n'\"\\$&|;<>()*?#")
                                      ? g_shell_quote(words[i])
                                      : g_strdup(words[i]);
        g_string_append_printf(line, "%s%s", i ? " " : "", quoted);
    }
    return g_utf8_make_valid(line->str, -1);
}
