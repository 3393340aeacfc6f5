/* SPDX-License-Identifier: MIT */
#include "guest/agent/script_samples.h"

#include <time.h>

static __thread uint64_t look_at_tick, period_end_ns;
static __thread const PlSlab *clocks_slab; /* A forked child has another, and its clock starts again. */

bool pl_script_samples_may_be_due(void)
{
    return pl_sandbox != PL_NO_CLOCK && pl_cpu_ticks() >= look_at_tick;
}

/* 0 if it is new, and the tree has @most nodes already. */
static uint32_t context_of(PlContexts *tree, uint32_t parent, uint32_t site, uint32_t most)
{
    uint64_t key = PL_CONTEXT_KEY(parent, site);
    for (uint32_t tries = 0; tries < PL_CONTEXTS; tries++) {
        uint32_t place = ((key * 0x9e3779b97f4a7c15 >> (64 - PL_CONTEXT_BITS)) + tries) % PL_CONTEXTS;
        uint64_t found = pl_load(&tree->nodes[place].key);
        if (!found && pl_load(&tree->count) >= most)
            break;
        if (!found && pl_claim(&tree->nodes[place].key, &found, key))
            __atomic_fetch_add(&tree->count, 1, __ATOMIC_RELAXED);
        if (!found || found == key)
            return place + 1;
    }
    return 0;
}

/* That of the innermost @kept sites. */
static uint32_t context_of_stack(PlContexts *tree, uint32_t run, const uint32_t *sites, uint32_t depth,
                                 uint32_t kept, uint32_t most)
{
    uint32_t context = context_of(tree, 0, run, most);
    if (context && depth > kept)
        context = context_of(tree, context, PL_SITE_TRUNCATED, most);
    for (uint32_t i = depth > kept ? depth - kept : 0; context && i < depth; i++)
        context = context_of(tree, context, sites[i], most);
    return context;
}

void pl_script_samples_take(const PlThread *thread, const uint32_t *sites, uint32_t depth)
{
    PlContexts *tree = &pl_session->contexts;
    uint64_t period = tree->period_ns, now = pl_sandbox ? 0 : pl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!period || !now) {
        look_at_tick = UINT64_MAX;
        return;
    }
    if (clocks_slab != thread->slab) /* With a random phase, short threads get their share too. */
        period_end_ns = pl_cpu_ticks() % period;
    clocks_slab = thread->slab;
    uint64_t samples = now < period_end_ns ? 0 : 1 + (now - period_end_ns) / period;
    period_end_ns += samples * period;
    look_at_tick = pl_cpu_ticks() + (period_end_ns - now) * tree->period_ticks / period;
    uint32_t run = thread->slab->run;
    if (!samples || !run)
        return;
    /* Part of the tree is kept for stacks that have only their innermost function. */
    uint32_t context = context_of_stack(tree, run, sites, depth, PL_MOST_CONTEXT_DEPTH, PL_CONTEXTS / 4 * 3);
    context = context ? context : context_of_stack(tree, run, sites, depth, 1, PL_CONTEXTS / 16 * 15);
    if (context)
        __atomic_fetch_add(&tree->nodes[context - 1].samples, samples, __ATOMIC_RELAXED);
}
