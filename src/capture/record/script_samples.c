#include "capture/record/script_samples.h"

/* Outside any function of the script, as at start-up. */
#define FRAME_INTERPRETER "[interpreter]"

/* The frame of the node at @place, or NULL if the node makes no sense. Sets @run. */
static PlStackFrame *frame_of(const PlRecording *recording, PlStacks *stacks, guint32 place, guint32 *run)
{
    const PlContext *nodes = recording->shared.session->contexts.nodes;
    guint32 sites[PL_MOST_CONTEXT_DEPTH + 1], depth = 0;
    guint64 key = nodes[place].key;
    for (; key >> 32 && depth < G_N_ELEMENTS(sites); key = nodes[((key >> 32) - 1) % PL_CONTEXTS].key)
        sites[depth++] = (guint32)key;
    if (!key || key > recording->run_count)
        return NULL;
    *run = key;
    PlStackFrame *frame = depth ? NULL : pl_stacks_frame(stacks, NULL, FRAME_INTERPRETER, NULL, FALSE);
    while (depth--) {
        const PlProbeSite *site =
            sites[depth] < recording->sites->len ? recording->sites->pdata[sites[depth]] : NULL;
        frame = pl_stacks_frame(
            stacks, frame, site && site->function ? site->function->name : PL_FRAME_TRUNCATED, NULL, FALSE);
    }
    return frame;
}

static void add_samples(PlStacks *stacks, PlStackFrame *frame, guint32 run, guint64 samples)
{
    frame->samples += samples;
    frame->ns = (double)frame->samples * stacks->period_ns;
    if (run)
        g_array_append_vals(stacks->by_run, &(PlRunSamples){ frame, run, samples }, 1);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as one sampled stack. */
static PlStackFrame *copy_frame(PlStacks *stacks, const PlStackFrame *frame)
{
    PlStackFrame *copy = pl_stacks_frame(stacks, frame->caller ? copy_frame(stacks, frame->caller) : NULL,
                                         frame->function, frame->line, frame->is_inlined);
    copy->code = frame->code;
    copy->library = frame->library ? g_string_chunk_insert_const(stacks->strings, frame->library) : NULL;
    return copy;
}

static void add_native(PlStacks *stacks, PlStacks *native, const gboolean *has_script)
{
    guint64 all = 0;
    for (guint i = 0; i < native->by_run->len; i++) {
        const PlRunSamples *part = &g_array_index(native->by_run, PlRunSamples, i);
        ((PlStackFrame *)part->frame)->samples -= part->samples;
        if (!has_script[part->run]) {
            add_samples(stacks, copy_frame(stacks, part->frame), part->run, part->samples);
            all += part->samples;
        }
    }
    for (guint i = 0; i < native->frames->len; i++) {
        const PlStackFrame *frame = native->frames->pdata[i];
        if (frame->samples)
            add_samples(stacks, copy_frame(stacks, frame), 0, frame->samples);
    }
    stacks->stride = all ? native->stride : 1;
}

PlStacks *pl_script_samples_merge(PlRecording *recording, PlStacks *native)
{
    PlContexts *tree = &recording->shared.session->contexts;
    if (!tree->count)
        return native;
    PlStacks *stacks = pl_stacks_new();
    stacks->period_ns = tree->period_ns;
    stacks->stride = 1;
    stacks->were_unasked = TRUE;
    stacks->are_of_whole_program = !native || native->are_of_whole_program;
    g_autofree gboolean *has_script = g_new0(gboolean, recording->run_count + 1);
    for (guint32 place = 0, run = 0; place < PL_CONTEXTS; place++) {
        guint64 *count = &tree->nodes[place].samples,
                samples = *count ? __atomic_exchange_n(count, 0, __ATOMIC_RELAXED) : 0;
        PlStackFrame *frame = samples ? frame_of(recording, stacks, place, &run) : NULL;
        if (frame) {
            add_samples(stacks, frame, run, MIN(samples, G_MAXUINT32));
            has_script[run] = TRUE;
        }
    }
    if (native)
        add_native(stacks, native, has_script);
    pl_stacks_free(native);
    return stacks;
}
