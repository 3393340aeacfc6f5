#include "guest/simulator/guest_reads.h"

#include "guest/agent/pure_reads.h"
#include "guest/simulator/code_map.h"

#include <errno.h>

enum { KNOWN_PAGES = 1024, WORD = sizeof(uint64_t) };

unsigned pl_guest_threads;
static uint64_t epoch = 1;
static struct {
    uint64_t page, epoch;
} readable[KNOWN_PAGES];

void pl_guest_memory_changed(void)
{
    epoch++;
}

/* Valgrind's map does not show guard pages, or those past a file's end. So the kernel is given a signal mask
 * to read there, and nothing to do with it. */
static bool is_readable(Addr address)
{
    uint64_t page = address / PL_PAGE;
    if (readable[page % KNOWN_PAGES].page == page && readable[page % KNOWN_PAGES].epoch == epoch)
        return true;
    if (!VG_(am_is_valid_for_client)(address, 1, VKI_PROT_READ) ||
        pl_syscall(SYS_rt_sigprocmask, -1, page * PL_PAGE, NULL, WORD) == -EFAULT)
        return false;
    readable[page % KNOWN_PAGES].page = page;
    readable[page % KNOWN_PAGES].epoch = epoch;
    return true;
}

uint64_t pl_guest_load(Addr address, unsigned size)
{
    if (!is_readable(address) || !is_readable(address + size - 1))
        return PL_MISSING;
    if (address % PL_PAGE <= PL_PAGE - WORD)
        return *(const uint64_t *)address & ~0ULL >> (64 - 8 * size);
    uint64_t value = 0;
    pl_copy(&value, (const void *)address, size);
    return value;
}

static uint64_t text_length(Addr start, uint64_t limit)
{
    for (Addr at = start; at - start < limit && is_readable(at);) {
        uint64_t room = PL_PAGE - at % PL_PAGE, length = VG_(strnlen)((const char *)at, room);
        at += length;
        if (length < room)
            return at - start < limit ? at - start : PL_MISSING;
    }
    return PL_MISSING;
}

static uint64_t chain_length(Addr link)
{
    for (uint64_t length = 0; length <= PL_MAX_CHAIN && link != PL_MISSING; length++)
        if (!(link = pl_guest_load(link, WORD)))
            return length;
    return PL_MISSING;
}

static uint64_t sum(Addr start, const PlRead *read)
{
    uint64_t total = 0, sign = read->kind == PL_READ_SIGNED_SUM ? 1ULL << (8 * read->size - 1) : 0;
    for (uint64_t i = 0; i < read->limit; i++) {
        uint64_t element = pl_guest_load(start + i * read->size, read->size);
        if (element == PL_MISSING)
            return element;
        total += (element ^ sign) - sign;
    }
    return total;
}

static uint64_t derive(const PlReads *plan, const PlRead *read, uint64_t a, uint64_t b)
{
    switch (read->kind) {
    case PL_READ_LOAD:
        return pl_guest_load(a + read->offset, read->size);
    case PL_READ_TEXT:
        return text_length(a + read->offset, read->limit);
    case PL_READ_CHAIN:
        return chain_length(a + read->offset);
    case PL_READ_SUM:
    case PL_READ_SIGNED_SUM:
        return sum(a + read->offset, read);
    case PL_READ_DISTANCE:
        return pl_could_be_array(a, b, read->limit) && VG_(am_is_valid_for_client)(a, b - a, VKI_PROT_NONE)
                   ? (b - a) / read->limit
                   : PL_MISSING;
    case PL_READ_LOCATE:
        return pl_code_map_locate(a);
    default:
        return pl_read_without_memory(plan, read, a, b);
    }
}

static uint64_t fetch(const PlGuestState *state, uint64_t bias, const PlRead *read)
{
    switch (read->kind) {
    case PL_READ_REGISTER:
        return read->limit == PL_UNLESS_ADDRESS && is_readable(pl_guest_register(state, read->offset))
                   ? PL_MISSING
                   : pl_guest_register(state, read->offset);
    case PL_READ_VECTOR:
        return pl_guest_vector(state, read->offset);
    case PL_READ_STACK:
        return pl_guest_sp(state);
    case PL_READ_OBJECT:
        return bias;
    case PL_READ_THREAD:
        return pl_guest_thread_pointer(state);
    case PL_READ_THREADS:
        return pl_guest_threads;
    default:
        return read->offset;
    }
}

void pl_guest_read(const PlGuestState *state, uint64_t bias, const PlReads *plan, uint64_t *values)
{
    for (uint32_t i = 0; i < plan->count; i++) {
        const PlRead *read = &plan->reads[i];
        values[i] = read->kind < PL_READ_LOAD       ? fetch(state, bias, read)
                    : values[read->a] == PL_MISSING ? PL_MISSING
                                                    : derive(plan, read, values[read->a], values[read->b]);
    }
}
