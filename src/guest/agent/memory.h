/* SPDX-License-Identifier: MIT
 * memory.h: reads the program's memory through pointers that may be wild.
 *
 * The kernel is asked once whether a page can be read, and the answer is kept until anything happens that
 * could change it. So a bad pointer raises no signal. Our fault handler is the net under that, for a page
 * that another thread or process takes away; while a fault would not reach it, the kernel does the reading.
 */
#pragma once

#include "guest/agent/thread.h"
#include "guest/wire/reads.h"

/** Call before each series of reads. */
void pl_memory_begin(PlThread *thread);

/** Whether the page of @address may be read with pl_cpu_guarded_load(). */
bool pl_memory_may_load(PlThread *thread, uint64_t address);

/** The same, if that is known without asking. */
bool pl_memory_knows_readable(const PlThread *thread, uint64_t address);

/** Whether something from @start up to @end is not mapped, as between a stack and the heap. It touches none
 * of it, and says no if it cannot ask the kernel. */
bool pl_memory_has_gap(PlThread *thread, uint64_t start, uint64_t end);

/** The number of @size bytes (1 to 8) at any @address, or PL_MISSING. */
__attribute__((noinline)) uint64_t pl_memory_load(PlThread *thread, uint64_t address, unsigned size);
