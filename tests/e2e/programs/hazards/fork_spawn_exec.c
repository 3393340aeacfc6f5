// Spreads its work over fork, vfork and posix_spawn children and finally replaces itself with exec in the middle of a call.
// build: gcc -O2 -g {src} -o {out}
// build: gcc -O2 -g -fsanitize=thread {src} -o {out}
// calls: work=150 by_fork=1 by_vfork=1 by_spawn=1 by_exec=1
// timed: work
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))

extern char **environ;
static char self[4096];

KEEP long work(long n)
{
    return n * n * 3 + 1;
}

static int batch(long count)
{
    long sum = 0;
    for (long n = 0; n < count; n++)
        sum += work(n);
    printf("batch of %ld: %ld\n", count, sum);
    fflush(stdout);
    return sum != (count - 1) * count * (2 * count - 1) / 2 + count;
}

static int failed(pid_t child)
{
    int status;
    return child < 0 || waitpid(child, &status, 0) != child || status != 0;
}

/* Entered once, returns in two processes. */
KEEP pid_t by_fork(void)
{
    volatile pid_t child = fork();
    return child;
}

KEEP pid_t by_vfork(char *count)
{
    pid_t child = vfork();
    if (child == 0) {
        execl(self, self, count, NULL);
        _exit(127);
    }
    return child;
}

KEEP pid_t by_spawn(char *count)
{
    pid_t child;
    return posix_spawn(&child, self, NULL, NULL, (char *[]){ self, count, NULL }, environ) ? -1 : child;
}

KEEP int by_exec(char *count)
{
    return execv(self, (char *[]){ self, count, NULL }) ? 127 : 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return batch(atol(argv[1]));
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 || batch(10))
        return 2;
    pid_t child = by_fork();
    if (child == 0)
        return batch(20);
    if (failed(child) || failed(by_vfork("30")) || failed(by_spawn("40")))
        return 1;
    return by_exec("50");
}
