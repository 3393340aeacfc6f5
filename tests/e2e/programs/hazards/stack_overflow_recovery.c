// Overflows its stack three times and jumps out of the fault's handler, then recurses deeply within bounds.
// build: gcc -O2 -g {src} -o {out} -lpthread
// calls: fall=? after=3000 descend=200001
// timed: after:n
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#define KEEP __attribute__((noipa))

static sigjmp_buf recover;
static char handler_stack[1 << 16];

KEEP long fall(long depth)
{
    volatile long below = depth < 0 ? 0 : fall(depth + 1);
    return below + 1;
}

KEEP long descend(long left)
{
    volatile long below = left ? descend(left - 1) : 0;
    return below + 1;
}

KEEP long after(long n)
{
    return n * 3 + 1000;
}

static void on_overflow(int number)
{
    siglongjmp(recover, number);
}

static void *overflow(void *total)
{
    sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof handler_stack }, NULL);
    for (volatile int round = 0; round < 3; round++) {
        if (!sigsetjmp(recover, 1))
            fall(0);
        for (long n = 0; n < 1000; n++)
            *(long *)total += after(n);
    }
    return NULL;
}

int main(void)
{
    long total = 0;
    pthread_t thread;
    pthread_attr_t small;
    sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_overflow, .sa_flags = SA_ONSTACK }, NULL);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_create(&thread, &small, overflow, &total);
    pthread_join(thread, NULL);
    printf("%ld %ld\n", total, descend(200000));
    return 0;
}
