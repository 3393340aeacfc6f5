/* SPDX-License-Identifier: MIT
 * contexts.h: the sampled stacks of interpreted code, as a calling-context tree that all processes add to.
 *
 * The kernel's samples show only the interpreter, so these are counted from inside. The tree is a hash table,
 * and a node's id is its place there plus one. Nodes are only added, and without a lock. */
#pragma once

#include <stdint.h>

enum {
    PL_CONTEXT_BITS = 18,
    PL_CONTEXTS = 1 << PL_CONTEXT_BITS,
    PL_MOST_CONTEXT_DEPTH = 128,
    PL_SITE_TRUNCATED = UINT16_MAX,     /* stands for the outer part of a stack */
    PL_SITE_MEASURING = UINT16_MAX - 1, /* stands alone, for our own work */
};

/* In PlSite.retired: calls are missing from the stacks too, so their time passes for their callers'. */
enum { PL_RETIRED_UNSEEN = 2 };

/* A root has no parent, and the number of its run in place of a site. */
#define PL_CONTEXT_KEY(parent, site) ((uint64_t)(parent) << 32 | (site))

typedef struct {
    uint64_t key, samples;
} PlContext;

typedef struct {
    uint32_t period_ns; /* of a thread's CPU time; 0 if no samples are wanted */
    uint32_t period_ticks;
    _Alignas(64) uint32_t count;
    PlContext nodes[PL_CONTEXTS];
} PlContexts;
