// Passes pointers to memory that was just readable: truncated, or unmapped by another thread, also from a handler that blocks all signals.
// build: gcc -O2 -g {src} -o {out} -lpthread
// calls: tag=400600
// timed: tag:record.size
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
enum { PAGE = 4096, ROUNDS = 200, CALLS = 200000 };

struct record {
    long size;
    const char *name;
};

static struct record *mapped;
static _Atomic long total;
static _Atomic int done;

KEEP long tag(const struct record *record)
{
    return (record != NULL) * 1001;
}

static void on_signal(int number)
{
    total += tag(mapped) + number;
}

static void *flicker(void *unused)
{
    while (!done) {
        mprotect(mapped, PAGE, PROT_NONE);
        mprotect(mapped, PAGE, PROT_READ);
    }
    return unused;
}

int main(void)
{
    struct sigaction action = { .sa_handler = on_signal };
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    int file = memfd_create("data", 0);
    mapped = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
    for (int round = 0; round < ROUNDS; round++) {
        total += ftruncate(file, PAGE) + tag(mapped);
        total += ftruncate(file, 0) + raise(SIGUSR1) + tag(mapped);
    }

    pthread_t thread;
    total += ftruncate(file, PAGE);
    pthread_create(&thread, NULL, flicker, NULL);
    for (int i = 0; i < 2 * CALLS; i++) {
        if (i == CALLS)
            pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
        total += tag(mapped);
    }
    done = 1;
    pthread_join(thread, NULL);
    printf("%ld\n", total);
    return 0;
}
