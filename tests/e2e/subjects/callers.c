/* Calls of known number and cost. Each part is chosen by its name on the command line. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define APART __attribute__((noinline, used))

static volatile unsigned long sink;

static inline __attribute__((always_inline)) void spin(unsigned long turns)
{
    unsigned long x = turns;
    for (unsigned long i = 0; i < turns; i++)
        x = x * x + i;
    sink = x;
}

APART void work(unsigned long turns)
{
    spin(turns);
}

APART void frequent(void)
{
    work(200);
    sink++;
}

APART void rare(void)
{
    work(1800000);
    sink++;
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}

/* Prints the rare caller's share of the time, as the program's own clock has it. */
APART void shares(int rounds)
{
    double in_frequent = 0, in_rare = 0;
    for (int round = 0; round < rounds; round++) {
        double start = seconds();
        for (int i = 0; i < 3000; i++)
            frequent();
        double middle = seconds();
        rare();
        in_frequent += middle - start;
        in_rare += seconds() - middle;
    }
    printf("%f\n", in_rare / (in_rare + in_frequent));
}

void pong(int depth);

APART void ping(int depth)
{
    work(20000);
    if (depth)
        pong(depth - 1);
    sink++;
}

APART void pong(int depth)
{
    ping(depth);
    sink++;
}

APART void descend(int depth)
{
    work(20000);
    if (depth)
        descend(depth - 1);
    sink++;
}

APART void jumper(unsigned long turns)
{
    work(turns + 1);
}

APART void *worker(void *unused)
{
    for (int i = 0; i < 100; i++)
        jumper(5000);
    return unused;
}

APART int compare(const void *left, const void *right)
{
    spin(20000);
    return *(const char *)left - *(const char *)right;
}

APART void sorter(void)
{
    char letters[] = "the quick brown fox";
    qsort(letters, strlen(letters), 1, compare);
    sink++;
}

APART void leave(void)
{
    work(3000000);
    exit(0);
}

int main(int count, char **words)
{
    if (count > 2 && strcmp(words[1], "shares") == 0) {
        shares(atoi(words[2]));
        return 0;
    }
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, worker, NULL);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 10; i++) {
        ping(4);
        descend(6);
        sorter();
    }
    leave();
}
