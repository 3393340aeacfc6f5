/* SPDX-License-Identifier: MIT */
#include "guest/agent/forks.h"

#include "guest/agent/hardware.h"
#include "guest/agent/thread.h"

#include <sys/mman.h>

/* More than any frame or call takes. */
enum { STRETCH_WORDS = 2048 };

/* The keys and countdowns, without the counts, which are the parent's. One more arc may be half added. */
static void copy_arcs(PlSlab *to, const PlSlab *from)
{
    for (uint32_t i = 0; i <= from->arc_count && i < PL_MAX_ARCS; i++) {
        uint32_t counter = from->arcs[i].counter % PL_COUNTERS;
        pl_copy(&to->arcs[i], &from->arcs[i], sizeof(PlArc));
        to->arcs[i].measured = to->arcs[i].rate_set_calls = to->arcs[i].indexed_calls = 0;
        to->arc_of_counter[counter] = from->arc_of_counter[counter];
        to->counters[counter].key = from->counters[counter].key;
        to->counters[counter].tally = (int64_t)PL_TALLY_COUNTDOWN(from->counters[counter].tally);
    }
    pl_store(&to->arc_count, from->arc_count);
}

/* An empty ring, but for a call that may be half written. */
static void copy_ring(PlSlab *to, const PlSlab *from)
{
    for (uint64_t word = from->head; word < from->head + STRETCH_WORDS; word++)
        to->ring[word % PL_RING_WORDS] = from->ring[word % PL_RING_WORDS];
    to->head = to->tail = from->head;
}

/* Frames are never cleared, so none lies past a stretch of zeros. */
static void copy_scratch(PlSlab *to, const PlSlab *from)
{
    size_t end = offsetof(PlScratch, frames) / sizeof(uint64_t) + STRETCH_WORDS;
    for (size_t word = 0; word < end && word < PL_SCRATCH_WORDS; word++) {
        to->scratch[word] = from->scratch[word];
        if (from->scratch[word] && word + STRETCH_WORDS > end)
            end = word + STRETCH_WORDS;
    }
}

static int fork_with(int (*original_fork)(void), PlSlab *copy, uint32_t *owner)
{
    PlThread *thread = pl_thread, kept;
    pl_copy(&kept, thread, sizeof kept);
    copy_ring(copy, thread->slab);
    copy_scratch(copy, thread->slab);
    copy_arcs(copy, thread->slab);
    int child = original_fork();
    if (child == 0) {
        pl_syscall(SYS_mremap, copy, sizeof *copy, sizeof *copy, MREMAP_MAYMOVE | MREMAP_FIXED, kept.slab);
        pl_copy(thread, &kept, sizeof kept);
        thread->tid = (int)pl_syscall(SYS_gettid);
        pl_hardware_open(&thread->hardware);
    } else {
        pl_syscall(SYS_munmap, copy, sizeof *copy);
    }
    if (child <= 0)
        pl_store(owner, pl_session_own_pid());
    return child;
}

int pl_fork_amid_work(int (*original_fork)(void))
{
    /* Until the child signs for the slab, it must outlive the parent. */
    uint32_t *owner;
    PlSlab *copy = pl_session_take_slab(PL_OWNER_UNKNOWN, &owner);
    if (!copy)
        return original_fork();
    uint64_t mask = pl_block_signals();
    int child = fork_with(original_fork, copy, owner);
    pl_restore_signals(mask);
    return child;
}
