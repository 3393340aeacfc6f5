// An interpreter in outline: all its work is done in a second entry, through wrappers that jump to one
// function.
#include <stdio.h>

#define APART __attribute__((noipa))

typedef long (*Step)(long (*builtin)(long));

APART static long call(long (*builtin)(long))
{
    return builtin(50000) + 1;
}

APART static long call_script(long (*builtin)(long))
{
    return call(builtin);
}

APART static long call_finaliser(long (*builtin)(long))
{
    return call(builtin);
}

APART static long protect(Step step, long (*builtin)(long))
{
    return step(builtin) + 1;
}

APART static long trifle(long turns)
{
    return turns;
}

APART static long heavy(long turns)
{
    volatile long done = 0;
    while (done < 20 * turns)
        done++;
    return done;
}

APART static long script(long turns)
{
    long sum = trifle(turns);
    for (int i = 0; i < 40; i++)
        sum +=
            protect(call_script, heavy) + protect(call_finaliser, trifle) + protect(call_finaliser, trifle);
    return sum;
}

int main(void)
{
    printf("%ld\n", protect(call_script, script));
    return 0;
}
