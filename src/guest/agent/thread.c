/* SPDX-License-Identifier: MIT */
#include "guest/agent/thread.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { MOST_THREADS = 2 * PL_MAX_SLABS, LIVENESS_CHECKS = 4 };

PlThread pl_no_thread;
__thread PlThread *pl_thread = &pl_no_thread;
static __thread uint32_t failed_at_tick;

static PlThread *threads;
/* Not wiped by fork, so a child never hands out the entry that its first thread still points to. */
static uint32_t used, next_check;

bool pl_threads_init(void)
{
    threads = threads ? threads : pl_map(0, MOST_THREADS * sizeof *threads);
    return threads && pl_syscall(SYS_madvise, threads, MOST_THREADS * sizeof *threads, MADV_WIPEONFORK) == 0;
}

void pl_threads_forget_slabs(void)
{
    for (PlThread *thread = threads; thread < threads + used && thread < threads + MOST_THREADS; thread++) {
        pl_hardware_close(&thread->hardware);
        pl_copy(thread, &pl_no_thread, offsetof(PlThread, owner));
    }
}

static bool is_gone(int tid)
{
    return !pl_sandbox && !pl_in_borrowed_memory() &&
           pl_syscall(SYS_tgkill, pl_syscall(SYS_getpid), tid, 0) == -ESRCH;
}

/* The dynamic loader resets thread-locals when glibc gives an ended thread's stack to a new one. In a process
 * that was attached to nothing does, so the new thread goes on with the old one's entry, under the old id. */
static bool may_be_passed_on(const PlThread *thread)
{
    if (!pl_settings.is_attached)
        return false;
    const PlThread *theirs = NULL;
    struct iovec to = { &theirs, sizeof theirs },
                 from = { (char *)&pl_thread + (thread->owner - pl_cpu_thread_pointer()), sizeof theirs };
    long result = pl_syscall(SYS_process_vm_readv, pl_syscall(SYS_gettid), &to, 1, &from, 1);
    return result == sizeof theirs ? theirs == thread : result != -EFAULT;
}

static bool take_over(PlThread *thread)
{
    /* The id is set last and so read first, or we could pair a living heir's id with the owner before it. */
    int tid = pl_load(&thread->tid);
    /* Of several takers, the one that clears the id wins. */
    return tid && (thread->owner == pl_cpu_thread_pointer() || (is_gone(tid) && !may_be_passed_on(thread))) &&
           pl_claim(&thread->tid, &tid, 0);
}

/* A thread that had our thread pointer has surely ended; of a few others we ask the kernel. */
static PlThread *inherit(void)
{
    uint32_t count = pl_load(&used);
    count = count < MOST_THREADS ? count : MOST_THREADS;
    for (PlThread *thread = threads; thread < threads + count; thread++)
        if (thread->owner == pl_cpu_thread_pointer() && take_over(thread))
            return thread;
    for (unsigned check = 0; check < LIVENESS_CHECKS && check < count; check++) {
        PlThread *thread = &threads[__atomic_fetch_add(&next_check, 1, __ATOMIC_RELAXED) % count];
        if (take_over(thread))
            return thread;
    }
    return NULL;
}

static PlThread *create(void)
{
    if (pl_sandbox)
        return NULL;
    if (pl_thread == &pl_no_thread) {
        if (pl_load(&used) >= MOST_THREADS)
            return NULL;
        uint32_t index = __atomic_fetch_add(&used, 1, __ATOMIC_ACQ_REL);
        if (index >= MOST_THREADS)
            return NULL;
        pl_thread = &threads[index];
    }
    uint32_t *owner;
    pl_thread->slab = pl_session_take_slab(pl_session_own_pid(), &owner);
    return pl_thread->slab ? pl_thread : NULL;
}

static PlThread *adopt(uint32_t tick)
{
    /* A stack that is used again may have brought an entry from an earlier session, which no other can take.
     */
    PlThread *thread = pl_settings.is_attached && pl_thread != &pl_no_thread ? pl_thread : inherit();
    if (thread && !thread->slab) /* It has been in an earlier session. */
        pl_thread = thread;
    if (!thread || !thread->slab)
        thread = create();
    if (!thread) {
        failed_at_tick = tick;
        return NULL;
    }

    thread->owner = pl_cpu_thread_pointer();
    thread->top = NULL;
    thread->epoch = thread->may_load = 0;
    for (unsigned i = 0; i < PL_READY_FRAMES; i++)
        thread->ready[i].probe = NULL;
    thread->random += thread->owner ^ pl_session->token ^ (uint64_t)thread->slab * tick;
    if (!pl_sandbox) {
        pl_hardware_open(&thread->hardware);
        /* The id of a child of vfork would have the entry taken from its parent, but for may_be_passed_on().
         */
        bool is_unknown = !pl_settings.is_attached && pl_in_borrowed_memory();
        pl_store(&thread->tid, is_unknown ? 0 : (int)pl_syscall(SYS_gettid));
    }
    thread->counters = thread->slab->counters;
    return pl_thread = thread;
}

PlThread *pl_thread_adopt(void)
{
    uint32_t tick = pl_session->tick;
    if (failed_at_tick == tick || !pl_session_is_live())
        return NULL;
    if (pl_sandbox)
        return adopt(tick);
    /* A handler that forked now would leave two processes with one slab. */
    uint64_t mask = pl_block_signals();
    PlThread *thread = adopt(tick);
    pl_restore_signals(mask);
    return thread;
}
