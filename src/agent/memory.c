/* SPDX-License-Identifier: MIT */
#include "agent/memory.h"

#include "agent/faults.h"

#include <errno.h>
#include <sys/uio.h>

enum { WORD = sizeof(uint64_t), CHUNK_SIZE = PL_CHUNK_WORDS * WORD, UNREADABLE = 1 };

__attribute__((used)) const uint64_t pl_missing = PL_MISSING;

static uint32_t changes;

void pl_memory_distrust(void)
{
    __atomic_fetch_add(&changes, 1, __ATOMIC_SEQ_CST);
}

void pl_memory_begin(PlThread *thread)
{
    /* The recorder's tick bounds how long a change that we did not hear of can mislead us. */
    uint32_t epoch = pl_load(&changes) + pl_session->tick;
    thread->chunk_address = 0;
    if (pl_unlikely(epoch != thread->trusted_epoch)) {
        thread->trusted_epoch = epoch;
        thread->generation += 2;
        thread->may_load = !pl_sandbox && !pl_session->careful && pl_faults_reach_us();
    }
}

/* The kernel copies the mask in before it looks at the first argument, which is invalid. */
static bool is_readable(uint64_t address)
{
    return pl_syscall(SYS_rt_sigprocmask, -1, address, 0, WORD) == -EINVAL;
}

static uint64_t read_through_kernel(PlThread *thread, uint64_t address)
{
    uint64_t *chunk = pl_thread_scratch(thread)->chunk, start = address & -(uint64_t)CHUNK_SIZE;
    if (start != thread->chunk_address) {
        struct iovec to = { chunk, CHUNK_SIZE }, from = { (void *)start, CHUNK_SIZE };
        if (pl_sandbox ||
            pl_syscall(SYS_process_vm_readv, pl_syscall(SYS_gettid), &to, 1, &from, 1) != CHUNK_SIZE)
            return PL_MISSING;
        thread->chunk_address = start;
    }
    return chunk[(address - start) / WORD];
}

uint64_t pl_memory_word(PlThread *thread, uint64_t address)
{
    uint64_t page = address >> PL_PAGE_SHIFT;
    if (pl_unlikely(!page || address >> PL_ADDRESS_BITS))
        return PL_MISSING;
    if (pl_unlikely(!thread->may_load))
        return read_through_kernel(thread, address);

    enum { GENERATION_BITS = 64 - PL_ADDRESS_BITS + PL_PAGE_SHIFT };
    uint64_t *known = &pl_thread_scratch(thread)->pages[page % PL_KNOWN_PAGES];
    uint64_t readable = page << GENERATION_BITS | (thread->generation & ((1u << GENERATION_BITS) - 1));
    if (pl_unlikely(*known != readable)) {
        if (*known == (readable | UNREADABLE))
            return PL_MISSING;
        if (!is_readable(address)) {
            *known = readable | UNREADABLE;
            return PL_MISSING;
        }
        *known = readable;
    }
    return pl_guarded_load(address);
}

uint64_t pl_memory_load(PlThread *thread, uint64_t address, unsigned size)
{
    unsigned skipped = address % WORD;
    uint64_t value = pl_memory_word(thread, address - skipped);
    if (value == PL_MISSING)
        return value;
    value >>= 8 * skipped;
    if (pl_unlikely(skipped + size > WORD && skipped)) {
        uint64_t rest = pl_memory_word(thread, address - skipped + WORD);
        if (rest == PL_MISSING)
            return rest;
        value |= rest << 8 * (WORD - skipped);
    }
    return size < WORD ? value & ((1ULL << 8 * size) - 1) : value;
}
