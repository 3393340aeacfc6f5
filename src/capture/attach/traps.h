/* traps.h: waits for a traced thread to stop. SIGCHLD must be blocked.
 *
 * No stop is reaped, since the kernel would then drop the signal that caused it if the tracer died. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    enum {
        PL_TRAP_STOP,
        PL_TRAP_JOB_STOP,
        PL_TRAP_SYSTEM_CALL,
        PL_TRAP_SIGNAL,
        PL_TRAP_EXITED,
        PL_TRAP_LATE
    } kind;
    int signal; /**< The one that is about to be delivered. */
} PlTrap;

/** Gives up at @deadline, on the monotonic clock. */
PlTrap pl_trap_await(pid_t tid, gint64 deadline);
