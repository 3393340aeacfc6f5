#include "guest/simulator/accesses.h"

#include "guest/simulator/cache_model.h"
#include "guest/simulator/counts.h"
#include "guest/simulator/passes.h"

#include <sys/mman.h>
#include <sys/resource.h>

/* A stamp's high bits stand for the outermost measured call, and the low ones rise from call to call. So a
 * word that another thread or coroutine has used since is new input. */
enum { WORD = sizeof(uint64_t), ORDER_BITS = 36 };
#define SHADOW_BYTES (PL_TRACED_SPAN + PL_PAGE + PL_REFILLS_BYTES)
#define ORDER_MASK ((1ULL << ORDER_BITS) - 1)

PlAccessTrace pl_trace = { .end = pl_trace.accesses };
bool pl_measures_sizes = true, pl_models_cache;
static uint64_t *stamps;
static PlCallInput *current;

static void give_up_sizes(void)
{
    if (stamps)
        pl_syscall(SYS_munmap, stamps, SHADOW_BYTES);
    stamps = NULL;
    pl_measures_sizes = false;
    pl_session_lose(PL_LOSS_NO_SHADOW);
}

void pl_accesses_init(void)
{
    if (!pl_measures_sizes)
        return;
    if (!(stamps = pl_map(0, SHADOW_BYTES))) {
        give_up_sizes();
        return;
    }
    pl_syscall(SYS_madvise, stamps, SHADOW_BYTES, MADV_NOHUGEPAGE);
    pl_syscall(SYS_madvise, stamps, SHADOW_BYTES, MADV_DONTDUMP);
    pl_passes_init((uint32_t *)(stamps + (PL_TRACED_SPAN + PL_PAGE) / WORD));
}

void pl_accesses_heed_limit(void)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    pl_syscall(SYS_getrlimit, RLIMIT_AS, &limit);
    if (stamps && limit.rlim_cur < 2 * SHADOW_BYTES)
        give_up_sizes();
}

/* The word is new to the current call, and to those around it that began after its @stamp. */
static inline void count_word(uint64_t stamp)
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

static bool is_new(uint64_t stamp, uint64_t now)
{
    return stamp - now > (ORDER_MASK & ~now);
}

__attribute__((noinline)) static void stamp_words(uint64_t access)
{
    uint64_t *stamp = stamps + pl_access_address(access) / WORD;
    for (int left = (int)pl_access_size(access); left > 0; left -= WORD, stamp++) {
        if (access & PL_ACCESS_IS_LOAD && is_new(*stamp, current->stamp))
            count_word(*stamp);
        *stamp = current->stamp;
    }
}

/* Most accesses are to a word that the call has used already, and need no store. The first word of a vector
 * stands for the rest in that. */
static inline void measure_sizes(const uint64_t *end, bool has_call)
{
    const uint64_t *shadow = stamps, now = has_call ? current->stamp : 0;
    for (const uint64_t *next = pl_trace.accesses; next < end; next++) {
        if (pl_unlikely(pl_passes_wants(*next)))
            pl_passes_add(*next);
        if (has_call && pl_unlikely(is_new(shadow[pl_access_address(*next) / WORD], now)))
            stamp_words(*next);
    }
}

__attribute__((hot, noinline)) void pl_accesses_take_in(void)
{
    const uint64_t *end = pl_trace.end;
    pl_trace.end = pl_trace.accesses;
    for (const uint64_t *next = pl_trace.accesses; pl_models_cache && next < end; next++)
        pl_counts.cache_misses += pl_cache_model_misses(pl_access_address(*next), pl_access_size(*next));
    if (pl_measures_sizes && current)
        measure_sizes(end, true);
    else if (pl_measures_sizes) /* Any later call takes all that it finds for new. */
        measure_sizes(end, false);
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

void pl_accesses_refill(Addr start, SizeT size)
{
    start %= PL_TRACED_SPAN;
    if (!stamps || size > PL_TRACED_SPAN - start)
        return;
    for (Addr word = start / WORD; word * WORD < start + size; word++)
        if (stamps[word]) /* A page that was never written takes no memory. */
            stamps[word] = 0;
    pl_passes_refill(start, size);
}

void pl_accesses_forget(Addr start, SizeT size)
{
    if (stamps &&
        start + size <= PL_TRACED_SPAN) /* Any higher place shares its stamps with one that is still there. */
        pl_syscall(SYS_madvise, stamps + start / WORD, size, MADV_DONTNEED);
}
