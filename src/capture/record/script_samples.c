#include "capture/record/script_samples.h"

#include "capture/sample/events.h"

/* Outside any function of the script, as at start-up. */
#define FRAME_INTERPRETER "<interpreter>"

/* The frame of the node at @place, or NULL if the node makes no sense. Sets @run. */
static PlStackFrame *frame_of(const PlRecording *recording, PlStacks *stacks, guint32 place, guint32 *run)
{
    const PlContext *nodes = recording->shared.session->contexts.nodes;
    guint32 sites[PL_MOST_CONTEXT_DEPTH + 1], depth = 0;
    const PlContext *node = &nodes[place];
    for (; node->parent && depth < G_N_ELEMENTS(sites); node = &nodes[node->parent % PL_CONTEXTS])
        sites[depth++] = node->site;
    *run = node->site;
    if (node->parent || !*run || *run > recording->run_count)
        return NULL;
    if (depth && *sites == PL_SITE_MEASURING)
        return pl_stacks_frame(stacks, NULL, PL_FRAME_PROBES, NULL, FALSE);
    PlStackFrame *frame = depth ? NULL : pl_stacks_frame(stacks, NULL, FRAME_INTERPRETER, NULL, FALSE);
    while (depth--) {
        const PlProbeSite *site =
            sites[depth] < recording->sites->len ? recording->sites->pdata[sites[depth]] : NULL;
        frame = pl_stacks_frame(
            stacks, frame, site && site->function ? site->function->name : PL_FRAME_TRUNCATED, NULL, FALSE);
    }
    return frame;
}

PlStacks *pl_script_samples_merge(PlRecording *recording, PlStacks *native)
{
    PlContexts *tree = &recording->shared.session->contexts;
    if (!tree->count)
        return native;
    PlStacks *stacks = native ? native : pl_stacks_new();
    stacks->period_ns = PL_SAMPLE_PERIOD_NS;
    stacks->stride = stacks->frames->len ? stacks->stride : 1;
    for (guint32 place = 1, count = tree->count; place <= MIN(count, PL_CONTEXTS - 1); place++) {
        guint64 *samples = &tree->nodes[place].samples;
        PlRunSamples part = { .samples = *samples ? __atomic_exchange_n(samples, 0, __ATOMIC_RELAXED) : 0 };
        PlStackFrame *frame = part.samples ? frame_of(recording, stacks, place, &part.run) : NULL;
        if (!frame)
            continue;
        part.frame = frame;
        frame->samples += part.samples;
        frame->ns = (double)frame->samples * stacks->period_ns;
        g_array_append_val(stacks->by_run, part);
    }
    return stacks;
}
