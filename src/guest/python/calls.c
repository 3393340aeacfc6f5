/* SPDX-License-Identifier: MIT */
#include "guest/python/calls.h"

#include "guest/python/agent.h"
#include "guest/python/arguments.h"
#include "guest/python/generators.h"

#include <pthread.h>

enum { FIRST_ROOM = 64 };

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
    return function->is_retired || (function->is_retired = pl_agent.is_retired(function->site));
}

static uint64_t begin(uint32_t site, uint32_t caller, const PlPyFrame *frame)
{
    uint64_t id = pl_agent.begin(site, caller);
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
    if (pl_agent.sample)
        pl_agent.sample(stack->sites, stack->depth);
    uint32_t depth = stack->depth++;
    function->open_calls++;
    stack->sites[depth] = function->site;
    stack->calls[depth].frame = frame;
    stack->calls[depth].id = resumes ? pl_py_generator_resumes(frame)
                             : function->is_retired
                                 ? 0
                                 : begin(function->site, depth ? stack->sites[depth - 1] : 0, frame);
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
    uint64_t id = stack->calls[depth - 1].id;
    if (id && yields)
        pl_py_generator_yields(frame, function->site, id);
    else if (id)
        pl_agent.api->end(id);
    if (pl_agent.sample)
        pl_agent.sample(stack->sites, depth);
    stack->depth--;
    function->open_calls--;
}
