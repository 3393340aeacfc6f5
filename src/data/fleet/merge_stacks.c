/* The sampled stacks of the merged profile. A larger fleet shows ever more of them, so the engine sums each,
 * and keeps a priority sample of the sums. A stack's id serves as its random number. */
#include "data/fleet/merging.h"
#include "data/profile/stacks.h"

#include <math.h>

enum { MOST_STACKS = 16384 };

typedef struct {
    guint64 id;
    double ns;
    PlStackFrame *leaf;
} Stack;

typedef struct {
    PlStacks *tree;
    GArray *stacks;   /* Stack */
    double threshold; /* the priority of the first that is left out */
} Reading;

static void take_stack(PlAnswer *row, gpointer data)
{
    Reading *reading = data;
    Stack stack = { .id = pl_answer_integer(row) };
    stack.ns = pl_answer_double(row);
    double priority = pl_answer_double(row);
    g_autoptr(GPtrArray) functions = pl_answer_texts(row);
    g_autoptr(GPtrArray) lines = pl_answer_texts(row);
    g_autoptr(GPtrArray) libraries = pl_answer_texts(row);
    pl_answer_same_length(row, functions->len);
    row->is_damaged |= !functions->len || lines->len != functions->len || libraries->len != functions->len;
    for (guint i = 0; i < functions->len && !row->is_damaged; i++) {
        guint64 kind = pl_answer_integer(row);
        const char *line = lines->pdata[i], *library = libraries->pdata[i];
        stack.leaf = pl_stacks_frame(reading->tree, stack.leaf, functions->pdata[i], *line ? line : NULL,
                                     kind % 2 != 0);
        stack.leaf->code = (PlCodeKind)(kind / 2);
        stack.leaf->library = *library ? g_string_chunk_insert_const(reading->tree->strings, library) : NULL;
    }
    if (reading->stacks->len == MOST_STACKS)
        reading->threshold = priority;
    else if (!row->is_damaged)
        g_array_append_val(reading->stacks, stack);
}

gboolean pl_merge_stacks(PlMerging *merging, GError **error)
{
    if (!merging->sample_period_ns)
        return TRUE;
    g_autoptr(PlStacks) tree = pl_stacks_new();
    g_autoptr(GArray) stacks = g_array_new(FALSE, FALSE, sizeof(Stack));
    Reading reading = { tree, stacks, 0 };
    if (!pl_engine_select(merging->engine, take_stack, &reading, error,
                          "SELECT id, sum(ns), sum(ns) * pow(2, 64) / (toFloat64(id) + 1) AS priority, "
                          "any(frames.function), any(frames.line), any(frames.library), "
                          "arrayMap((x, y) -> toUInt64(2 * x + y), any(frames.code), any(frames.is_inlined)) "
                          "FROM stacks WHERE %s GROUP BY id ORDER BY priority DESC LIMIT %d",
                          merging->selection->rows, MOST_STACKS + 1))
        return FALSE;
    for (guint i = 0; i < stacks->len; i++) {
        const Stack *stack = &g_array_index(stacks, Stack, i);
        stack->leaf->ns += fmax(stack->ns, reading.threshold);
        /* A profile counts a stack's samples in 32 bits. */
        merging->sample_period_ns = fmax(merging->sample_period_ns, ceil(stack->leaf->ns / G_MAXUINT32));
        g_hash_table_insert(merging->frames, GSIZE_TO_POINTER(stack->id),
                            GUINT_TO_POINTER(stack->leaf->index + 1));
    }
    pl_merging_put_number(merging, "sample_period_ns", merging->sample_period_ns);
    for (gint64 id = 0; id < tree->frames->len; id++) {
        const PlStackFrame *frame = tree->frames->pdata[id];
        pl_merging_put(merging, "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?, ?)", "iittirit", id,
                       frame->caller ? (gint64)frame->caller->index : -1, frame->function, frame->line,
                       (gint64)frame->is_inlined, round(frame->ns / merging->sample_period_ns),
                       (gint64)frame->code, frame->library);
    }
    return TRUE;
}
