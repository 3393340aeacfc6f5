/* shadow_stack.h: the calls that are under way on one of the program's stacks.
 *
 * A call begins when control reaches the start of its function, by whatever way. It ends when the stack
 * pointer rises above its return address, which covers tail calls, exceptions and longjmp alike. */
#pragma once

#include "guest/simulator/accesses.h"
#include "guest/simulator/counts.h"
#include "guest/simulator/measured_calls.h"
#include "guest/simulator/passes.h"

typedef struct {
    Addr sp; /**< where its return address is */
    PlCountedArc *arc;
    uint64_t charged_until;   /**< the stack's instructions, when its arc was last charged */
    PlMeasuredCall *measured; /**< or NULL */
    uint64_t began;
    uint32_t site;
    uint32_t owner; /**< the site that answers for its loads */
} PlShadowFrame;

/** Its first frame stands for no call, and has the highest stack pointer that it is known to reach. */
typedef struct {
    PlShadowFrame *frames, *top, *last; /**< The third is the last that there is room for. */
    Addr top_sp;                        /**< Translated code compares the stack pointer with this. */
} PlShadowStack;

/** The one that is in use. */
extern PlShadowStack pl_shadow;
/** All that the process has run is this plus the instructions in pl_counts. */
extern uint64_t pl_instructions_elsewhere;

/** Empties @unsettled (see counts.h) into the counts. Call it before the top frame changes. */
static inline void pl_shadow_stack_settle(uint64_t *unsettled)
{
    pl_counts.instructions += (uint32_t)*unsettled;
    pl_load_tallies[pl_shadow.top->owner].loaded += *unsettled >> PL_UNSETTLED_BYTES_SHIFT;
    *unsettled = 0;
}

PlShadowStack pl_shadow_stack_new(Addr sp);
/** Makes @stack the one in use. */
void pl_shadow_stack_use(PlShadowStack stack);

/** Control has reached the start of @site, and no frame lies below @sp. */
void pl_shadow_stack_enter(const PlGuestState *state, uint32_t site, Addr sp);

/** Ends the calls below @sp. See pl_measured_call_end() for the rest. */
void pl_shadow_stack_unwind(Addr sp, uint64_t result, bool are_whole);

/** Charges the arcs of @stack for its calls so far, when it has run @instructions. */
void pl_shadow_stack_charge(const PlShadowStack *stack, uint64_t instructions);
