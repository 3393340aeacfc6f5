/* SPDX-License-Identifier: MIT
 * system.h: the little that the agent needs of a C library. Calling the real one could set errno, take a
 * lock, clobber a vector register or reach a probe. */
#pragma once

#include "guest/agent/x86_64/cpu.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>

#define PL_SYSCALL_(number, a, b, c, d, e, f, ...)                                                           \
    pl_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/** Returns the result, or a negated errno. */
#define pl_syscall(...) PL_SYSCALL_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

/** Stores @value in *@place if that holds *@expected; otherwise puts what it holds in *@expected. */
#define pl_claim(place, expected, value)                                                                     \
    __atomic_compare_exchange_n(place, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

#define pl_load(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define pl_store(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
/** For what the usual measured call never needs, to keep its path short. */
#define PL_RARE __attribute__((cold, noinline))
#define pl_unlikely(condition) __builtin_expect(!!(condition), 0)

static inline bool pl_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/** How far @later lies past @earlier, or 0. The clocks of two processors can disagree, and a signal handler
 * can move a total between two readings. */
static inline uint64_t pl_since(uint64_t later, uint64_t earlier)
{
    return (int64_t)(later - earlier) > 0 ? later - earlier : 0;
}

void pl_copy(void *to, const void *from, size_t size);
bool pl_same(const void *a, const void *b, size_t size);
size_t pl_length(const char *text);
/** What follows @prefix in @text, or NULL if it does not start so. */
const char *pl_after(const char *text, const char *prefix);

/** Writes @path, which is "" for the running program, into @room bytes at @to. False if it does not fit. */
bool pl_write_absolute_path(char *to, size_t room, const char *path);

/** Fresh private memory, at exactly @address unless that is 0. NULL on failure. */
void *pl_map(uint64_t address, size_t size);

/** The reading of one of clock_gettime's clocks, or 0. */
uint64_t pl_clock_ns(int clock);

/** Sleeps while *@word is @value, for at most @milliseconds. Signals do not cut that short. */
void pl_wait(uint32_t *word, uint32_t value, unsigned milliseconds);
void pl_sleep(unsigned milliseconds);

#define PL_SIGNAL_BIT(signal) (1ULL << ((signal)-1))
/** Blocks all signals but those of a fault, and returns the mask to restore. */
uint64_t pl_block_signals(void);
void pl_restore_signals(uint64_t mask);

/** Whether this is a child of vfork, which runs in its parent's memory. */
bool pl_in_borrowed_memory(void);
