// Single-steps through a call, and expects backtrace() to reach main from every instruction.
// build: gcc -O2 -g -fno-pie -no-pie {src} -o {out}
// calls: outer=3 inner=3
// timed: outer inner
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>

#define KEEP __attribute__((noipa))
#define PUSH_FLAGS "pushf; .cfi_adjust_cfa_offset 8;"
#define POP_FLAGS "popf; .cfi_adjust_cfa_offset -8"
#define CHANGE_FLAGS(operation) __asm__ volatile(PUSH_FLAGS operation ", (%rsp);" POP_FLAGS)

static void *main_caller;
static volatile int steps, lost;

static void on_step(int number)
{
    void *frames[32];
    int found = 0;
    for (int i = backtrace(frames, 32); i-- > 0;)
        found |= frames[i] == main_caller;
    steps += number == SIGTRAP;
    lost += !found;
}

static __attribute__((noinline, noclone)) long inner(const long *value)
{
    return *value * 1000 + 1;
}
__attribute__((noinline, noclone)) long outer(const long *value)
{
    return 2 * inner(value);
}

int main(void)
{
    static long sum;
    main_caller = __builtin_return_address(0);
    on_step(0);
    signal(SIGTRAP, on_step);
    for (int i = 0; i < 3; i++) {
        CHANGE_FLAGS("orl $256");
        sum += outer(&sum);
        CHANGE_FLAGS("andl $~256");
    }
    printf("sum %ld stepped %d lost %d\n", sum, steps > 0, lost);
    return lost != 0;
}
