/* Preloaded into perflaw, kills the tracer and the recorder at their call number $STEP of ptrace or pwrite. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static long *steps_left;
static pid_t recorder;

__attribute__((constructor)) static void start(void)
{
    steps_left = mmap(NULL, sizeof *steps_left, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *steps_left = atol(getenv("STEP"));
    recorder = getpid();
}

static void take_step(void)
{
    if (getpid() != recorder && (*steps_left)-- == 0) {
        kill(recorder, SIGKILL);
        kill(getpid(), SIGKILL);
    }
}

long ptrace(int request, pid_t tid, void *address, void *data)
{
    take_step();
    return syscall(SYS_ptrace, request, tid, address, data);
}

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    take_step();
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}
