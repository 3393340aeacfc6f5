// Leaves nested calls with longjmp, after which the function that called setjmp returns normally.
// build: gcc -O0 -g {src} -o {out}
// calls: attempt=3000 descend=16500 give_up=1500
// timed: attempt
#include <setjmp.h>
#include <stdio.h>

static jmp_buf recover;

void give_up(int code)
{
    longjmp(recover, code);
}

int descend(int depth, int fail)
{
    if (depth > 0)
        return descend(depth - 1, fail) + 1;
    if (fail)
        give_up(1);
    return 0;
}

int attempt(int depth, int fail)
{
    if (setjmp(recover))
        return -1;
    return descend(depth, fail);
}

int main(void)
{
    int failures = 0, total = 0;
    for (int i = 0; i < 3000; i++) {
        int result = attempt(i % 10, i % 2);
        if (result < 0)
            failures++;
        else
            total += result;
    }
    printf("failures %d total %d\n", failures, total);
    return !(failures == 1500 && total == 6000);
}
