/* SPDX-License-Identifier: MIT
 * contexts.h: the sampled stacks of interpreted code, as a calling-context tree that all processes add to.
 *
 * The kernel's samples show only the interpreter, so these are counted from inside. Nodes are only added,
 * and without a lock, so two that have the same parent may have the same site. */
#pragma once

#include <stdint.h>

enum {
    PL_CONTEXTS = 1 << 18,
    PL_MOST_CONTEXT_DEPTH = 128,
    PL_SITE_TRUNCATED = UINT16_MAX,     /* stands for the outer part of a stack */
    PL_SITE_MEASURING = UINT16_MAX - 1, /* stands alone, for our own work */
};

/* In PlSite.retired: samples miss its calls too, so their self time passes for their callers'. */
enum { PL_RETIRED_UNSEEN = 2 };

/* Node 0 is the root. Its children have the number of a run in place of a site. */
typedef struct {
    uint32_t site, parent, first_child, next_sibling; /* The last two are 0 if there is none. */
    uint64_t samples;
} PlContext;

typedef struct {
    uint32_t period_ns; /* of a thread's CPU time; 0 if no samples are wanted */
    uint32_t period_ticks;
    _Alignas(64) uint32_t count; /* without the root */
    PlContext nodes[PL_CONTEXTS];
} PlContexts;
