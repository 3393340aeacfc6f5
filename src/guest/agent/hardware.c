/* SPDX-License-Identifier: MIT */
#include "guest/agent/hardware.h"

#include "guest/wire/reads.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

/* In the order of PlMetric, from PL_METRIC_INSTRUCTIONS. */
static const uint64_t events[PL_HARDWARE_COUNTERS] = { PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES };

static unsigned count_core_kinds(void)
{
    unsigned count = 1;
    while (count < PL_MAX_CORE_KINDS && pl_session->pmu_types[count])
        count++;
    return count;
}

static void *open_counter(uint64_t event, uint64_t pmu_type)
{
    struct perf_event_attr wanted = { .size = sizeof wanted,
                                      .config = pmu_type << PERF_PMU_TYPE_SHIFT | event,
                                      .exclude_kernel = 1,
                                      .exclude_hv = 1,
                                      .pinned = 1 };
    long descriptor = pl_syscall(SYS_perf_event_open, &wanted, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    /* The mapping keeps the counter alive, so the program is not left with a descriptor of ours. */
    long page = pl_syscall(SYS_mmap, 0, PL_PAGE, PROT_READ, MAP_SHARED, descriptor);
    pl_syscall(SYS_close, descriptor);
    return pl_failed(page) ? NULL : (void *)page;
}

void pl_hardware_close(PlHardware *hardware)
{
    for (unsigned i = 0; i < PL_HARDWARE_COUNTERS; i++) {
        for (unsigned kind = 0; kind < PL_MAX_CORE_KINDS; kind++) {
            if (hardware->pages[i][kind])
                pl_syscall(SYS_munmap, hardware->pages[i][kind], PL_PAGE);
            hardware->pages[i][kind] = NULL;
        }
    }
}

void pl_hardware_open(PlHardware *hardware)
{
    pl_hardware_close(hardware);
    for (unsigned i = 0; i < PL_HARDWARE_COUNTERS; i++) {
        if (!(pl_session->metrics & PL_METRIC_BIT(PL_METRIC_INSTRUCTIONS + i)))
            continue;
        for (unsigned kind = 0; kind < count_core_kinds(); kind++)
            hardware->pages[i][kind] = open_counter(events[i], pl_session->pmu_types[kind]);
    }
}

typedef const volatile struct perf_event_mmap_page CounterPage;

/* A lock only ever rises, so the sum changes whenever one of them does. */
static uint32_t sum_of_locks(void *const pages[], unsigned count)
{
    uint32_t sum = 0;
    for (unsigned kind = 0; kind < count; kind++)
        sum += ((CounterPage *)pages[kind])->lock;
    return sum;
}

/* The counters of the other kinds of core have no index, and their offsets are their whole counts. */
static uint64_t sum_of_counts(void *const pages[], unsigned count)
{
    uint64_t total = 0;
    bool is_counting = false;
    for (unsigned kind = 0; kind < count; kind++) {
        CounterPage *page = pages[kind];
        uint32_t index = page->index;
        total += page->offset;
        if (!index || !page->cap_user_rdpmc)
            continue;
        unsigned unused_bits = 64 - page->pmc_width;
        total += (int64_t)(pl_cpu_counter(index - 1) << unused_bits) >> unused_bits;
        is_counting = true;
    }
    return is_counting ? total : PL_MISSING;
}

/* Follows the protocol in perf_event_open(2). */
uint64_t pl_hardware_read(const PlHardware *hardware, PlMetric metric)
{
    void *const *pages = hardware->pages[metric - PL_METRIC_INSTRUCTIONS];
    unsigned count = count_core_kinds();
    for (unsigned kind = 0; kind < count; kind++)
        if (!pages[kind])
            return PL_MISSING;
    for (;;) {
        uint32_t version = sum_of_locks(pages, count);
        uint64_t total = sum_of_counts(pages, count);
        if (sum_of_locks(pages, count) == version)
            return total;
    }
}
