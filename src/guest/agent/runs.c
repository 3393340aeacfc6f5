/* SPDX-License-Identifier: MIT */
#include "guest/agent/runs.h"

#include "guest/agent/requests.h"

#include <fcntl.h>
#include <time.h>

static long first_pid;
static uint64_t start_ticks, start_cpu_ns;

typedef struct {
    uint64_t read, written;
} Traffic;
static Traffic start_traffic;

/* The number after the next space in *@text, which is moved past it. */
static uint64_t next_number(const char **text)
{
    uint64_t number = 0;
    while (**text && *(*text)++ != ' ')
        continue;
    while (**text >= '0' && **text <= '9')
        number = number * 10 + (uint64_t)(*(*text)++ - '0');
    return number;
}

/* The file starts with "rchar: N" and "wchar: N". Once the process has gone, nobody else can read it. */
static Traffic traffic_if_wanted(void)
{
    char text[64];
    long file = pl_session->run_ends[pl_settings.run % PL_RUN_ENDS].wants_traffic
                    ? pl_syscall(SYS_openat, AT_FDCWD, "/proc/self/io", O_RDONLY | O_CLOEXEC)
                    : -1;
    if (file < 0)
        return (Traffic){ 0 };
    long size = pl_syscall(SYS_read, file, text, sizeof text - 1);
    pl_syscall(SYS_close, file);
    text[size > 0 ? size : 0] = '\0';
    const char *rest = text;
    uint64_t read = next_number(&rest);
    return (Traffic){ read, next_number(&rest) };
}

void pl_run_begin(const char *path, char *const *argv)
{
    pl_run_begin_as(pl_request_run(path, argv));
}

void pl_run_begin_as(uint32_t number)
{
    pl_settings.run = number;
    first_pid = pl_syscall(SYS_getpid);
    start_traffic = traffic_if_wanted();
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
    Traffic traffic = status == PL_RUN_REPLACED ? start_traffic : traffic_if_wanted();
    end->bytes_read = pl_since(traffic.read, start_traffic.read);
    end->bytes_written = pl_since(traffic.written, start_traffic.written);
    pl_store(&end->run, pl_settings.run);
}

void pl_run_go_on(void)
{
    PlRunEnd *end = own_end();
    if (end)
        pl_store(&end->run, 0);
}
