/* SPDX-License-Identifier: MIT
 * stacks.h: the observed calls that have not returned yet. Each fiber has its own. None of it is in PHP's
 * heap, so it shows in no memory_get_usage() and counts against no memory_limit. */
#pragma once

#include "guest/wire/extension.h"

#include <php.h>

typedef struct {
    const zend_execute_data *frame;
    uint64_t id; /* 0 if it is not being measured */
    uint32_t site;
} PlOpenCall;

/** Starts to follow switches between fibers. */
void pl_php_stacks_start(const PlRegionApi *api);

/** The innermost call of the running fiber, or NULL. */
const PlOpenCall *pl_php_top(void);

/** Room for a call above the top one, or NULL. */
PlOpenCall *pl_php_push(void);

/** Takes the call of @frame off, and returns its id or 0. Calls above it are cancelled. */
uint64_t pl_php_pop(const zend_execute_data *frame);

/** Cancels all calls of the running fiber, which a fatal error has left behind. */
void pl_php_forget_calls(void);
