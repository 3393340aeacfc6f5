/* SPDX-License-Identifier: MIT
 * execs.h: the programs that are being executed, so that none goes missing without a word.
 *
 * A process posts a notice before it executes a program. The notice is taken down if that fails, or by the
 * agent in the new program. One that stays up names a program that was not recorded. */
#pragma once

#include <stdint.h>

enum { PL_EXECS = 256, PL_MAX_EXEC_PATH = 1000 };

/* Why the agent was not passed on. */
typedef enum {
    PL_EXEC_UNHINDERED,
    PL_EXEC_IN_SANDBOX,
    PL_EXEC_AS_OTHER_USER,
    PL_EXEC_WITHOUT_AGENT_FILE,
    PL_EXEC_WITHOUT_SEGMENT,
    PL_EXEC_WITHOUT_ADDRESS_SPACE,
    PL_EXEC_OBSTACLES
} PlExecObstacle;

typedef struct {
    uint32_t owner;     /* as of a slab; 0 for a free notice */
    uint32_t posted_at; /* the session's tick, once the notice is whole; before that 0 */
    uint32_t pid;       /* as the process itself knows it */
    uint32_t obstacle;
    char path[PL_MAX_EXEC_PATH];
} PlExec;
