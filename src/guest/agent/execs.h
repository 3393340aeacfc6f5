/* SPDX-License-Identifier: MIT
 * execs.h: passes the agent on to the programs that this one executes, or tells the recorder why not. */
#pragma once

#include <stddef.h>

enum { PL_EXEC_ARGUMENTS = 5 };

/** Calls @original, one of libc's exec functions, and returns what it does. Of its @arguments, the one at
 * @position is the environment. @path is the program's, or NULL. */
long pl_exec(void (*original)(void), void *arguments[PL_EXEC_ARGUMENTS], unsigned position, const char *path);

/** Takes down the notice that was posted for this program. */
void pl_exec_arrive(void);
