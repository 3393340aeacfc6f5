/* SPDX-License-Identifier: MIT */
#include "guest/agent/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <time.h>

#define NS_PER_MS 1000000L
#define NS_PER_SECOND 1000000000L

void pl_copy(void *to, const void *from, size_t size)
{
    pl_cpu_copy(to, from, size);
}

bool pl_same(const void *a, const void *b, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (((const char *)a)[i] != ((const char *)b)[i])
            return false;
    return true;
}

size_t pl_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

const char *pl_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

bool pl_write_absolute_path(char *to, size_t room, const char *path)
{
    long used = 0;
    if (!*path) {
        used = pl_syscall(SYS_readlink, "/proc/self/exe", to, room - 1);
    } else if (*path != '/') {
        used = pl_syscall(SYS_getcwd, to, room);
        if (used > 0)
            to[used - 1] = '/';
    }
    size_t size = pl_length(path) + 1;
    if (used < 0 || used + size > room)
        return false;
    pl_copy(to + used, path, size);
    return true;
}

void *pl_map(uint64_t address, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    long memory = pl_syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, -1);
    return pl_failed(memory) ? NULL : (void *)memory;
}

uint64_t pl_clock_ns(int clock)
{
    struct timespec now = { 0 };
    pl_syscall(SYS_clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void pl_wait(uint32_t *word, uint32_t value, unsigned milliseconds)
{
    /* A deadline, so that a program's fast timer signal cannot use up the patience of those who count waits.
     */
    struct timespec end = { 0 };
    pl_syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &end);
    end.tv_nsec += milliseconds * NS_PER_MS;
    end.tv_sec += end.tv_nsec / NS_PER_SECOND;
    end.tv_nsec %= NS_PER_SECOND;
    while (pl_syscall(SYS_futex, word, FUTEX_WAIT_BITSET, value, &end, 0, FUTEX_BITSET_MATCH_ANY) == -EINTR)
        continue;
}

void pl_sleep(unsigned milliseconds)
{
    uint32_t never_woken = 0;
    pl_wait(&never_woken, 0, milliseconds);
}

uint64_t pl_block_signals(void)
{
    uint64_t before = 0, most = ~(PL_SIGNAL_BIT(SIGSEGV) | PL_SIGNAL_BIT(SIGBUS) | PL_SIGNAL_BIT(SIGTRAP) |
                                  PL_SIGNAL_BIT(SIGSYS));
    pl_syscall(SYS_rt_sigprocmask, SIG_BLOCK, &most, &before, sizeof most);
    return before;
}

void pl_restore_signals(uint64_t mask)
{
    pl_syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

bool pl_in_borrowed_memory(void)
{
    /* glibc registers a list for every thread and every child of fork, and none for a child of vfork. */
    void *list = &list;
    size_t size;
    pl_syscall(SYS_get_robust_list, 0, &list, &size);
    return !list;
}
