/* SPDX-License-Identifier: MIT
 * region_api.h: the functions that perflaw.h and interpreters' extensions call. */
#pragma once

#include "guest/agent/thread.h"
#include "guest/wire/extension.h"

/* Where the return address of the current function lies. */
#define PL_OWN_SLOT ((const uint64_t *)__builtin_dwarf_cfa() - 1)

/** Fills the section of perflaw.h, @size bytes at @address, in an object that has not run yet. */
void pl_region_api_open(uint64_t address, uint64_t size);

/** The same functions, for an extension. */
const PlRegionApi *pl_region_api_lend(void);

bool pl_region_api_is_open(void);

/** The calling thread, marked busy until pl_busy_end(); or NULL. */
PlThread *pl_region_api_enter(const void *stack);

/** As PlAgent.site. */
uint32_t pl_region_api_site(const char *text, PlNamedKind kind, const char *location);

/** As PlAgent.begin. */
uint64_t pl_region_api_begin(uint32_t site, uint32_t caller, const uint64_t *stack);
