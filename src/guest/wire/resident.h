/* SPDX-License-Identifier: MIT
 * resident.h: an agent that the recorder has put into a running process, where it stays for good.
 *
 * The dynamic loader does not know of it, since its locks and the allocator's may be held by any thread. The
 * recorder maps it, calls it and writes its patches, each time with all threads stopped. */
#pragma once

#include "guest/wire/session.h"

#include <stdbool.h>

#define PL_RESIDENT_SECTION "pl_resident"

enum { PL_MAX_OBJECTS = 4096 };

/* The program or a library. */
typedef struct {
    struct link_map *map; /* NULL in a free entry */
    const PlPlan *plan;   /* Other threads read an entry only while this is set. */
    uint64_t bias;
    char *area;
    bool is_loaded;
} PlLoadedObject;

/* The section holds this. Its pointers are the process's. Calls return a negated errno if they fail. */
typedef struct {
    /** Maps the session from the file @descriptor, and closes that. Returns its address. */
    long (*map_session)(long descriptor);
    /** Joins that session as the run @run, and builds an area for each of `objects` that has a plan. */
    long (*join)(uint64_t token, uint64_t run, const void *loader_state);
    /** Forgets the session, if there is one. The patches must be out, and no thread at work in the agent. */
    long (*release)(void);
    char *stack_top; /* for those three */

    PlSession **session; /* Its address is the same for all sessions. */
    PlLoadedObject *objects;
    uint32_t *object_count;
    const uint32_t *patchers; /* threads that may be changing code, or the table of objects */
    uint64_t *libc_lookups;   /* by PlLookup */
    void (*own_lookups[PL_LOOKUP_COUNT])(void);
    const char *transfer_resumed, *transfer_end; /* see guest/agent/x86_64/transfer.S */

    uint64_t spare_code; /* from where the recorder makes its calls */
    uint64_t busy_mark;  /* where it lies from the thread pointer; set on joining */
    uint64_t is_whole;   /* The recorder sets this when it has mapped all of the agent. */
} PlResident;
