#include "capture/attach/traps.h"

#include "capture/attach/process.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

enum { SYSTEM_CALL_MARK = 0x80, EVENT_SHIFT = 8, POLL_NS = 10000000 };

static PlTrap trap_of(int status)
{
    if (status >> EVENT_SHIFT == PTRACE_EVENT_STOP)
        return (PlTrap){ .kind = (guint8)status == SIGTRAP ? PL_TRAP_STOP : PL_TRAP_JOB_STOP };
    return status == (SIGTRAP | SYSTEM_CALL_MARK) ? (PlTrap){ .kind = PL_TRAP_SYSTEM_CALL }
                                                  : (PlTrap){ PL_TRAP_SIGNAL, status };
}

PlTrap pl_trap_await(pid_t tid, gint64 deadline)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (;;) {
        siginfo_t info = { 0 };
        if (waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
            return (PlTrap){ .kind = PL_TRAP_EXITED };
        if (info.si_pid && info.si_code == CLD_TRAPPED)
            return trap_of(info.si_status);
        if (info.si_pid) {
            waitpid(tid, NULL, __WALL | WNOHANG);
            return (PlTrap){ .kind = PL_TRAP_EXITED };
        }
        if (g_get_monotonic_time() >= deadline)
            return (PlTrap){ .kind = PL_TRAP_LATE };
        /* The end of a first thread is not reported while others live. */
        if (sigtimedwait(&child, NULL, &(struct timespec){ .tv_nsec = POLL_NS }) < 0 &&
            pl_process_thread_has_exited(tid))
            return (PlTrap){ .kind = PL_TRAP_EXITED };
    }
}
