// Obeys lines on its input, and answers each with "ok" when it is done.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long next;

__attribute__((noipa)) long work(long n, long cost)
{
    if (cost)
        usleep(cost);
    return n * 1000;
}

static void *call_in_thread(void *unused)
{
    work(next++, 0);
    return unused;
}

/* Fills the writable memory that it shares with the recorder with seeded noise, in every nth word. */
static void scribble(long stride)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    while (fgets(line, sizeof line, maps)) {
        char *rest;
        long *start = (long *)strtoul(line, &rest, 16), *end = (long *)strtoul(rest + 1, &rest, 16);
        if (strstr(line, "rw-s") && strstr(line, "SYSV"))
            for (long *word = start + 512; word < end; word += 1 + random() % stride)
                *word = random() % 2 ? random() * random() : random() % 64;
    }
    fclose(maps);
}

int main(void)
{
    char line[64];
    pthread_t thread;
    printf("%d\n", getpid());
    for (fflush(stdout); fgets(line, sizeof line, stdin); puts("ok"), fflush(stdout)) {
        long count = strtol(line + 1, NULL, 10);
        for (long i = 0; i < count && strchr("cst", *line); i++) {
            if (*line == 't' && pthread_create(&thread, NULL, call_in_thread, NULL) == 0)
                pthread_join(thread, NULL);
            else
                work(next++, *line == 's' ? 30000 : 0);
        }
        if (*line == 'x') {
            scribble(count);
            _exit(0);
        }
    }
    printf("made %ld calls\n", next);
    return 0;
}
