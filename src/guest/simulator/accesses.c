#include "guest/simulator/accesses.h"

#include "guest/simulator/cache_model.h"
#include "guest/simulator/counts.h"
#include "guest/simulator/passes.h"

#include <sys/mman.h>

/* A stamp's high bits stand for the outermost measured call, and the low ones rise from call to call. So a
 * word that another thread or coroutine has used since is new input. */
enum { WORD = sizeof(uint64_t), ORDER_BITS = 36, LOOK_AHEAD = 24 };
#define SPAN (1ULL << (64 - PL_ACCESS_ADDRESS_SHIFT))
#define ORDER_MASK ((1ULL << ORDER_BITS) - 1)

PlAccessTrace pl_trace = { .end = pl_trace.accesses };
bool pl_measures_sizes = true, pl_models_cache;
static uint64_t *stamps;
static PlCallInput *current;

bool pl_accesses_init(void)
{
    if (!(stamps = pl_map(0, SPAN + PL_MAX_ACCESS_SIZE)))
        return false;
    pl_syscall(SYS_madvise, stamps, SPAN, MADV_NOHUGEPAGE);
    pl_syscall(SYS_madvise, stamps, SPAN, MADV_DONTDUMP);
    return pl_passes_init(SPAN);
}

static Addr address_of(uint64_t access)
{
    return access >> PL_ACCESS_ADDRESS_SHIFT;
}

static unsigned size_of(uint64_t access)
{
    return access % PL_ACCESS_IS_LOAD;
}

/* The word is new to the current call, and to those around it that began after its @stamp. */
__attribute__((noinline)) static void count_word(uint64_t stamp)
{
    current->words++;
    if ((stamp ^ current->stamp) >> ORDER_BITS)
        return;
    PlCallInput *user = current->outer;
    while (user && user->stamp > stamp)
        user = user->outer;
    if (user)
        user->words--;
}

/* Loads and stores alternate without pattern, so no common branch may depend on which this is. */
static inline void take_in(const uint64_t *next, uint64_t *shadow, uint64_t now, unsigned part)
{
    uint64_t access = *next, *stamp = shadow + address_of(access) / WORD;
    uint64_t if_load = (int8_t)access >> 7, newest = (ORDER_MASK & ~now) | ~if_load;
    __builtin_prefetch(shadow + address_of(next[LOOK_AHEAD]) / WORD);
    pl_passes_add((uint16_t)(access >> PL_ACCESS_SITE_SHIFT), address_of(access), size_of(access) & if_load,
                  part);
    if (!shadow) /* No call is being measured, and any later one takes all that it finds for new. */
        return;
    for (int left = (int)size_of(access);; stamp++) {
        if (pl_unlikely(*stamp - now > newest))
            count_word(*stamp);
        *stamp = now;
        if (!pl_unlikely((left -= WORD) > 0))
            break;
    }
}

void pl_accesses_take_in(void)
{
    const uint64_t *end = pl_trace.end, *next = pl_trace.accesses;
    pl_trace.end = pl_trace.accesses;
    for (const uint64_t *each = next; pl_models_cache && each < end; each++)
        pl_counts.cache_misses += pl_cache_model_misses(address_of(*each), size_of(*each));
    if (!pl_measures_sizes)
        return;
    uint64_t *shadow = current ? stamps : NULL, now = current ? current->stamp : 0;
    for (; shadow && next + PL_TALLY_PARTS <= end; next += PL_TALLY_PARTS) {
#pragma GCC unroll 3
        for (unsigned part = 0; part < PL_TALLY_PARTS; part++)
            take_in(next + part, shadow, now, part);
    }
    for (; next < end; next++)
        take_in(next, shadow, now, 0);
}

void pl_input_begin(PlCallInput *input)
{
    static uint64_t calls;
    pl_accesses_take_in();
    calls++;
    uint64_t family = current ? current->stamp & ~ORDER_MASK : calls << ORDER_BITS;
    *input = (PlCallInput){ current, family | (calls & ORDER_MASK), 0 };
    current = input;
}

uint64_t pl_input_end(void)
{
    const PlCallInput *input = pl_input_exchange(current->outer);
    if (current)
        current->words += input->words;
    return pl_measures_sizes ? (uint64_t)input->words * WORD : PL_MISSING;
}

PlCallInput *pl_input_exchange(PlCallInput *innermost)
{
    pl_accesses_take_in();
    PlCallInput *before = current;
    current = innermost;
    return before;
}

static bool is_shadowed(Addr start, SizeT size)
{
    return stamps && start < SPAN && size <= SPAN - start;
}

void pl_accesses_refill(Addr start, SizeT size)
{
    if (!is_shadowed(start, size))
        return;
    for (Addr word = start / WORD; word * WORD < start + size; word++)
        if (stamps[word]) /* A page that was never written takes no memory. */
            stamps[word] = 0;
    pl_passes_refill(start, size);
}

void pl_accesses_forget(Addr start, SizeT size)
{
    if (is_shadowed(start, size))
        pl_syscall(SYS_madvise, stamps + start / WORD, size, MADV_DONTNEED);
}
