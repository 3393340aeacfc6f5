/* SPDX-License-Identifier: MIT */
#include "guest/agent/stubs.h"

#include "guest/agent/callers.h"
#include "guest/agent/session.h"
#include "guest/agent/stub_pools.h"

enum { MOST_PROBES = 64 };

#pragma GCC visibility push(hidden)
extern const char pl_stubs[], pl_libunwind_stubs[];
extern uint64_t pl_stubs_returns[], pl_libunwind_stubs_returns[];
#pragma GCC visibility pop
extern void _Unwind_RaiseException(void) __attribute__((weak, visibility("default")));

static enum { USUAL_UNWINDER, LIBUNWIND, TWO_UNWINDERS } unwinder;

static uint32_t hash(uint64_t return_address)
{
    return (return_address * 0x9e3779b97f4a7c15ULL) >> 40;
}

__attribute__((noinline)) static uint64_t find(const char *pool, uint64_t *returns, uint32_t count,
                                               uint64_t return_address)
{
    uint32_t index = hash(return_address);
    for (unsigned probe = 0; probe < MOST_PROBES; probe++, index++) {
        index &= count - 1;
        const char *stub = pool + (uint64_t)index * PL_STUB_SIZE;
        uint64_t owner = __atomic_load_n(&returns[index], __ATOMIC_RELAXED);
        if (!owner && !pl_caller_bears_stub(return_address))
            return 0;
        if (!owner && pl_claim(&returns[index], &owner, return_address)) {
            pl_session_log((PlCodeEntry){ .address = (uint64_t)stub, .value = return_address });
            (void)*(const volatile char *)stub; /* Take the page fault now, not in the measured call. */
            return (uint64_t)stub;
        }
        if (owner == return_address)
            return (uint64_t)stub;
    }
    pl_session_lose(PL_LOSS_NO_STUB);
    return 0;
}

uint64_t pl_stub_at_hand(uint64_t return_address)
{
    uint64_t first = hash(return_address) % PL_STUBS;
    bool is_found = return_address && unwinder == USUAL_UNWINDER && pl_stubs_returns[first] == return_address;
    return is_found ? (uint64_t)(pl_stubs + first * PL_STUB_SIZE) : 0;
}

uint64_t pl_stub_for(uint64_t return_address)
{
    if (!return_address) /* A coroutine's first function has nowhere to return to. */
        return 0;
    if (unwinder == USUAL_UNWINDER)
        return find(pl_stubs, pl_stubs_returns, PL_STUBS, return_address);
    if (unwinder == LIBUNWIND)
        return find(pl_libunwind_stubs, pl_libunwind_stubs_returns, PL_LIBUNWIND_STUBS, return_address);
    pl_session_lose(PL_LOSS_TWO_UNWINDERS);
    return 0;
}

static uint64_t index_in(const char *pool, uint64_t address)
{
    return (address - (uint64_t)pool) / PL_STUB_SIZE;
}

bool pl_is_stub(uint64_t address)
{
    return index_in(pl_stubs, address) < PL_STUBS ||
           index_in(pl_libunwind_stubs, address) < PL_LIBUNWIND_STUBS;
}

uint64_t pl_stub_unwrap(uint64_t return_address)
{
    if (index_in(pl_stubs, return_address) < PL_STUBS)
        return pl_stubs_returns[index_in(pl_stubs, return_address)];
    if (pl_is_stub(return_address))
        return pl_libunwind_stubs_returns[index_in(pl_libunwind_stubs, return_address)];
    return return_address;
}

void pl_stubs_meet_libunwind(uint64_t start, uint64_t end)
{
    uint64_t thrower = (uint64_t)_Unwind_RaiseException;
    unwinder = thrower >= start && thrower < end ? LIBUNWIND : TWO_UNWINDERS;
}
