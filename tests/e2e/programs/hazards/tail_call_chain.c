// Two functions tail-call each other two million times in constant stack space and then return once.
// build: gcc -O2 -g {src} -o {out}
// calls: start_count=1 even_step=1000001 odd_step=1000000
// timed: start_count
#include <stdio.h>

#define KEEP __attribute__((noipa))

long odd_step(long left, long sum);

KEEP long even_step(long left, long sum)
{
    sum += left * 3 + 1;
    return left == 0 ? sum : odd_step(left - 1, sum);
}

KEEP long odd_step(long left, long sum)
{
    sum -= left * 3 - 1;
    return left == 0 ? sum : even_step(left - 1, sum);
}

KEEP long start_count(long pairs)
{
    return even_step(pairs * 2, 0);
}

int main(void)
{
    long sum = start_count(1000000);
    printf("sum %ld\n", sum);
    return sum != 5000001;
}
