/* guest_state.h: the simulated processor's registers, and how its code uses the stack. */
#pragma once

#include "guest/simulator/core.h"

#include <libvex_guest_amd64.h>

typedef VexGuestAMD64State PlGuestState;

enum {
    PL_GUEST_SP = offsetof(PlGuestState, guest_RSP),
    PL_GUEST_FP = offsetof(PlGuestState, guest_RBP),
};

static inline uint64_t pl_guest_sp(const PlGuestState *state)
{
    return state->guest_RSP;
}

static inline uint64_t pl_guest_result(const PlGuestState *state)
{
    return state->guest_RAX;
}

static inline uint64_t pl_guest_thread_pointer(const PlGuestState *state)
{
    return state->guest_FS_CONST;
}

/** In the order of PL_READ_REGISTER, and then the two that only Go passes arguments in. */
static inline uint64_t pl_guest_register(const PlGuestState *state, uint64_t position)
{
    const ULong saved[] = { state->guest_RDX, state->guest_RSI, state->guest_RDI, state->guest_R8,
                            state->guest_R9,  state->guest_R10, state->guest_R11, state->guest_RCX,
                            state->guest_RAX, state->guest_RBX };
    return saved[position % (sizeof saved / sizeof *saved)];
}

/** The low half of one of the eight that carry arguments. */
static inline uint64_t pl_guest_vector(const PlGuestState *state, uint64_t index)
{
    return *(const uint64_t *)(&state->guest_YMM0 + index % 8);
}
