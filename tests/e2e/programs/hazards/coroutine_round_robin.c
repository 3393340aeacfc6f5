// Switches between coroutines in the middle of calls, so calls return in a different order than they began.
// build: gcc -O2 -g {src} -o {out}
// calls: resume=303 pass_turn=300 add_step=200 square_step=100
// timed: resume
#include <stdio.h>
#include <ucontext.h>

#define KEEP __attribute__((noipa))
enum { TASKS = 3, STEPS = 100 };

static ucontext_t scheduler, tasks[TASKS];
static char stacks[TASKS][64 * 1024];
static long totals[TASKS];

KEEP int pass_turn(int id)
{
    return swapcontext(&tasks[id], &scheduler) == 0;
}
KEEP int resume(int id)
{
    return swapcontext(&scheduler, &tasks[id]) == 0;
}
KEEP long add_step(int id, long n)
{
    return pass_turn(id) * (n + id);
}
KEEP long square_step(int id, long n)
{
    return pass_turn(id) * n * n;
}

static void task_main(int id)
{
    for (long n = 0; n < STEPS; n++)
        totals[id] += id == 1 ? square_step(id, n) : add_step(id, n);
}

static void create(int id)
{
    getcontext(&tasks[id]);
    tasks[id].uc_stack = (stack_t){ .ss_sp = stacks[id], .ss_size = sizeof stacks[id] };
    tasks[id].uc_link = &scheduler;
    makecontext(&tasks[id], (void (*)(void))task_main, 1, id);
}

int main(void)
{
    int turns = 0;
    for (int id = 0; id < TASKS; id++)
        create(id);
    for (int i = 0; i < TASKS * (STEPS + 1); i++)
        turns += resume(i % TASKS);
    printf("turns %d totals %ld %ld %ld\n", turns, totals[0], totals[1], totals[2]);
    return !(turns == 303 && totals[0] == 4950 && totals[1] == 328350 && totals[2] == 5150);
}
