/* SPDX-License-Identifier: MIT */
#include "guest/python/calls.h"

#include "guest/python/agent.h"
#include "guest/python/arguments.h"
#include "guest/python/generators.h"
#include "guest/python/retirement.h"
#include "guest/python/stacks.h"

#include <pthread.h>

enum {
    FIRST_ROOM = 64,
    /* The agent's budget is by the call, and one call of a generator may be resumed without end. */
    MOST_MEASURED_RESUMPTIONS = 50000,
};

typedef struct {
    const PlPyFrame *frame;
    uint64_t id, began, self_ticks;
    uint32_t site;
} OpenCall;

typedef struct {
    OpenCall *calls;
    uint32_t depth, room;
    uint64_t changed_at, sample_at; /* in ticks */
} Stack;

static __thread Stack thread_stack;
static pthread_key_t stack_owner;

static void free_stack(void *data)
{
    Stack *stack = data;
    free(stack->calls);
    *stack = (Stack){ 0 };
}

bool pl_py_calls_start(void)
{
    static bool has_key;
    return has_key || (has_key = pthread_key_create(&stack_owner, free_stack) == 0);
}

__attribute__((cold, noinline)) static bool grow(Stack *stack)
{
    uint32_t room = stack->room ? 2 * stack->room : FIRST_ROOM;
    OpenCall *calls = realloc(stack->calls, room * sizeof *calls);
    if (!calls)
        return false;
    pthread_setspecific(stack_owner, stack);
    stack->calls = calls;
    stack->room = room;
    return true;
}

/* The time since the stack last changed is the innermost call's own. */
static void charge_innermost(Stack *stack)
{
    uint64_t now = pl_agent.ticks();
    OpenCall *top = stack->depth ? &stack->calls[stack->depth - 1] : &(OpenCall){ 0 };
    top->self_ticks += now > stack->changed_at ? now - stack->changed_at : 0;
    stack->changed_at = now;
    if (now >= stack->sample_at)
        stack->sample_at = pl_py_sample(top->site, top->frame);
}

/* Keeps the time that measuring has just taken from passing for the program's. */
static void charge_own_work(Stack *stack)
{
    stack->changed_at = pl_agent.ticks();
    if (stack->changed_at >= stack->sample_at)
        stack->sample_at = pl_py_sample(PL_SITE_MEASURING, NULL);
}

/* Samples then time it. Short calls are given up too, or a law would rest on those alone. */
static bool is_resumed_too_often(const PlPyFunction *function)
{
    return function->measured_resumptions >= MOST_MEASURED_RESUMPTIONS && pl_agent.sample;
}

static uint32_t caller_of(const Stack *stack, const PlPyFrame *outer)
{
    const OpenCall *top = stack->depth ? &stack->calls[stack->depth - 1] : &(OpenCall){ 0 };
    uint32_t retired = top->frame == outer || pl_agent.keeps_probes ? 0 : pl_py_nearest_site(outer);
    return retired ? retired : top->site;
}

static uint64_t begin(const PlPyFunction *function, uint32_t caller, const PlPyFrame *frame)
{
    uint64_t id = pl_agent.begin(function->site, caller);
    if (id && is_resumed_too_often(function)) {
        pl_agent.api->cancel(id);
        return 0;
    }
    if (id && pl_agent.api->pause(id)) {
        pl_py_read_arguments(id, frame);
        pl_agent.api->resume(id);
    }
    return id;
}

void pl_py_enter(PlPyFunction *function, const PlPyFrame *frame, const PlPyFrame *outer, bool resumes)
{
    Stack *stack = &thread_stack;
    if (stack->depth == stack->room && !grow(stack))
        return;
    charge_innermost(stack);
    uint64_t id = resumes                ? pl_py_generator_resumes(frame)
                  : function->is_retired ? 0
                                         : begin(function, caller_of(stack, outer), frame);
    function->open_calls++;
    stack->calls[stack->depth++] =
        (OpenCall){ .frame = frame, .id = id, .began = stack->changed_at, .site = function->site };
    if (id)
        charge_own_work(stack);
}

static void end_measuring(const OpenCall *call, PlPyFunction *function, bool yields)
{
    function->measured_resumptions += yields;
    if (!yields)
        pl_agent.api->end(call->id);
    else if (is_resumed_too_often(function))
        pl_agent.api->cancel(call->id);
    else
        pl_py_generator_yields(call->frame, function->site, call->id);
}

void pl_py_leave(const PlPyFrame *frame, PlPyFunction *function, bool yields)
{
    Stack *stack = &thread_stack;
    uint32_t depth = stack->depth;
    while (depth && stack->calls[depth - 1].frame != frame)
        depth--;
    if (!depth)
        return;
    /* Those above belong to a greenlet that has been switched out. */
    while (stack->depth > depth)
        pl_agent.api->cancel(stack->calls[--stack->depth].id);
    charge_innermost(stack);
    const OpenCall *call = &stack->calls[--stack->depth];
    if (call->id) {
        end_measuring(call, function, yields);
        charge_own_work(stack);
    }
    function->open_calls--;
    /* The caller is judged as if the function had been retired all along. */
    uint64_t inherited_ticks =
        pl_py_retirement_weigh(function, call->began, stack->changed_at, call->self_ticks);
    if (inherited_ticks && stack->depth)
        stack->calls[stack->depth - 1].self_ticks += inherited_ticks;
}
