#include "capture/attach/stop.h"

#include "base/error.h"
#include "capture/attach/rights.h"
#include "capture/attach/seccomp.h"
#include "capture/attach/traps.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STOPPING_US = 1000000, /* for all threads to stop, after which those that have are let go */
    LATE_US = 5000000,     /* and for the rest, whose system calls may still have to be mended */
    LISTING_US = 100,
    WATCHDOG_SECONDS = 10, /* for all of one stop */
    FIRST_RESPITE_US = 1000,
    LAST_RESPITE_US = 2048000,
};

/* In memory that the tracer shares with the recorder. */
typedef struct {
    gboolean is_done;
    gint64 result;
    PlStopToll toll;
    char error[1024];
} Report;

typedef enum { STOPPED, EXITED, LATE } Arrival;

static Arrival await_stop(PlTracee *tracee, gint64 deadline, PlStopToll *toll)
{
    for (;;) {
        PlTrap trap = pl_trap_await(tracee->tid, deadline);
        if (trap.kind == PL_TRAP_LATE)
            return LATE;
        if (trap.kind == PL_TRAP_EXITED || !pl_tracee_load(tracee))
            return EXITED;
        /* Even a signal that is ignored wakes a traced thread. */
        if (trap.kind != PL_TRAP_JOB_STOP && !pl_tracee_undo_interruption(tracee) &&
            trap.kind == PL_TRAP_STOP) {
            toll->has_interrupted = TRUE;
            toll->interrupted_call = pl_tracee_system_call(tracee);
        }
        if (trap.kind != PL_TRAP_SIGNAL)
            return STOPPED;
        ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
        ptrace(PTRACE_CONT, tracee->tid, NULL, (long)trap.signal);
    }
}

/* The first thread comes last and is let go first, since ignored signals are queued while it is traced. */
static gboolean interrupt_unseen(pid_t pid, GHashTable *seen, GArray *interrupted, GError **error)
{
    g_autoptr(GArray) tids = pl_process_threads(pid);
    for (guint i = tids->len; i--;) {
        PlTracee tracee = { .tid = g_array_index(tids, pid_t, i) };
        if (!g_hash_table_add(seen, GINT_TO_POINTER(tracee.tid)))
            continue;
        if (ptrace(PTRACE_SEIZE, tracee.tid, NULL, (long)PTRACE_O_TRACESYSGOOD) == 0) {
            ptrace(PTRACE_INTERRUPT, tracee.tid, NULL, NULL);
            g_array_append_val(interrupted, tracee);
        } else if (!pl_process_thread_has_exited(tracee.tid)) {
            return pl_trace_rights_fail(pid, error);
        }
    }
    return TRUE;
}

/* Leaves in @interrupted only the threads that are late. */
static void collect_stopped(PlStop *stop, GArray *interrupted, gint64 deadline, PlStopToll *toll)
{
    guint late = 0;
    for (guint i = 0; i < interrupted->len; i++) {
        PlTracee tracee = g_array_index(interrupted, PlTracee, i);
        Arrival arrival = await_stop(&tracee, deadline, toll);
        if (arrival == STOPPED)
            g_array_append_val(stop->tracees, tracee);
        else if (arrival == LATE)
            g_array_index(interrupted, PlTracee, late++) = tracee;
    }
    g_array_set_size(interrupted, late);
}

/* A listing can miss a thread while another exits, so only the kernel's count is trusted. */
static gboolean has_all_threads(const PlStop *stop)
{
    pid_t pid = stop->process->pid;
    return pl_process_status_number(pid, "Threads") <= stop->tracees->len + pl_process_thread_has_exited(pid);
}

/* Whatever the outcome, the tracees are those that have stopped, and the @late those that are yet to. */
static gboolean stop_threads(PlStop *stop, GArray *late, PlStopToll *toll, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gint64 deadline = g_get_monotonic_time() + STOPPING_US;
    for (;; g_usleep(LISTING_US)) {
        gboolean is_allowed = interrupt_unseen(stop->process->pid, seen, late, error);
        collect_stopped(stop, late, deadline, toll);
        if (!is_allowed)
            return FALSE;
        if (!pl_process_lives(stop->process))
            return pl_fail(error, "it has ended, or executed another program");
        if (!late->len && has_all_threads(stop))
            return TRUE;
        if (g_get_monotonic_time() >= deadline)
            return pl_fail(
                error, "one of its threads does not stop, as it may be waiting for a device or for a child "
                       "of vfork; try again later");
    }
}

static void check_sandboxes(PlStop *stop, guint32 metrics)
{
    PL_EACH_TRACEE (tracee, stop) {
        gboolean may_restart;
        pl_seccomp_check(tracee->tid, metrics, &may_restart, stop->sandbox ? NULL : &stop->sandbox);
        if (!may_restart)
            pl_tracee_avoid_restart_call(tracee);
    }
}

static void resume_threads(PlStop *stop)
{
    for (guint i = stop->tracees->len; i--;) {
        PlTracee *tracee = &g_array_index(stop->tracees, PlTracee, i);
        if (stop->transfer_resumed)
            pl_tracee_finish_transfer(tracee, stop->process, stop->transfer_resumed);
        ptrace(PTRACE_DETACH, tracee->tid, NULL, NULL);
    }
    g_array_set_size(stop->tracees, 0);
}

static void resume_late_threads(PlStop *stop, GArray *late, guint32 metrics, PlStopToll *toll)
{
    for (gint64 deadline = g_get_monotonic_time() + LATE_US;
         late->len && g_get_monotonic_time() < deadline;) {
        collect_stopped(stop, late, g_get_monotonic_time(), toll);
        check_sandboxes(stop, metrics);
        resume_threads(stop);
        g_usleep(FIRST_RESPITE_US);
    }
}

static PlWorkOutcome try_once(const PlProcess *process, PlStoppedWork work, Report *report, GError **error)
{
    g_autoptr(GArray) tracees = g_array_sized_new(FALSE, FALSE, sizeof(PlTracee), 1), ranges = NULL;
    g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(PlTracee));
    g_autoptr(GArray) signal_frames = g_array_new(FALSE, FALSE, sizeof(PlSignalFrame));
    PlStop stop = { .process = process, .tracees = tracees, .signal_frames = signal_frames };
    PlWorkOutcome outcome = PL_WORK_FAILED;
    gint64 began = g_get_monotonic_time();
    gboolean is_stopped = stop_threads(&stop, late, &report->toll, error);
    check_sandboxes(&stop, work.metrics);
    if (is_stopped) {
        stop.ranges = ranges = pl_process_ranges(process->pid);
        PL_EACH_TRACEE (tracee, &stop)
            pl_signal_frames_find(process, ranges, tracee, signal_frames);
        outcome = work.run(&stop, work.data, &report->result, error);
    }
    resume_threads(&stop);
    report->toll.longest_us = MAX(report->toll.longest_us, g_get_monotonic_time() - began);
    resume_late_threads(&stop, late, work.metrics, &report->toll);
    g_clear_error(&stop.sandbox);
    return outcome;
}

/* Its exit lets go of any thread that it still holds. */
static G_NORETURN void trace(const PlProcess *process, PlStoppedWork work, Report *report)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGALRM, SIG_DFL);
    setsid();
    setpriority(PRIO_PROCESS, 0,
                PRIO_MIN); /* If we may, as the process waits while we wait for a processor. */
    PlWorkOutcome outcome = PL_WORK_PUT_OFF;
    for (gulong respite_us = 0; outcome == PL_WORK_PUT_OFF && respite_us <= LAST_RESPITE_US;
         respite_us = MAX(2 * respite_us, FIRST_RESPITE_US)) {
        g_usleep(respite_us);
        alarm(WATCHDOG_SECONDS);
        g_autoptr(GError) error = NULL;
        outcome = try_once(process, work, report, &error);
        if (error)
            g_strlcpy(report->error, error->message, sizeof report->error);
    }
    report->is_done = outcome == PL_WORK_DONE;
    syscall(SYS_exit_group, 0);
    g_assert_not_reached();
}

gboolean pl_stop_for(const PlProcess *process, PlStoppedWork work, gint64 *result, PlStopToll *toll,
                     GError **error)
{
    Report *report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED)
        return pl_fail(error, "cannot start a tracer: %s", g_strerror(errno));
    *report = (Report){ .toll = *toll, .error = "the tracer was killed, or took too long; try again" };
    pid_t tracer = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (tracer == 0)
        trace(process, work, report);
    if (tracer < 0)
        g_snprintf(report->error, sizeof report->error, "cannot start a tracer: %s", g_strerror(errno));
    int status = 0;
    while (tracer > 0 && waitpid(tracer, &status, 0) < 0 && errno == EINTR)
        continue;
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS)
        g_strlcpy(report->error,
                  "perflaw runs under a seccomp filter that forbids ptrace; run it outside that",
                  sizeof report->error);
    *toll = report->toll;
    *result = report->result;
    gboolean is_done = report->is_done || pl_fail(error, "%s", report->error);
    munmap(report, sizeof *report);
    return is_done;
}

gboolean pl_stop_is_inside(const PlStop *stop, guint64 start, guint64 end)
{
    PL_EACH_TRACEE (tracee, stop)
        if (pl_tracee_pc(tracee) >= start && pl_tracee_pc(tracee) < end)
            return TRUE;
    return FALSE;
}

gboolean pl_stop_may_return_to(const PlStop *stop, const PlTracee *tracee, guint64 start, guint64 end)
{
    for (guint i = 0; i < stop->signal_frames->len; i++) {
        const PlSignalFrame *frame = &g_array_index(stop->signal_frames, PlSignalFrame, i);
        if ((!tracee || frame->tracee == tracee) && frame->pc >= start && frame->pc < end)
            return TRUE;
    }
    return FALSE;
}
