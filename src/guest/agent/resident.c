/* SPDX-License-Identifier: MIT
 * What the recorder calls in a process that it attaches to. See guest/wire/resident.h. */
#include "guest/wire/resident.h"

#include "guest/agent/arcs.h"
#include "guest/agent/busy.h"
#include "guest/agent/faults.h"
#include "guest/agent/hooks.h"
#include "guest/agent/loader.h"
#include "guest/agent/objects.h"
#include "guest/agent/patch.h"
#include "guest/agent/runs.h"
#include "guest/agent/stubs.h"
#include "guest/agent/unwinders.h"

#include <errno.h>
#include <linux/prctl.h>
#include <sys/mman.h>

enum { STACK_BYTES = 32 << 10 };

static _Alignas(16) char stack[STACK_BYTES];
static PlResident resident;

/* Code that is on its way out may look at the session at any time, so one mapping replaces another at once.
 * It is unlocked while it has no rights, or mlockall() would have all of it brought into memory. */
static long replace_session(int flags, long descriptor)
{
    size_t size = sizeof(PlSession);
    long memory = pl_syscall(SYS_mmap, 0, size, PROT_NONE, flags | MAP_NORESERVE, descriptor);
    if (pl_failed(memory))
        return memory;
    pl_syscall(SYS_munlock, memory, size);
    long result = pl_syscall(SYS_mprotect, memory, size, PROT_READ | PROT_WRITE);
    if (!result)
        result = pl_session
                     ? pl_syscall(SYS_mremap, memory, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, pl_session)
                     : memory;
    if (pl_failed(result))
        pl_syscall(SYS_munmap, memory, size);
    else
        pl_session = (PlSession *)result;
    return result;
}

static long map_session(long descriptor)
{
    long result = replace_session(MAP_SHARED, descriptor);
    pl_syscall(SYS_close, descriptor);
    return result;
}

static long join(uint64_t token, uint64_t run, const void *loader_state)
{
    int clock_mode = PR_TSC_ENABLE;
    pl_syscall(SYS_prctl, PR_GET_TSC, &clock_mode);
    if (clock_mode != PR_TSC_ENABLE)
        return -ETIME;
    pl_settings.is_attached = true;
    pl_sandbox = PL_NO_SANDBOX; /* The recorder has read the filters. */
    if (!pl_session_enter(token))
        return -ESTALE;
    if (!pl_threads_init())
        return -ENOMEM;
    resident.busy_mark = (uint64_t)pl_busy_place() - pl_cpu_thread_pointer();
    pl_loader_take_over(loader_state);
    pl_stubs_log_all();
    pl_run_begin_as(run);
    if (pl_patch_has_hook(PL_HOOK_SIGACTION) && !pl_session->careful)
        pl_faults_init();
    pl_hooks_calibrate();
    return 0;
}

static long release(void)
{
    if (!pl_session)
        return 0;
    pl_run_end(PL_RUN_REPLACED);
    pl_faults_step_out();
    pl_loader_let_go();
    pl_threads_forget_slabs();
    pl_arcs_restart_indices();
    pl_settings = (PlSettings){ .is_attached = true };
    long result = replace_session(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return pl_failed(result) ? result : 0;
}

__attribute__((used, section(PL_RESIDENT_SECTION))) static PlResident resident = {
    .map_session = map_session,
    .join = join,
    .release = release,
    .stack_top = stack + STACK_BYTES,
    .session = &pl_session,
    .objects = pl_objects,
    .object_count = &pl_object_count,
    .patchers = &pl_patchers,
    .libc_lookups = pl_libc_lookups,
    .own_lookups = { [PL_LOOKUP_FIND_OBJECT] = (void (*)(void))pl_unwinders_find_object,
                     [PL_LOOKUP_ITERATE] = (void (*)(void))pl_unwinders_iterate },
    .transfer_resumed = pl_transfer_resumed,
    .transfer_end = pl_transfer_end,
};
