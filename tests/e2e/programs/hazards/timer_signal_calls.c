// A fast timer interrupts a hot function at arbitrary points, and the handler calls that same function on an alternate stack.
// build: gcc -O2 -g {src} -o {out} -lrt
// calls: mix=400400 on_tick=400 ticks_left=?
// timed: mix
#include <signal.h>
#include <stdio.h>
#include <time.h>

#define KEEP __attribute__((noipa))
enum { TICKS = 400, ROUNDS = 400000 };

static char handler_stack[64 * 1024];
static timer_t timer;
static volatile sig_atomic_t ticks, ticks_on_stack, tick_sum;

static void arm(void)
{
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 40000 }, NULL);
}

KEEP long mix(long a, long b)
{
    return a * 7 + b * 3 + 1;
}

KEEP int ticks_left(int wanted)
{
    return wanted * 2 - ticks * 2;
}

KEEP void on_tick(int number)
{
    char here;
    ticks_on_stack += (unsigned long)&here - (unsigned long)handler_stack < sizeof handler_stack;
    tick_sum += mix(ticks, number == SIGALRM);
    if (++ticks < TICKS)
        arm();
}

int main(void)
{
    long sum = 0;
    sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof handler_stack }, NULL);
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_tick, .sa_flags = SA_ONSTACK | SA_RESTART },
              NULL);
    if (timer_create(CLOCK_MONOTONIC, NULL, &timer))
        return 2;
    arm();
    for (long i = 0; i < ROUNDS; i++)
        sum += mix(i, 2);
    while (ticks_left(TICKS) > 0)
        ;
    printf("sum %ld ticks %d on alternate stack %d tick sum %d\n", sum, ticks, ticks_on_stack, tick_sum);
    return !(sum == 560001400000 && ticks_on_stack == TICKS && tick_sum == 560200);
}
