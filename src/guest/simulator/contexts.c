#include "guest/simulator/contexts.h"

#include "guest/simulator/guest_reads.h"
#include "guest/simulator/shadow_stack.h"

#include <pub_tool_oset.h>

enum { FRAMES_COMPARED = 8 };

typedef struct {
    Addr low, high;
} Extent;

/* All but the extent are stale while it runs. */
typedef struct {
    Extent extent;
    PlShadowStack stack;
    PlRunningCounts counts;
    PlCallInput *input;
} Context;

static Context *running;
static OSet *suspended; /* No two overlap. */
static Addr *left_at;   /* by thread: the stack pointer that it last switched away from */

static Word compare_extents(const void *key, const void *element)
{
    const Extent *a = key, *b = element;
    return a->high < b->low ? -1 : a->low > b->high;
}

void pl_contexts_init(void)
{
    left_at = pl_allocate(VG_N_THREADS * sizeof *left_at);
    suspended = VG_(OSetGen_Create)(0, compare_extents, VG_(malloc), "perflaw", VG_(free));
}

static Context *take_overlapping(Addr low, Addr high)
{
    return VG_(OSetGen_Remove)(suspended, &(Extent){ low, high });
}

static void run(Context *context)
{
    running = context;
    pl_counts = context->counts;
    pl_instructions_elsewhere -= pl_counts.instructions;
    pl_input_exchange(context->input);
    pl_shadow_stack_use(context->stack);
}

static Context *stop(void)
{
    Context *context = running;
    running = NULL;
    context->input = pl_input_exchange(NULL);
    context->stack = pl_shadow;
    context->counts = pl_counts;
    pl_instructions_elsewhere += pl_counts.instructions;
    return context;
}

static void discard_running(bool are_calls_whole)
{
    pl_shadow_stack_unwind(~(Addr)0, PL_MISSING, are_calls_whole);
    Context *context = stop();
    VG_(free)(context->stack.frames);
    VG_(OSetGen_FreeNode)(suspended, context);
}

/* Any other that was on the same memory has been abandoned. */
static void put_aside(Context *context, Addr sp)
{
    Addr base = context->stack.frames->sp;
    context->extent = (Extent){ sp < base ? sp : base, base };
    for (Context *stale; (stale = take_overlapping(context->extent.low, base));) {
        run(stale);
        discard_running(false);
    }
    VG_(OSetGen_Insert)(suspended, context);
}

void pl_contexts_suspend(ThreadId thread)
{
    if (!running)
        return;
    uint64_t unsettled;
    VG_(get_shadow_regs_area)(thread, (UChar *)&unsettled, 1, 0, sizeof unsettled);
    pl_shadow_stack_settle(&unsettled);
    VG_(set_shadow_regs_area)(thread, 1, 0, sizeof unsettled, (const UChar *)&unsettled);
    put_aside(stop(), VG_(get_SP)(thread));
}

static bool has_moved_by(const Context *context, Addr shift)
{
    unsigned compared = 0;
    for (const PlShadowFrame *frame = context->stack.top; frame->arc && compared < FRAMES_COMPARED; frame--) {
        if (frame->sp <= context->extent.low)
            continue;
        if (pl_guest_load(frame->sp + shift, sizeof(Addr)) != frame->arc->return_address)
            return false;
        compared++;
    }
    return compared;
}

/* Go copies a stack that has grown too small, and returns from the call that left it. The copy is known by
 * its return addresses. */
static Context *take_moved(Addr sp)
{
    Addr old = left_at[VG_(get_running_tid)()], shift = sp - sizeof(Addr) - old;
    Context *context = VG_(OSetGen_Lookup)(suspended, &(Extent){ old, old });
    if (!context || context->extent.low != old || !has_moved_by(context, shift))
        return NULL;
    for (PlShadowFrame *frame = context->stack.frames; frame <= context->stack.top; frame++)
        frame->sp += shift;
    return take_overlapping(old, old);
}

static void resume(Addr sp)
{
    Context *context = take_overlapping(sp, sp);
    if (!context && !(context = take_moved(sp))) {
        context = VG_(OSetGen_AllocNode)(suspended, sizeof *context);
        *context = (Context){ .stack = pl_shadow_stack_new(sp) };
    }
    run(context);
    pl_shadow_stack_unwind(sp, PL_MISSING, true);
}

void pl_contexts_resume(ThreadId thread)
{
    resume(VG_(get_SP)(thread));
}

void pl_on_stack_switch(PlGuestState *state, Addr to)
{
    Addr from = pl_guest_sp(state);
    pl_shadow_stack_settle(pl_unsettled(state));
    if (to >= from && to <= pl_shadow.frames->sp) {
        pl_shadow_stack_unwind(to, PL_MISSING, true);
        return;
    }
    put_aside(stop(), from);
    resume(to);
    left_at[VG_(get_running_tid)()] = from;
}

/* Either the stack reaches higher than was known, or it was only the lower end of another. */
PL_RARE static void rise_above_base(Addr sp)
{
    Context *other = take_overlapping(sp, sp);
    if (other) {
        discard_running(false);
        run(other);
        pl_shadow_stack_unwind(sp, PL_MISSING, true);
    } else {
        pl_shadow.top_sp = pl_shadow.frames->sp = sp;
    }
}

static void rise_to(Addr sp, uint64_t result)
{
    pl_shadow_stack_unwind(sp, result, true);
    if (pl_unlikely(sp > pl_shadow.top_sp))
        rise_above_base(sp);
}

__attribute__((flatten)) void pl_on_return(PlGuestState *state)
{
    pl_shadow_stack_settle(pl_unsettled(state));
    rise_to(pl_guest_sp(state), pl_guest_result(state));
}

__attribute__((flatten)) void pl_on_entry(PlGuestState *state, uint64_t site)
{
    pl_shadow_stack_settle(pl_unsettled(state));
    if (pl_unlikely(pl_guest_sp(state) > pl_shadow.top_sp))
        rise_to(pl_guest_sp(state), PL_MISSING);
    pl_shadow_stack_enter(state, site, pl_guest_sp(state));
}

uint64_t pl_contexts_instructions(void)
{
    return pl_instructions_elsewhere;
}

void pl_contexts_publish(void)
{
    VG_(OSetGen_ResetIter)(suspended);
    for (const Context *context; (context = VG_(OSetGen_Next)(suspended));)
        pl_shadow_stack_charge(&context->stack, context->counts.instructions);
    pl_counted_arcs_publish(pl_instructions_elsewhere);
}

void pl_contexts_finish(void)
{
    for (Context *context; (context = take_overlapping(0, ~(Addr)0));) {
        run(context);
        discard_running(true);
    }
    pl_contexts_publish();
}

void pl_contexts_restart(void)
{
    pl_instructions_elsewhere = 0;
    pl_counted_arcs_restart();
}
