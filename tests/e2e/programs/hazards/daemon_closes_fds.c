// Daemonises, closes every inherited descriptor, reuses the numbers for its own files and leaves with _exit inside a call.
// build: clang -O2 -g {src} -o {out}
// calls: detach=1 checksum=50000 shut_down=1
// timed: checksum
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
enum { FILES = 64 };

KEEP long checksum(long sum, long item)
{
    return (sum * 31 + item) % 1000003;
}

KEEP int detach(int output)
{
    setsid();
    if (fork() != 0)
        _exit(0);
    dup2(output, STDOUT_FILENO);
    closefrom(3);
    return chdir("/");
}

KEEP void shut_down(long sum, int first, long stray)
{
    dprintf(STDOUT_FILENO, "checksum %ld first descriptor %d stray bytes %ld\n", sum, first, stray);
    dprintf(STDOUT_FILENO, first == 3 && stray == 0 ? "+" : "-");
    _exit(0);
}

static void serve(void)
{
    int files[FILES];
    long sum = 0, stray = 0;
    for (int i = 0; i < FILES; i++)
        files[i] = memfd_create("journal", 0);
    for (long item = 0; item < 50000; item++)
        sum = checksum(sum, item);
    for (int i = 0; i < FILES; i++)
        stray += lseek(files[i], 0, SEEK_END);
    shut_down(sum, files[0], stray);
}

int main(void)
{
    int ends[2];
    char byte, verdict = '-';
    if (pipe(ends))
        return 2;
    if (fork() == 0) {
        if (detach(ends[1]) == 0)
            serve();
        _exit(2);
    }
    close(ends[1]);
    while (read(ends[0], &byte, 1) == 1)
        putchar(verdict = byte);
    putchar('\n');
    return verdict != '+';
}
