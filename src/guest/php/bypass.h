/* SPDX-License-Identifier: MIT
 * bypass.h: keeps functions that are not selected from paying for those that are.
 *
 * Once there is an observer, the engine compiles every call and return to a slower handler that looks for it.
 * Where the name in the source shows that no selected function can be meant, we put the usual handler back.
 */
#pragma once

#include <php.h>

typedef void (*PlOnBypassed)(const zend_function *function);

/** @endings is as in PlAgent. Call it during start-up. */
void pl_php_bypass_start(const char *endings, PlOnBypassed on_bypassed);
