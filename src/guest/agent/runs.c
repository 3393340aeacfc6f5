/* SPDX-License-Identifier: MIT */
#include "guest/agent/runs.h"

#include "guest/agent/requests.h"

#include <time.h>

static long first_pid;
static uint64_t start_ticks, start_cpu_ns;

void pl_run_begin(char *const *argv)
{
    pl_settings.run = pl_request_run(argv);
    first_pid = pl_syscall(SYS_getpid);
    start_cpu_ns = pl_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    start_ticks = pl_cpu_ticks();
}

/* NULL unless this is the process that began the run. */
static PlRunEnd *own_end(void)
{
    bool is_first = pl_settings.run && !pl_sandbox && pl_syscall(SYS_getpid) == first_pid;
    return is_first ? &pl_session->run_ends[pl_settings.run % PL_RUN_ENDS] : NULL;
}

void pl_run_end(int status)
{
    PlRunEnd *end = own_end();
    if (!end)
        return;
    pl_store(&end->run, 0);
    end->status = status;
    end->start = start_ticks;
    end->ticks = pl_since(pl_cpu_ticks(), start_ticks);
    end->cpu_ns = pl_since(pl_clock_ns(CLOCK_PROCESS_CPUTIME_ID), start_cpu_ns);
    pl_store(&end->run, pl_settings.run);
}

void pl_run_go_on(void)
{
    PlRunEnd *end = own_end();
    if (end)
        pl_store(&end->run, 0);
}
