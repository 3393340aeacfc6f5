/* SPDX-License-Identifier: MIT
 * environment.h: two variables load the agent. It hides them from the program, and adds them again to the
 * environment of whatever the program executes, even an emptied one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/** The value of the session's variable in @environment, or NULL. */
const char *pl_environment_session(char *const *environment);

void pl_environment_hide(char **environment);

/** Whether @environment names no session, and we have the variables to give it. */
bool pl_environment_lacks_agent(char *const *environment);

/** The words of room that pl_environment_extend() needs. */
size_t pl_environment_room(char *const *environment);

/** Builds, in @room, a copy of @environment that loads the agent. */
void pl_environment_extend(char *const *environment, char **room);
