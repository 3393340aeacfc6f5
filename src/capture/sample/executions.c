#include "capture/sample/executions.h"

#include <string.h>

/* The n-th time that a process executes a program has the key "PID PATH N" on both sides. */
struct PlExecutions {
    GPtrArray *keys;  /* by number, less one */
    GHashTable *runs; /* by key */
    GHashTable *kernel_counts, *agent_counts;
};

static GHashTable *numbers_by_text(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

PlExecutions *pl_executions_new(void)
{
    PlExecutions executions = { g_ptr_array_new_with_free_func(g_free), numbers_by_text(), numbers_by_text(),
                                numbers_by_text() };
    return g_memdup2(&executions, sizeof executions);
}

void pl_executions_free(PlExecutions *executions)
{
    g_ptr_array_unref(executions->keys);
    g_hash_table_unref(executions->runs);
    g_hash_table_unref(executions->kernel_counts);
    g_hash_table_unref(executions->agent_counts);
    g_free(executions);
}

static char *next_key(GHashTable *counts, guint32 pid, const char *path)
{
    char *stem = g_strdup_printf("%u %s", pid, path);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, stem)) + 1;
    char *key = g_strdup_printf("%s %u", stem, count);
    g_hash_table_insert(counts, stem, GUINT_TO_POINTER(count));
    return key;
}

guint pl_executions_add(PlExecutions *executions, guint32 pid, const char *path)
{
    g_ptr_array_add(executions->keys, next_key(executions->kernel_counts, pid, path));
    return executions->keys->len;
}

void pl_executions_add_run(PlExecutions *executions, guint32 pid, const char *path, guint32 run)
{
    g_hash_table_insert(executions->runs, next_key(executions->agent_counts, pid, path),
                        GUINT_TO_POINTER(run));
}

guint32 pl_executions_run(const PlExecutions *executions, guint number)
{
    return number
               ? GPOINTER_TO_UINT(g_hash_table_lookup(executions->runs, executions->keys->pdata[number - 1]))
               : 0;
}

static void copy_entry(GHashTable *to, GHashTable *from, const char *key)
{
    g_hash_table_insert(to, g_strdup(key), g_hash_table_lookup(from, key));
}

guint pl_executions_carry_over(PlExecutions *executions, const PlExecutions *earlier, guint number)
{
    if (!number)
        return 0;
    const char *key = earlier->keys->pdata[number - 1];
    g_autofree char *stem = g_strndup(key, strrchr(key, ' ') - key);
    copy_entry(executions->runs, earlier->runs, key);
    copy_entry(executions->kernel_counts, earlier->kernel_counts, stem);
    copy_entry(executions->agent_counts, earlier->agent_counts, stem);
    g_ptr_array_add(executions->keys, g_strdup(key));
    return executions->keys->len;
}
