/* SPDX-License-Identifier: MIT */
#include "guest/agent/meters.h"

#include "guest/agent/hardware.h"
#include "guest/agent/stubs.h"
#include "guest/wire/reads.h"

#include <errno.h>
#include <sys/resource.h>
#include <time.h>

__thread PlMeterTotals pl_totals;

static uint64_t cpu_time(void)
{
    uint64_t ns = pl_sandbox ? 0 : pl_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return ns ? ns : PL_MISSING;
}

static uint64_t total_of(const PlThread *thread, PlMetric metric, const struct rusage *usage)
{
    switch (metric) {
    case PL_METRIC_CPU:
        return cpu_time();
    case PL_METRIC_ALLOC:
        return pl_totals.alloc;
    case PL_METRIC_LOCK_WAIT:
        return pl_totals.lock_wait;
    case PL_METRIC_LOCK_HOLD:
        return pl_totals.lock_hold +
               (pl_totals.locks_held ? pl_since(pl_cpu_ticks(), pl_totals.held_since) : 0);
    case PL_METRIC_MINOR_FAULTS:
        return usage ? (uint64_t)usage->ru_minflt : PL_MISSING;
    case PL_METRIC_MAJOR_FAULTS:
        return usage ? (uint64_t)usage->ru_majflt : PL_MISSING;
    case PL_METRIC_SWITCHES:
        return usage ? (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw) : PL_MISSING;
    case PL_METRIC_IO:
        return pl_totals.io;
    case PL_METRIC_BLOCKS:
        return pl_totals.blocks;
    default:
        return pl_hardware_read(&thread->hardware, metric);
    }
}

PL_RARE void pl_meters_read(const PlThread *thread, uint64_t *totals)
{
    uint32_t metrics = pl_settings.meters;
    struct rusage usage;
    usage.ru_minflt = usage.ru_majflt = usage.ru_nvcsw = usage.ru_nivcsw = 0;
    bool has_usage =
        metrics & PL_USAGE_METRICS && !pl_sandbox && !pl_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    for (; metrics; metrics &= metrics - 1)
        *totals++ = total_of(thread, __builtin_ctz(metrics), has_usage ? &usage : NULL);
}

/* Only the outermost call counts, as when `new` calls malloc. One that threw has left its stub behind. */
static bool begin(PlPending *pending, PlHook hook, PlEntry *entry)
{
    enum { NEAR = 1 << 16 };
    uint64_t distance = (uint64_t)pending->slot - (uint64_t)&entry->return_address;
    if (pending->slot && distance < NEAR) {
        bool same_page = ((uint64_t)pending->slot ^ (uint64_t)&entry->return_address) < PL_PAGE;
        if (!same_page || pl_is_stub(*pending->slot))
            return false;
    }
    pending->slot = &entry->return_address;
    pending->hook = hook;
    return true;
}

static uint64_t bytes_asked(PlHook hook, const PlEntry *entry)
{
    if (hook >= PL_HOOK_ALLOC_FIXED)
        return pl_session->fixed_sizes[hook - PL_HOOK_ALLOC_FIXED];
    if (hook <= PL_HOOK_ALLOC_THIRD)
        return pl_cpu_argument(entry, hook - PL_HOOK_ALLOC_FIRST);
    unsigned first = hook == PL_HOOK_REALLOCARRAY || hook == PL_HOOK_REALLOC_TAILED;
    return pl_cpu_argument(entry, first) * pl_cpu_argument(entry, first + 1) +
           (hook >= PL_HOOK_ALLOC_TAILED ? pl_cpu_argument(entry, first + 2) : 0);
}

static void acquire(uint64_t now)
{
    if (pl_totals.locks_held++ == 0)
        pl_totals.held_since = now;
}

static void release(uint64_t now)
{
    if (pl_totals.locks_held && --pl_totals.locks_held == 0)
        pl_totals.lock_hold += pl_since(now, pl_totals.held_since);
}

bool pl_meters_enter(PlHook hook, PlEntry *entry)
{
    if (pl_sandbox == PL_NO_CLOCK)
        return false;
    switch (hook) {
    case PL_HOOK_UNLOCK:
        release(pl_cpu_ticks());
        return false;
    case PL_HOOK_LOCK:
    case PL_HOOK_CONDITION_WAIT:
        if (!begin(&pl_totals.locking, hook, entry))
            return false;
        pl_totals.locking.start = pl_cpu_ticks();
        if (hook == PL_HOOK_CONDITION_WAIT)
            release(pl_totals.locking.start);
        return true;
    case PL_HOOK_READ:
    case PL_HOOK_IO:
        return pl_thread->top && begin(&pl_totals.transferring, hook, entry);
    default:
        /* Outside measured calls nobody reads the total. */
        if (!pl_thread->top || !begin(&pl_totals.allocating, hook, entry))
            return false;
        pl_totals.alloc += bytes_asked(hook, entry);
        return true;
    }
}

void pl_meters_exit(const uint64_t *slot, uint64_t result)
{
    if (slot == pl_totals.allocating.slot)
        pl_totals.allocating.slot = NULL;
    if (slot == pl_totals.transferring.slot) {
        pl_totals.transferring.slot = NULL;
        uint64_t bytes = (int64_t)result > 0 ? result : 0;
        pl_totals.io += bytes;
        pl_totals.bytes_read += pl_totals.transferring.hook == PL_HOOK_READ ? bytes : 0;
    }
    if (slot == pl_totals.locking.slot) {
        uint64_t now = pl_cpu_ticks();
        pl_totals.locking.slot = NULL;
        pl_totals.lock_wait += pl_since(now, pl_totals.locking.start);
        if (pl_totals.locking.hook == PL_HOOK_CONDITION_WAIT || (int)result == 0 || (int)result == EOWNERDEAD)
            acquire(now);
    }
}
