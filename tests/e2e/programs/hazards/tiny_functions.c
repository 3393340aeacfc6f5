// Calls functions of one to four bytes that are packed back to back with no padding between them.
// build: gcc -Os -g -fno-toplevel-reorder -fcf-protection=none {src} -o {out}
// calls: nothing=1000 zero=1000 same=1000 successor=2000 forward=1000 first_of=1000 triple=1000
// may skip: nothing zero same successor forward first_of
// timed: triple:x
#include <stdio.h>

#define KEEP static __attribute__((noipa))

KEEP void nothing(void)
{
}
KEEP int zero(void)
{
    return 0;
}
KEEP int same(int x)
{
    return x;
}
KEEP int successor(int x)
{
    return x + 1;
}
KEEP int forward(int x)
{
    return successor(x);
}
KEEP int first_of(const int *values)
{
    return values[0];
}
KEEP int triple(int x)
{
    return x < 0 ? -1 : 3 * x;
}

int main(void)
{
    int (*volatile indirect)(int) = same;
    long sum = 0;
    for (int i = 0; i < 1000; i++) {
        nothing();
        sum += zero() + indirect(i) + successor(i) + forward(i) + first_of(&i) + triple(i);
    }
    printf("sum %ld\n", sum);
    return sum != 3498500;
}
