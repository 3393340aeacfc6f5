// A timer interrupts hot functions at arbitrary points, and its handler forks. Each child returns from the handler and works on, as a checkpoint does.
// build: gcc -O2 -g {src} -o {out} -lrt
// calls: mix=? twice=? childs_work=200000
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEEP __attribute__((noipa))
enum { FORKS = 200, CHILDS_CALLS = 1000 };

static timer_t timer;
static volatile sig_atomic_t forks, is_child;

static void arm(void)
{
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 100000 }, NULL);
}

KEEP long mix(long a, long b)
{
    void *volatile memory = malloc(1);
    free(memory);
    return a * 7 + b;
}

KEEP long twice(long a)
{
    return mix(a, 1) + mix(a, 2);
}

KEEP long childs_work(long a)
{
    return twice(a) - 14 * a;
}

static void on_tick(int number)
{
    (void)number;
    is_child = fork() == 0;
    if (!is_child && ++forks < FORKS)
        arm();
}

int main(void)
{
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick, .sa_flags = SA_RESTART }, NULL);
    if (timer_create(CLOCK_MONOTONIC, NULL, &timer))
        return 2;
    long wrong = twice(0) != 3;
    arm();
    for (long i = 0; forks < FORKS && !is_child; i++)
        wrong += twice(i) != 14 * i + 3;
    for (long i = 0; is_child && i < CHILDS_CALLS; i++)
        wrong += childs_work(i) != 3;
    if (is_child)
        _exit(wrong != 0);

    int status, well = 0;
    while (wait(&status) > 0)
        well += status == 0;
    printf("%ld wrong, and %d children ended well\n", wrong, well);
    return 0;
}
