/* SPDX-License-Identifier: MIT */
#include "guest/agent/hooks.h"

#include "guest/agent/busy.h"
#include "guest/agent/epoch.h"
#include "guest/agent/execs.h"
#include "guest/agent/extensions.h"
#include "guest/agent/faults.h"
#include "guest/agent/forks.h"
#include "guest/agent/loader.h"
#include "guest/agent/measure.h"
#include "guest/agent/meters.h"
#include "guest/agent/objects.h"
#include "guest/agent/patch.h"
#include "guest/agent/region_api.h"
#include "guest/agent/runs.h"
#include "guest/agent/stubs.h"
#include "guest/agent/unwinders.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>

/* libc's own code for the functions that we stand in for. */
static void (*originals[PL_HOOK_COUNT])(void);

static long our_execve(void *path, void *argv, void *environment)
{
    void *arguments[] = { path, argv, environment, NULL, NULL };
    return pl_exec(originals[PL_HOOK_EXECVE], arguments, 2, path);
}

static long our_fexecve(void *descriptor, void *argv, void *environment)
{
    void *arguments[] = { descriptor, argv, environment, NULL, NULL };
    return pl_exec(originals[PL_HOOK_FEXECVE], arguments, 2, NULL);
}

static long our_execveat(void *folder, void *path, void *argv, void *environment, void *flags)
{
    void *arguments[] = { folder, path, argv, environment, flags };
    return pl_exec(originals[PL_HOOK_EXECVEAT], arguments, 3, path);
}

static int our_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    return pl_faults_sigaction((PlSigaction)originals[PL_HOOK_SIGACTION], signal, action, old);
}

static int our_fork(void)
{
    return pl_fork_amid_work((int (*)(void))originals[PL_HOOK_FORK]);
}

typedef long (*StartUp)(long, long, long, long, long, long);

/* Nothing comes between the hook and the function that stands in. */
static __thread PlExtensionId starting;

static long start_interpreter(long a, long b, long c, long d, long e, long f)
{
    PlExtensionId id = starting;
    bool loads_after = pl_session->extensions[id].loads_after;
    if (!loads_after)
        pl_extensions_load(id);
    long result = ((StartUp)originals[PL_HOOK_INTERPRETER + id])(a, b, c, d, e, f);
    if (loads_after)
        pl_extensions_load(id);
    return result;
}

static int succeed(void)
{
    return 0;
}

static bool find_object(uint64_t address, struct dl_find_object *found)
{
    return (pl_settings.is_attached ? pl_unwinders_find_own : pl_objects_find_trampoline)(address, found);
}

static void enter_sandbox(PlSandbox level)
{
    if (level > pl_sandbox)
        pl_sandbox = level;
    pl_settings.times_every_call = false;
    pl_session_lose(PL_LOSS_SANDBOX);
    pl_epoch_advance();
}

/* libseccomp and others learn what the kernel offers from calls that must fail, and restrict nothing: strict
 * mode with flags, or a filter that is not there. */
static void on_seccomp(unsigned operation, unsigned flags, uint64_t filter)
{
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !filter)
        enter_sandbox(PL_NO_CLOCK);
    else if (operation == SECCOMP_SET_MODE_FILTER && filter)
        enter_sandbox(PL_NO_SYSTEM_CALLS);
}

static void on_prctl(int option, uint64_t value, uint64_t filter)
{
    if (option == PR_SET_SECCOMP && value == SECCOMP_MODE_FILTER)
        on_seccomp(SECCOMP_SET_MODE_FILTER, 0, filter);
    else if ((option == PR_SET_SECCOMP && value == SECCOMP_MODE_STRICT) ||
             (option == PR_SET_TSC && value == PR_TSC_SIGSEGV))
        enter_sandbox(PL_NO_CLOCK);
}

static void on_syscall(const PlEntry *entry)
{
    uint64_t number = pl_cpu_argument(entry, 0), first = pl_cpu_argument(entry, 1),
             second = pl_cpu_argument(entry, 2), third = pl_cpu_argument(entry, 3);
    if (number == SYS_prctl)
        on_prctl((int)first, second, third);
    else if (number == SYS_seccomp)
        on_seccomp(first, second, third);
    else if (number != SYS_futex && number != SYS_gettid && number != SYS_io_uring_enter)
        pl_epoch_advance();
}

void pl_hooks_calibrate(void)
{
    if (!(pl_patch_has_probes() || pl_region_api_is_open()) ||
        __atomic_exchange_n(&pl_session->calibrated, true, __ATOMIC_RELAXED))
        return;
    for (unsigned round = 0; round < PL_CALIBRATION_ROUNDS; round++)
        pl_calibration_round();
}

/* Waiting for a plan can take a second, which is no cost of the call that loads the library. */
static void update_objects(void)
{
    uint64_t totals[PL_METRIC_COUNT];
    PlWork work = { 0, totals };
    bool is_watched = pl_thread->top && pl_sandbox != PL_NO_CLOCK && pl_busy_begin(totals);
    if (is_watched)
        pl_work_begin(pl_thread, &work);
    pl_loader_update();
    if (is_watched) {
        pl_work_end(pl_thread, &work);
        pl_busy_end();
    }
}

/* The code that runs in place of the hooked function, or 0 to let that run. */
static uint64_t react(PlHook hook, PlEntry *entry)
{
    uint64_t first = pl_cpu_argument(entry, 0), second = pl_cpu_argument(entry, 1);
    switch (hook) {
    case PL_HOOK_LOADER:
        pl_epoch_advance();
        update_objects();
        pl_hooks_calibrate();
        return 0;
    case PL_HOOK_FIND_OBJECT:
        return find_object(first, (struct dl_find_object *)second) ? (uint64_t)succeed : 0;
    case PL_HOOK_ITERATE:
        entry->return_address = pl_stub_unwrap(entry->return_address);
        return pl_is_in_agent(entry->return_address) ? 0 : (uint64_t)pl_unwinders_iterate;
    case PL_HOOK_SIGACTION:
        return (int)first == SIGSEGV || (int)first == SIGBUS ? (uint64_t)our_sigaction : 0;
    case PL_HOOK_FORK:
        return pl_is_busy() && pl_thread->slab && !pl_sandbox ? (uint64_t)our_fork : 0;
    case PL_HOOK_EXECVE:
        return (uint64_t)our_execve;
    case PL_HOOK_FEXECVE:
        return (uint64_t)our_fexecve;
    case PL_HOOK_EXECVEAT:
        return (uint64_t)our_execveat;
    case PL_HOOK_EXIT:
        pl_run_end((uint8_t)first);
        return 0;
    case PL_HOOK_INTERPRETER ... PL_HOOK_LAST_INTERPRETER:
        starting = hook - PL_HOOK_INTERPRETER;
        return (uint64_t)start_interpreter;
    case PL_HOOK_PRCTL:
        on_prctl((int)first, second, pl_cpu_argument(entry, 2));
        return 0;
    case PL_HOOK_SYSCALL:
        on_syscall(entry);
        return 0;
    case PL_HOOK_ASKS_CALLER:
        /* A measured function has jumped here. Its measurement is the price of the true answer. */
        entry->return_address = pl_stub_unwrap(entry->return_address);
        return 0;
    default:
        pl_epoch_advance();
        return 0;
    }
}

PlResume pl_hook_enter(PlHook hook, PlEntry *entry, uint64_t resume)
{
    if (hook >= PL_HOOK_ALLOC_FIRST) {
        bool needs_stub = pl_meters_enter(hook, entry) && !pl_is_stub(entry->return_address);
        return (PlResume){ resume, needs_stub ? pl_stub_for(entry->return_address) : 0 };
    }
    uint64_t substitute = react(hook, entry);
    if (!substitute)
        return (PlResume){ resume, 0 };
    originals[hook] = (void (*)(void))resume;
    return (PlResume){ substitute, 0 };
}
