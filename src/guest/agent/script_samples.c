/* SPDX-License-Identifier: MIT */
#include "guest/agent/script_samples.h"

#include <time.h>

static __thread uint64_t period_end_ns;
static __thread const PlSlab *clocks_slab; /* A forked child has another, and its clock starts again. */

static PlContext *node_at(PlContexts *tree, uint32_t id)
{
    return &tree->nodes[id % PL_CONTEXTS];
}

/* 0 if it is new, and the tree has @most nodes already. */
static uint32_t context_of(PlContexts *tree, uint32_t parent, uint32_t site, uint32_t most)
{
    uint32_t *first = &node_at(tree, parent)->first_child, id = pl_load(first);
    /* The bound holds even if the program has written over the tree. */
    for (uint32_t steps = 0; id && steps < PL_CONTEXTS; id = node_at(tree, id)->next_sibling, steps++)
        if (node_at(tree, id)->site == site)
            return id;
    if (pl_load(&tree->count) >= most)
        return 0;
    id = __atomic_add_fetch(&tree->count, 1, __ATOMIC_RELAXED);
    PlContext *node = node_at(tree, id);
    *node = (PlContext){ .site = site, .parent = parent };
    while (!pl_claim(first, &node->next_sibling, id))
        continue;
    return id;
}

/* That of the innermost @kept sites. */
static uint32_t context_of_stack(PlContexts *tree, uint32_t run, const uint32_t *sites, uint32_t depth,
                                 uint32_t kept, uint32_t most)
{
    uint32_t context = context_of(tree, 0, run, most);
    if (context && depth > kept)
        context = context_of(tree, context, PL_SITE_TRUNCATED, most);
    for (uint32_t i = depth < kept ? depth : kept; context && i-- > 0;)
        context = context_of(tree, context, sites[i], most);
    return context;
}

uint64_t pl_script_samples_take(const PlThread *thread, const uint32_t *sites, uint32_t depth)
{
    PlContexts *tree = &pl_session->contexts;
    uint64_t period = tree->period_ns, now = pl_sandbox ? 0 : pl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!period || !now)
        return UINT64_MAX;
    if (clocks_slab != thread->slab) /* With a random phase, short threads get their share too. */
        period_end_ns = pl_cpu_ticks() % period;
    clocks_slab = thread->slab;
    uint64_t samples = now < period_end_ns ? 0 : 1 + (now - period_end_ns) / period;
    period_end_ns += samples * period;
    /* The CPU clock takes a system call, but is never ahead of the wall's. */
    uint64_t due = pl_cpu_ticks() + (period_end_ns - now) * tree->period_ticks / period;
    uint32_t run = thread->slab->run;
    if (!samples || !run)
        return due;
    /* Part of the tree is kept for stacks that have only their innermost function. */
    uint32_t context = context_of_stack(tree, run, sites, depth, PL_MOST_CONTEXT_DEPTH, PL_CONTEXTS / 4 * 3);
    context = context ? context : context_of_stack(tree, run, sites, depth, 1, PL_CONTEXTS / 16 * 15);
    if (context)
        __atomic_fetch_add(&node_at(tree, context)->samples, samples, __ATOMIC_RELAXED);
    return due;
}
