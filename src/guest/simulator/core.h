/* core.h: the parts of Valgrind's core that all of the simulator uses. There is no C library here. */
#pragma once

#include "guest/agent/session.h"
#include "guest/wire/reads.h"
#include "guest/wire/simulation.h"

#include <pub_tool_basics.h>
/* The rest need that one first. */
#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_machine.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_threadstate.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>

/** Zeroed. Valgrind ends the process if there is no memory. */
static inline void *pl_allocate(size_t size)
{
    return VG_(calloc)("perflaw", 1, size);
}

static inline void *pl_reallocate(void *block, size_t size)
{
    return VG_(realloc)("perflaw", block, size);
}

/** Fibonacci hashing, of which the high bits are the good ones. */
static inline uint64_t pl_scatter(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15ULL;
}
