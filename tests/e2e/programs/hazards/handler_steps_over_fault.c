// Has a fault handler that knows a function's first instruction by its address, and steps over it.
// build: gcc -O2 -g {src} -o {out}
// build: gcc -O2 -g -fuse-ld=gold -no-pie {src} -o {out}
// calls: try_load=200
// timed: try_load
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { LOAD_SIZE = 3 };

long try_load(const long *address);
__asm__(".text; .globl try_load; .type try_load, @function; try_load:"
        "mov (%rdi), %rax; inc %rax; ret; .size try_load, . - try_load");

static void on_fault(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    if (registers[REG_RIP] != (greg_t)try_load)
        _exit(3);
    registers[REG_RAX] = -number;
    registers[REG_RIP] += LOAD_SIZE;
}

int main(void)
{
    long sum = 0;
    sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO }, NULL);
    for (long i = 0; i < 200; i++)
        sum += try_load(i % 2 ? &i : NULL);
    printf("%ld\n", sum);
    return 0;
}
