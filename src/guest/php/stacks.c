/* SPDX-License-Identifier: MIT */
#include "guest/php/stacks.h"

#include <Zend/zend_observer.h>

enum { FIRST_ROOM = 16 };

typedef struct {
    PlOpenCall *calls;
    size_t depth, room;
} Stack;

static const PlRegionApi *region_api;
static Stack running;
static HashTable waiting; /* Stack *, by the address of its fiber's context */

/* PHP's tables do not mix their keys, and these addresses are aligned. */
static zend_ulong key_of(const zend_fiber_context *context)
{
    return (zend_ulong)context / sizeof(void *);
}

static void cut_down(Stack *stack, size_t depth)
{
    while (stack->depth > depth)
        region_api->cancel(stack->calls[--stack->depth].id);
}

static void discard(Stack *stack)
{
    cut_down(stack, 0);
    free(stack->calls);
}

static Stack take_waiting(const zend_fiber_context *context)
{
    Stack *kept = zend_hash_index_find_ptr(&waiting, key_of(context)), stack = { 0 };
    if (kept) {
        stack = *kept;
        free(kept);
        zend_hash_index_del(&waiting, key_of(context));
    }
    return stack;
}

static bool is_suspending(zend_fiber_context *from, const zend_fiber_context *to)
{
    if (from->kind != zend_ce_fiber)
        return from != EG(main_fiber_context);
    /* A fiber that starts or resumes another keeps its own caller; one that suspends has given that up. */
    const zend_fiber_context *caller = zend_fiber_from_context(from)->caller;
    return !caller || caller == to;
}

static void on_switch(zend_fiber_context *from, zend_fiber_context *to)
{
    /* While a fiber is suspended, its calls' time runs on, but the thread's other costs are not theirs. */
    if (is_suspending(from, to))
        for (size_t i = running.depth; i-- > 0;)
            region_api->detach(running.calls[i].id);
    Stack *kept = running.calls ? malloc(sizeof *kept) : NULL;
    if (kept) {
        *kept = running;
        zend_hash_index_update_ptr(&waiting, key_of(from), kept);
    } else {
        discard(&running);
    }
    running = take_waiting(to);
}

static void on_destroy(zend_fiber_context *context)
{
    Stack stack = take_waiting(context);
    discard(&stack);
}

void pl_php_stacks_start(const PlRegionApi *api)
{
    region_api = api;
    zend_hash_init(&waiting, 0, NULL, NULL, true);
    zend_observer_fiber_switch_register(on_switch);
    zend_observer_fiber_destroy_register(on_destroy);
}

const PlOpenCall *pl_php_top(void)
{
    return running.depth ? &running.calls[running.depth - 1] : NULL;
}

PlOpenCall *pl_php_push(void)
{
    if (running.depth == running.room) {
        size_t room = running.room ? 2 * running.room : FIRST_ROOM;
        PlOpenCall *calls = realloc(running.calls, room * sizeof *calls);
        if (!calls)
            return NULL;
        running.calls = calls;
        running.room = room;
    }
    return &running.calls[running.depth++];
}

uint64_t pl_php_pop(const zend_execute_data *frame)
{
    size_t depth = running.depth;
    while (depth && running.calls[depth - 1].frame != frame)
        depth--;
    if (!depth)
        return 0;
    cut_down(&running, depth);
    return running.calls[--running.depth].id;
}

void pl_php_forget_calls(void)
{
    cut_down(&running, 0);
}
