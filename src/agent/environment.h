/* SPDX-License-Identifier: MIT
 * environment.h: two variables load the agent. It hides them from the program, and adds them again to the
 * environment of whatever the program executes, even an emptied one. */
#pragma once

#include <stddef.h>

/** The value of the session's variable in @environment, or NULL. */
const char *pl_environment_session(char *const *environment);

void pl_environment_hide(char **environment);

/** The words of room that pl_environment_extend() needs, or 0 if @environment is to be left as it is. */
size_t pl_environment_room(char *const *environment);

/** Builds, in @room, a copy of @environment that loads the agent. */
void pl_environment_extend(char *const *environment, char **room);
