/* SPDX-License-Identifier: MIT */
#include "guest/python/calls.h"

#include "guest/python/agent.h"
#include "guest/python/arguments.h"
#include "guest/python/generators.h"

#include <pthread.h>

enum {
    FIRST_ROOM = 64,
    ENTRIES_PER_QUESTION = 16,
    /* The agent's budget is by the call, and one call of a generator may be resumed without end. */
    MOST_MEASURED_RESUMPTIONS = 50000,
};

typedef struct {
    const PlPyFrame *frame;
    uint64_t id;
} OpenCall;

typedef struct {
    OpenCall *calls;
    uint32_t *sites; /* of those calls, as the agent samples them */
    uint32_t depth, room;
} Stack;

static __thread Stack thread_stack;
static pthread_key_t stack_owner;

static void free_stack(void *data)
{
    Stack *stack = data;
    free(stack->calls);
    free(stack->sites);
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
    stack->calls = calls ? calls : stack->calls;
    uint32_t *sites = realloc(stack->sites, room * sizeof *sites);
    stack->sites = sites ? sites : stack->sites;
    pthread_setspecific(stack_owner, stack);
    stack->room = calls && sites ? room : stack->room;
    return calls && sites;
}

bool pl_py_is_retired(PlPyFunction *function)
{
    if (!function->is_retired && ++function->entries % ENTRIES_PER_QUESTION == 0)
        function->is_retired = pl_agent.is_retired(function->site);
    return function->is_retired;
}

static void sample(const Stack *stack)
{
    if (pl_agent.sample)
        pl_agent.sample(stack->sites, stack->depth);
}

/* Keeps the time that measuring has just taken from passing for the program's. */
static void sample_own_work(void)
{
    static const uint32_t measuring = PL_SITE_MEASURING;
    if (pl_agent.sample)
        pl_agent.sample(&measuring, 1);
}

/* Samples then time it. Short calls are given up too, or a law would rest on those alone. */
static bool is_resumed_too_often(const PlPyFunction *function)
{
    return function->measured_resumptions >= MOST_MEASURED_RESUMPTIONS && pl_agent.sample;
}

static uint64_t begin(const PlPyFunction *function, uint32_t caller, const PlPyFrame *frame)
{
    uint64_t id = function->is_retired ? 0 : pl_agent.begin(function->site, caller);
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

void pl_py_enter(PlPyFunction *function, const PlPyFrame *frame, bool resumes)
{
    Stack *stack = &thread_stack;
    if (stack->depth == stack->room && !grow(stack))
        return;
    sample(stack);
    uint32_t depth = stack->depth++, caller = depth ? stack->sites[depth - 1] : 0;
    uint64_t id = resumes ? pl_py_generator_resumes(frame) : begin(function, caller, frame);
    function->open_calls++;
    stack->sites[depth] = function->site;
    stack->calls[depth] = (OpenCall){ frame, id };
    if (id)
        sample_own_work();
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
    sample(stack);
    function->open_calls--;
    uint64_t id = stack->calls[--stack->depth].id;
    if (!id)
        return;
    function->measured_resumptions += yields;
    if (!yields)
        pl_agent.api->end(id);
    else if (is_resumed_too_often(function))
        pl_agent.api->cancel(id);
    else
        pl_py_generator_yields(frame, function->site, id);
    sample_own_work();
}
