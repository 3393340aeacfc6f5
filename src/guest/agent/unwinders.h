/* SPDX-License-Identifier: MIT
 * unwinders.h: shows unwinders an agent that the dynamic loader has not loaded.
 *
 * An exception may pass a stub long after the recorder has left and the patches are out. So the recorder also
 * points each unwinder's imports of libc's two look-ups at the functions here. */
#pragma once

#include "guest/wire/plan.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>

typedef int (*PlObjectVisitor)(struct dl_phdr_info *object, size_t size, void *data);

#pragma GCC visibility push(hidden)
extern uint64_t pl_libc_lookups[PL_LOOKUP_COUNT];
extern const char __ehdr_start[], _end[];
#pragma GCC visibility pop

static inline bool pl_is_in_agent(uint64_t address)
{
    return address >= (uint64_t)__ehdr_start && address < (uint64_t)_end;
}

/** Answers _dl_find_object if @address is in the agent or in any of its areas. */
bool pl_unwinders_find_own(uint64_t address, struct dl_find_object *found);

/** As _dl_find_object and dl_iterate_phdr, with the agent for a last object. */
int pl_unwinders_find_object(void *address, struct dl_find_object *found);
int pl_unwinders_iterate(PlObjectVisitor visit, void *data);
