/* SPDX-License-Identifier: MIT */
#include "guest/agent/memory.h"

#include "guest/agent/epoch.h"
#include "guest/agent/faults.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { WORD = sizeof(uint64_t), CHUNK_SIZE = PL_CHUNK_WORDS * WORD, UNREADABLE = 1 };

enum { GENERATION_BITS = 64 - PL_ADDRESS_BITS + PL_PAGE_SHIFT };

PL_RARE static void begin_epoch(PlThread *thread, uint32_t epoch)
{
    thread->epoch = epoch;
    thread->last_page = PL_MISSING ^ 1ULL << 62; /* So odd that no pointer lands in it. */
    thread->mapped_start = thread->mapped_end = 0;
    thread->generation = (thread->generation + 2) % (1u << GENERATION_BITS);
    thread->may_load = !pl_sandbox && !pl_session->careful && pl_faults_reach_us();
}

void pl_memory_begin(PlThread *thread)
{
    uint32_t epoch = pl_epoch_now();
    thread->chunk_address = 0;
    if (pl_unlikely(epoch != thread->epoch))
        begin_epoch(thread, epoch);
}

/* The kernel copies the mask in before it looks at the first argument, which is invalid. */
PL_RARE static bool learn_page(const PlThread *thread, uint64_t address, uint64_t *known, uint64_t readable)
{
    if (!thread->may_load || *known == (readable | UNREADABLE) || address < PL_PAGE)
        return false;
    bool is_readable = pl_syscall(SYS_rt_sigprocmask, -1, address & -(uint64_t)WORD, 0, WORD) == -EINVAL;
    *known = is_readable ? readable : readable | UNREADABLE;
    return is_readable;
}

static uint64_t *entry_of_page(const PlThread *thread, uint64_t address)
{
    return &pl_thread_scratch(thread)->pages[(address >> PL_PAGE_SHIFT) % PL_KNOWN_PAGES];
}

static uint64_t mark_of_readable(const PlThread *thread, uint64_t address)
{
    return address >> PL_PAGE_SHIFT << GENERATION_BITS | thread->generation;
}

bool pl_memory_knows_readable(const PlThread *thread, uint64_t address)
{
    return !(address >> PL_ADDRESS_BITS) &&
           *entry_of_page(thread, address) == mark_of_readable(thread, address);
}

bool pl_memory_may_load(PlThread *thread, uint64_t address)
{
    return pl_memory_knows_readable(thread, address) ||
           (!(address >> PL_ADDRESS_BITS) &&
            learn_page(thread, address, entry_of_page(thread, address), mark_of_readable(thread, address)));
}

/* With MS_ASYNC, Linux's msync() does nothing but check its range. */
bool pl_memory_has_gap(PlThread *thread, uint64_t start, uint64_t end)
{
    if (end - start <= PL_PAGE || (start >= thread->mapped_start && end <= thread->mapped_end) || pl_sandbox)
        return false;
    start &= -(uint64_t)PL_PAGE;
    if (pl_syscall(SYS_msync, start, end - start, MS_ASYNC) == -ENOMEM)
        return true;
    bool adjoins = start <= thread->mapped_end && end >= thread->mapped_start;
    if (!adjoins || start < thread->mapped_start)
        thread->mapped_start = start;
    if (!adjoins || end > thread->mapped_end)
        thread->mapped_end = end;
    return false;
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

static uint64_t read_word(PlThread *thread, uint64_t address)
{
    if (pl_memory_may_load(thread, address))
        return pl_cpu_guarded_load(address, PL_MISSING);
    bool is_address = address >= PL_PAGE && !(address >> PL_ADDRESS_BITS);
    return is_address && !thread->may_load ? read_through_kernel(thread, address) : PL_MISSING;
}

uint64_t pl_memory_load(PlThread *thread, uint64_t address, unsigned size)
{
    unsigned skipped = address % WORD;
    uint64_t value = read_word(thread, address - skipped);
    if (value == PL_MISSING)
        return value;
    value >>= 8 * skipped;
    if (pl_unlikely(skipped + size > WORD && skipped)) {
        uint64_t rest = read_word(thread, address - skipped + WORD);
        if (rest == PL_MISSING)
            return rest;
        value |= rest << 8 * (WORD - skipped);
    }
    return size < WORD ? value & ((1ULL << 8 * size) - 1) : value;
}
