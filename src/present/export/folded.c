#include "present/export/graph.h"

#include <math.h>

static gint by_text(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused)
{
    return g_strcmp0(left, right);
}

static char *stack_text(const PlStackFrame *frame)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; frame; frame = frame->caller)
        g_ptr_array_add(names, (char *)frame->function);
    GString *text = g_string_new(NULL);
    for (guint i = names->len; i--;) {
        gsize start = text->len;
        g_strdelimit(g_string_append(text, names->pdata[i])->str + start, ";\r\n", ':');
        g_string_append(text, i ? ";" : "");
    }
    return g_string_free(text, FALSE);
}

static gboolean write_line(gpointer stack, gpointer amount, gpointer out)
{
    fprintf(out, "%s %zu\n", (const char *)stack, GPOINTER_TO_SIZE(amount));
    return FALSE;
}

void pl_export_folded(FILE *out, const PlStacks *stacks, gboolean counts_samples)
{
    /* Stacks that differ only in their source lines become one. */
    g_autoptr(GTree) amounts = g_tree_new_full(by_text, NULL, g_free, NULL);
    for (guint i = 0; i < stacks->frames->len; i++) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        gsize amount = counts_samples ? frame->samples : (gsize)llround(frame->ns);
        if (!amount)
            continue;
        char *stack = stack_text(frame);
        amount += GPOINTER_TO_SIZE(g_tree_lookup(amounts, stack));
        g_tree_insert(amounts, stack, GSIZE_TO_POINTER(amount));
    }
    g_tree_foreach(amounts, write_line, out);
}
