/* SPDX-License-Identifier: MIT */
#include "guest/agent/stubs.h"

#include "guest/agent/callers.h"
#include "guest/agent/objects.h"
#include "guest/agent/session.h"
#include "guest/agent/stub_count.h"

enum { MOST_PROBES = 64 };

#pragma GCC visibility push(hidden)
extern const char pl_stubs[];
extern uint64_t pl_stubs_returns[];
#pragma GCC visibility pop

static uint32_t hash(uint64_t return_address)
{
    return (return_address * 0x9e3779b97f4a7c15ULL) >> 40;
}

uint64_t pl_stub_at_hand(uint64_t return_address)
{
    uint64_t first = hash(return_address) % PL_STUBS;
    bool is_found = return_address && pl_stubs_returns[first] == return_address;
    return is_found ? (uint64_t)(pl_stubs + first * PL_STUB_SIZE) : 0;
}

__attribute__((noinline)) uint64_t pl_stub_for(uint64_t return_address)
{
    if (!return_address) /* A coroutine's first function has nowhere to return to. */
        return 0;
    uint32_t index = hash(return_address);
    for (unsigned probe = 0; probe < MOST_PROBES; probe++, index++) {
        index %= PL_STUBS;
        const char *stub = pl_stubs + (uint64_t)index * PL_STUB_SIZE;
        uint64_t owner = __atomic_load_n(&pl_stubs_returns[index], __ATOMIC_RELAXED);
        if (!owner && !pl_caller_bears_stub(return_address))
            return 0;
        if (!owner && pl_claim(&pl_stubs_returns[index], &owner, return_address)) {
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

void pl_stubs_log_all(void)
{
    for (uint64_t i = 0; i < PL_STUBS; i++)
        if (pl_stubs_returns[i])
            pl_session_log((PlCodeEntry){ .address = (uint64_t)(pl_stubs + i * PL_STUB_SIZE),
                                          .value = pl_stubs_returns[i] });
}

static uint64_t index_of(uint64_t address)
{
    return (address - (uint64_t)pl_stubs) / PL_STUB_SIZE;
}

bool pl_is_stub(uint64_t address)
{
    return index_of(address) < PL_STUBS;
}

uint64_t pl_stub_unwrap(uint64_t return_address)
{
    return pl_is_stub(return_address) ? pl_stubs_returns[index_of(return_address)] : return_address;
}

static struct {
    uint64_t start, end, get_cfa;
} former_libunwind;

void pl_stubs_remember_unwinder(const PlPlan *plan, uint64_t bias)
{
    if (!plan->libunwind_get_cfa)
        return;
    former_libunwind.start = bias + plan->start;
    former_libunwind.end = bias + plan->end;
    former_libunwind.get_cfa = bias + plan->libunwind_get_cfa;
}

typedef uint64_t (*GetCfa)(struct _Unwind_Context *context);

/* NULL unless @address is in Savannah's libunwind. */
static GetCfa libunwind_get_cfa(uint64_t address)
{
    uint64_t bias;
    const PlPlan *plan = pl_objects_plan_at(address, &bias);
    if (plan)
        return plan->libunwind_get_cfa ? (GetCfa)(bias + plan->libunwind_get_cfa) : NULL;
    return address >= former_libunwind.start && address < former_libunwind.end
               ? (GetCfa)former_libunwind.get_cfa
               : NULL;
}

__attribute__((used)) _Unwind_Reason_Code pl_stub_personality(int version, _Unwind_Action actions,
                                                              _Unwind_Exception_Class kind,
                                                              struct _Unwind_Exception *exception,
                                                              struct _Unwind_Context *context)
{
    (void)version, (void)kind, (void)exception;
    GetCfa get_cfa = libunwind_get_cfa((uint64_t)__builtin_return_address(0));
    if (actions & _UA_CLEANUP_PHASE && get_cfa) {
        /* It is 1 or 2 past the caller's stack pointer, by the version. */
        uint64_t *return_address = (uint64_t *)(get_cfa(context) & -(2 * PL_STUB_STACK_SKEW)) - 1;
        if (pl_is_stub(*return_address))
            *return_address = pl_stub_unwrap(*return_address);
    }
    return _URC_CONTINUE_UNWIND;
}
