/* SPDX-License-Identifier: MIT */
#include "guest/agent/hardware.h"

#include "guest/wire/reads.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#define USER_EVENT(event)                                                                                    \
    {                                                                                                        \
        .size = sizeof(struct perf_event_attr), .config = (event), .exclude_kernel = 1, .exclude_hv = 1,     \
        .pinned = 1                                                                                          \
    }

/* In the order of PlMetric, from PL_METRIC_INSTRUCTIONS. */
static struct perf_event_attr events[PL_HARDWARE_COUNTERS] = {
    USER_EVENT(PERF_COUNT_HW_INSTRUCTIONS),
    USER_EVENT(PERF_COUNT_HW_CPU_CYCLES),
};

void pl_hardware_open(PlHardware *hardware)
{
    for (unsigned i = 0; i < PL_HARDWARE_COUNTERS; i++) {
        if (!(pl_session->metrics & PL_METRIC_BIT(PL_METRIC_INSTRUCTIONS + i)))
            continue;
        if (hardware->pages[i])
            pl_syscall(SYS_munmap, hardware->pages[i], PL_PAGE);
        hardware->pages[i] = NULL;
        long descriptor = pl_syscall(SYS_perf_event_open, &events[i], 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0)
            continue;
        /* The mapping keeps the counter alive, so the program is not left with a descriptor of ours. */
        long page = pl_syscall(SYS_mmap, 0, PL_PAGE, PROT_READ, MAP_SHARED, descriptor);
        pl_syscall(SYS_close, descriptor);
        if (!pl_failed(page))
            hardware->pages[i] = (void *)page;
    }
}

/* Follows the protocol in perf_event_open(2). */
uint64_t pl_hardware_read(const PlHardware *hardware, PlMetric metric)
{
    const volatile struct perf_event_mmap_page *page = hardware->pages[metric - PL_METRIC_INSTRUCTIONS];
    while (page) {
        uint32_t version = page->lock, index = page->index;
        if (!page->cap_user_rdpmc || !index)
            break;
        unsigned unused_bits = 64 - page->pmc_width;
        uint64_t total = page->offset + ((int64_t)(pl_cpu_counter(index - 1) << unused_bits) >> unused_bits);
        if (page->lock == version)
            return total;
    }
    return PL_MISSING;
}
