// Runs coroutines that share one small stack by copying it out and in, each turn on a new thread.
// build: gcc -O2 -g {src} -o {out} -lpthread
// calls: step=120 yield=120 look=120
// timed: look:slot
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#define KEEP __attribute__((noipa))
enum { TASKS = 3, STEPS = 40, STACK = 2048 };

static struct {
    char below[4096], stack[STACK];
} shared;
static char saved[TASKS][STACK];
static ucontext_t scheduler, tasks[TASKS];
static long totals[TASKS];

KEEP int look(const long *wild, int slot)
{
    return (wild != NULL) + slot;
}
KEEP int yield(int id)
{
    return swapcontext(&tasks[id], &scheduler) == 0;
}
KEEP long step(int id, long n)
{
    return yield(id) * n * look((const long *)0xdead0000, id);
}

static void task_main(int id)
{
    for (long n = 0; n < STEPS; n++)
        totals[id] += step(id, n);
}

static void *take_turn(void *task)
{
    long id = (long)task;
    memcpy(shared.stack, saved[id], STACK);
    swapcontext(&scheduler, &tasks[id]);
    memcpy(saved[id], shared.stack, STACK);
    return NULL;
}

int main(void)
{
    for (int id = 0; id < TASKS; id++) {
        getcontext(&tasks[id]);
        tasks[id].uc_stack = (stack_t){ .ss_sp = shared.stack, .ss_size = STACK };
        tasks[id].uc_link = &scheduler;
        makecontext(&tasks[id], (void (*)(void))task_main, 1, id);
        memcpy(saved[id], shared.stack, STACK);
    }
    swapcontext(&scheduler, &scheduler); /* Binds the symbol while there is stack to spare. */
    for (long turn = 0; turn < TASKS * (STEPS + 1); turn++) {
        pthread_t thread;
        pthread_create(&thread, NULL, take_turn, (void *)(turn % TASKS));
        pthread_join(thread, NULL);
    }
    int overrun = 0;
    for (size_t i = 0; i < sizeof shared.below; i++)
        overrun += shared.below[i] != 0;
    printf("%ld %ld %ld, bytes overrun %d\n", totals[0], totals[1], totals[2], overrun);
    return 0;
}
