#include "guest/simulator/shadow_stack.h"

enum { FIRST_ROOM = 8 };

PlShadowStack pl_shadow;
uint64_t pl_instructions_elsewhere;

PlShadowStack pl_shadow_stack_new(Addr sp)
{
    PlShadowFrame *frames = pl_allocate(FIRST_ROOM * sizeof *frames);
    frames->sp = sp;
    return (PlShadowStack){ frames, frames, frames + FIRST_ROOM - 1, sp };
}

static void set_top(PlShadowFrame *top)
{
    pl_shadow.top = top;
    pl_shadow.top_sp = top->sp;
    pl_trace.site = (uint64_t)top->owner << PL_ACCESS_SITE_SHIFT;
}

void pl_shadow_stack_use(PlShadowStack stack)
{
    pl_shadow = stack;
    set_top(stack.top);
}

PL_RARE static PlShadowFrame *grow(void)
{
    size_t room = pl_shadow.last - pl_shadow.frames + 1;
    pl_shadow.frames = pl_reallocate(pl_shadow.frames, 2 * room * sizeof *pl_shadow.frames);
    pl_shadow.last = pl_shadow.frames + 2 * room - 1;
    return pl_shadow.frames + room - 1;
}

static inline void end_call(const PlShadowFrame *frame, uint64_t result, bool is_whole)
{
    frame->arc->instructions += pl_counts.instructions - frame->charged_until;
    if (frame[-1].measured)
        pl_measured_call_add_callee(frame[-1].measured, frame->site, pl_counts.instructions - frame->began);
    if (pl_unlikely(frame->measured))
        pl_measured_call_end(frame->measured, frame->arc, result, is_whole);
}

void pl_shadow_stack_unwind(Addr sp, uint64_t result, bool are_whole)
{
    PlShadowFrame *top = pl_shadow.top;
    for (; top->sp < sp && top->arc; top--)
        end_call(top, top->sp + sizeof(Addr) == sp ? result : PL_MISSING, are_whole);
    set_top(top);
}

static inline PlCountedArc *count_call(uint32_t site, uint32_t parent, Addr sp)
{
    PlCountedArc *arc = pl_counted_arc(site, parent, *(const Addr *)sp);
    arc->calls++;
    pl_simulated_sites[site].indexed_calls++;
    return arc;
}

/* A stub that leads to a function which is counted itself is no call of its own. */
static void forget_stub(void)
{
    const PlShadowFrame *stub = pl_shadow.top;
    pl_simulated_sites[stub->site].is_passed_over = true;
    stub->arc->calls -= stub->arc->calls > 0;
    stub->arc->instructions -= stub->arc->instructions ? stub->charged_until - stub->began : 0;
    if (stub->measured)
        pl_measured_call_end(stub->measured, stub->arc, PL_MISSING, false);
    set_top(pl_shadow.top - 1);
}

/* The top frame has jumped to @site. Returns whether that begins a new frame. A loop back to a function's own
 * start is no call. Functions that jump to one another in a circle make calls, but go on in their first
 * frames, or those would pile up without end. */
__attribute__((noinline)) static bool jump_needs_frame(uint32_t site, Addr sp)
{
    const PlSimulatedSite *jumper = &pl_simulated_sites[pl_shadow.top->site];
    if (jumper->is_library && jumper->function == pl_simulated_sites[site].function)
        forget_stub();
    PlShadowFrame *top = pl_shadow.top, *earlier = top;
    while (earlier->arc && earlier->sp == sp && earlier->site != site)
        earlier--;
    if (!earlier->arc || earlier->sp != sp)
        return true;
    if (earlier != top)
        count_call(site, top->site, sp)->is_tail_call = true;
    for (; top > earlier; top--)
        end_call(top, PL_MISSING, true);
    set_top(top);
    return false;
}

void pl_shadow_stack_enter(const PlGuestState *state, uint32_t site, Addr sp)
{
    bool is_library = pl_simulated_sites[site].is_library;
    if ((is_library &&
         (pl_shadow.top->owner != pl_shadow.top->site || pl_simulated_sites[site].is_passed_over)) ||
        (pl_unlikely(sp == pl_shadow.top_sp) && !jump_needs_frame(site, sp)))
        return;
    PlShadowFrame *parent = pl_unlikely(pl_shadow.top == pl_shadow.last) ? grow() : pl_shadow.top;
    PlCountedArc *arc = count_call(site, parent->site, sp);
    arc->is_tail_call = sp == parent->sp && parent->arc;
    uint64_t now = pl_counts.instructions;
    parent[1] = (PlShadowFrame){ sp, arc, now, NULL, now, site, is_library ? parent->owner : site };
    set_top(parent + 1);
    if (pl_unlikely(!--arc->countdown))
        parent[1].measured = pl_measured_call_begin(arc, state, pl_instructions_elsewhere + now);
}

void pl_shadow_stack_charge(const PlShadowStack *stack, uint64_t instructions)
{
    for (PlShadowFrame *frame = stack->top; frame->arc; frame--) {
        frame->arc->instructions += instructions - frame->charged_until;
        frame->charged_until = instructions;
    }
}
