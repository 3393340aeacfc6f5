/* SPDX-License-Identifier: MIT */
#include "guest/agent/feature_reads.h"

#include "guest/agent/memory.h"
#include "guest/agent/objects.h"
#include "guest/agent/pure_reads.h"

enum {
    WORD = sizeof(uint64_t),
    BLOCK = 8 * WORD,
    /* Strings and lists have no bound of their own. Past these steps a scan is long, and is timed. */
    SHORT_SCAN_STEPS = 128,
    MOST_STEP_TICKS = 64,       /* More would be a wait for the processor. */
    SCAN_SHARE = 2,             /* Long scans may take one part in this many of a thread's time... */
    SCAN_CREDIT_TICKS = 1 << 28 /* ...and be this far ahead of it. */
};

typedef struct {
    uint64_t steps, long_since;
} Scan;

PL_RARE static bool may_scan_far(const PlThread *thread, Scan *scan)
{
    uint64_t now = pl_cpu_ticks();
    if (pl_since(thread->scans_paid_at, now) <= SCAN_CREDIT_TICKS)
        scan->long_since = now;
    else
        pl_session_lose(PL_LOSS_LONG_READ);
    return scan->long_since;
}

static bool may_step(const PlThread *thread, Scan *scan, uint64_t steps)
{
    scan->steps += steps;
    return scan->steps <= SHORT_SCAN_STEPS || scan->long_since || may_scan_far(thread, scan);
}

PL_RARE static void pay_for(PlThread *thread, const Scan *scan)
{
    uint64_t ticks = pl_since(pl_cpu_ticks(), scan->long_since), most = scan->steps * MOST_STEP_TICKS;
    ticks = ticks < most ? ticks : most;
    thread->scan_ticks += ticks;
    thread->scans_paid_at =
        scan->long_since + pl_since(thread->scans_paid_at, scan->long_since) + ticks * SCAN_SHARE;
}

/* Most loads are from the page of the one before. Bytes past @size are arbitrary. */
static uint64_t load(PlThread *thread, uint64_t address, unsigned size)
{
    if (address - thread->last_page > PL_PAGE - WORD) {
        if (pl_unlikely(address % PL_PAGE > PL_PAGE - WORD || !pl_memory_may_load(thread, address)))
            return pl_memory_load(thread, address, size);
        thread->last_page = address - address % PL_PAGE;
    }
    return pl_cpu_guarded_load(address, PL_MISSING);
}

static uint64_t zero_bytes_of(uint64_t word)
{
    const uint64_t ones = 0x0101010101010101ULL;
    return (word - ones) & ~word & ones << 7;
}

/* Whether the block at @address is on the page just read, and has no zero byte. */
static bool is_all_text(const PlThread *thread, uint64_t address)
{
    uint64_t zero_bytes = 0;
    if (address % BLOCK || address - thread->last_page >= PL_PAGE)
        return false;
#pragma GCC unroll 8
    for (unsigned offset = 0; offset < BLOCK; offset += WORD)
        zero_bytes |= zero_bytes_of(pl_cpu_guarded_load(address + offset, 0));
    return !zero_bytes;
}

static uint64_t text_length(PlThread *thread, Scan *scan, uint64_t start, uint64_t limit)
{
    uint64_t before_start = (1ULL << 8 * (start % WORD)) - 1;
    for (uint64_t address = start & -(uint64_t)WORD, step; address < start + limit; address += step) {
        step = address > start && is_all_text(thread, address) ? BLOCK : WORD;
        if (!may_step(thread, scan, step / WORD))
            break;
        if (step == BLOCK)
            continue;
        uint64_t word = load(thread, address, WORD), zero_bytes = zero_bytes_of(word | before_start);
        if (word == PL_MISSING)
            break;
        before_start = 0;
        if (zero_bytes) {
            uint64_t length = address + __builtin_ctzll(zero_bytes) / 8 - start;
            return length < limit ? length : PL_MISSING;
        }
    }
    return PL_MISSING;
}

static uint64_t sum(PlThread *thread, uint64_t start, const PlRead *read)
{
    unsigned unused_bits = (64 - 8 * read->size) % 64;
    bool is_signed = read->kind == PL_READ_SIGNED_SUM;
    uint64_t total = 0;
    for (uint64_t i = 0; i < read->limit; i++) {
        uint64_t element = load(thread, start + i * read->size, read->size);
        if (element == PL_MISSING)
            return element;
        element <<= unused_bits;
        total += is_signed ? (uint64_t)((int64_t)element >> unused_bits) : element >> unused_bits;
    }
    return total;
}

static uint64_t chain_length(PlThread *thread, Scan *scan, uint64_t link)
{
    for (uint64_t length = 0; length <= PL_MAX_CHAIN && link != PL_MISSING && may_step(thread, scan, 1);
         length++) {
        link = pl_memory_load(thread, link, WORD);
        if (!link)
            return length;
    }
    return PL_MISSING;
}

static uint64_t length_of(PlThread *thread, uint64_t start, const PlRead *read)
{
    Scan scan = { 0 };
    uint64_t length = read->kind == PL_READ_TEXT ? text_length(thread, &scan, start, read->limit)
                                                 : chain_length(thread, &scan, start);
    if (pl_unlikely(scan.long_since))
        pay_for(thread, &scan);
    return length;
}

static uint64_t distance(PlThread *thread, uint64_t start, uint64_t end, uint64_t element_size)
{
    bool is_array = pl_could_be_array(start, end, element_size) && !pl_memory_has_gap(thread, start, end);
    return is_array ? (end - start) / element_size : PL_MISSING;
}

__attribute__((noinline)) static uint64_t derive(PlThread *thread, const PlReads *plan, const PlRead *read,
                                                 uint64_t a, uint64_t b)
{
    if (a == PL_MISSING)
        return a;
    switch (read->kind) {
    case PL_READ_TEXT:
    case PL_READ_CHAIN:
        return length_of(thread, a + read->offset, read);
    case PL_READ_SUM:
    case PL_READ_SIGNED_SUM:
        return sum(thread, a + read->offset, read);
    case PL_READ_DISTANCE:
        return distance(thread, a, b, read->limit);
    case PL_READ_LOCATE:
        return pl_objects_locate(a);
    default:
        return pl_read_without_memory(plan, read, a, b);
    }
}

__attribute__((noinline)) static uint64_t fetch(const PlRead *read, const PlEntry *entry,
                                                const PlProbe *probe)
{
    switch (read->kind) {
    case PL_READ_VECTOR:
        return pl_cpu_vector(read->offset);
    case PL_READ_STACK:
        return (uint64_t)&entry->return_address;
    case PL_READ_OBJECT:
        return ((const PlArea *)((const char *)probe + probe->area))->bias;
    case PL_READ_THREAD:
        return pl_cpu_thread_pointer();
    default:
        return read->offset;
    }
}

void pl_features_read(PlThread *thread, const PlEntry *entry, const PlProbe *probe, const PlReads *plan,
                      uint32_t count, uint64_t *values)
{
    uint64_t *value = values;
    for (const PlRead *read = plan->reads; value < values + count; read++, value++) {
        if (read->kind == PL_READ_LOAD)
            *value = load(thread, values[read->a] + read->offset, read->size);
        else if (read->kind == PL_READ_REGISTER)
            *value = pl_cpu_register(entry, read->offset);
        else if (read->kind == PL_READ_THREADS)
            *value = pl_objects_thread_count();
        else if (read->kind < PL_READ_LOAD)
            *value = fetch(read, entry, probe);
        else
            *value = derive(thread, plan, read, values[read->a], values[read->b]);
    }
}

bool pl_features_read_quickly(PlThread *thread, const PlEntry *entry, const PlReads *plan, uint64_t *values)
{
    const PlRead *read = plan->reads;
    for (uint64_t *value = values, *end = values + plan->count; value < end; read++, value++) {
        if (read->kind == PL_READ_LOAD) {
            uint64_t address = values[read->a] + read->offset;
            if (pl_unlikely(address - thread->last_page > PL_PAGE - WORD)) {
                if (address % PL_PAGE > PL_PAGE - WORD || !pl_memory_knows_readable(thread, address))
                    return false;
                thread->last_page = address - address % PL_PAGE;
            }
            *value = pl_cpu_guarded_load(address, PL_MISSING);
        } else if (read->kind == PL_READ_REGISTER) {
            *value = pl_cpu_register(entry, read->offset);
        } else if (read->kind == PL_READ_THREADS) {
            *value = pl_objects_thread_count();
        } else {
            return false;
        }
    }
    return true;
}
