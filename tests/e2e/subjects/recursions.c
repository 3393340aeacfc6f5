/* Three recursions of about equal cost: direct, mutual, and through the C library. */
#include <stdlib.h>

#define APART __attribute__((noinline, used))

static volatile long sink;
static int depth;

static inline __attribute__((always_inline)) void spin(void)
{
    for (int i = 0; i < 20000; i++)
        sink++;
}

APART void split(int n)
{
    for (int half = 0; n && half < 2; half++)
        split(n - 1);
    spin();
}

void odd(int n);

APART void even(int n)
{
    if (n)
        odd(n - 1);
    spin();
}

APART void odd(int n)
{
    even(n - 1);
    spin();
}

APART int compare(const void *left, const void *right)
{
    int pair[] = { 1, 0 };
    if (++depth < 50)
        qsort(pair, 2, sizeof *pair, compare);
    depth--;
    spin();
    return *(const int *)left - *(const int *)right;
}

int main(void)
{
    for (int i = 0; i < 8; i++) {
        int pair[] = { 1, 0 };
        split(5);
        even(50);
        qsort(pair, 2, sizeof *pair, compare);
    }
    return 0;
}
