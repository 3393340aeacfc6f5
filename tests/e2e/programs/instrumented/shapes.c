// Code that is hard to put regions into. It must behave alike with them.
#define _GNU_SOURCE
#include "table.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define DEFINE(name)                                                                                         \
    static int name(int n)                                                                                   \
    {                                                                                                        \
        return n + 1;                                                                                        \
    }
#ifndef DEPTH
#define DEPTH 10
#endif
#define EACH(i, n) for (int i = 0; i < (n); i++)
#define ADD(sum, n) sum += n
#define BLOCK(sum)                                                                                           \
    {                                                                                                        \
        sum++;                                                                                               \
    }
#define TWO_STEPS(n)                                                                                         \
    n++;                                                                                                     \
    n++
#define SPIN(n)                                                                                              \
    do {                                                                                                     \
        for (int k = 0; k < (n); k++)                                                                        \
            spun++;                                                                                          \
    } while (0)

extern inline int twice(int n);
static long spun;
static jmp_buf escape;
DEFINE(made_by_macro)

static long triangle(int n)
{
    long sum = 0;
    int i = 0;
    while (i++ < n)
        EACH(j, i)
    if (j % 2)
        continue;
    else
        ADD(sum, j);
    do
        sum++;
    while (--i > 1);
    for (int k = n; k; k--)
        BLOCK(sum);
    for (;;) {
        if (++i > n)
            return sum;
    }
}

static int odd_loops(int n)
{
    for (int i = 0; i < n; i++)
        SPIN(i);
    if (n > 1)
        goto inside;
    while (n < 9) {
        n++;
    inside:
        n += 2;
    }
    switch (n % 2) {
    case 0:
        do {     // as in Duff's device
            n--; /* fall through */
        case 1:
            n--;
        } while (n > 0);
    }
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmultistatement-macros"
#endif
    n++;
    for (int i = 0; i < 3; i++)
        TWO_STEPS(n);
#pragma GCC unroll 2
    for (int i = 0; i < 4; i++)
        n++;
    return n;
}

static long countdown(long n, long sum)
{
    if (!n)
        return sum;
    return countdown(n - 1, sum + (spun ^= n));
}

static void void_countdown(long n)
{
    spun ^= n;
    if (n)
        void_countdown(n - 1);
}

static int may_jump(int n)
{
    if (n < 39000)
        longjmp(escape, 1);
    return n;
}

static int catches(int n)
{
    return setjmp(escape) ? 0 : may_jump(n);
}

static size_t by_value(struct index index, const char text[], const int *count)
{
    return index.depth + strlen(text) + (size_t)*count;
}

int main(void)
{
    static const char text[] = "eleven long";
    struct index index = { 3, "four", { 5, 6 } };
    struct table table = { 70, SCAN, &index, text, text + 9, 0.5f, 5, -300 },
                 unset = { .index = (struct index *)-8 };
    char *gone = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long sum = scan(&table, 1) + scan(NULL, 0) + scan((struct table *)gone, 0) + scan(&unset, 0);
    for (int n = 1; n <= 40; n++)
        sum += triangle(n) + odd_loops(n) + twice(n) + made_by_macro(n);
    for (int n = 0; n < 40000; n++)
        sum += catches(n);
    sum += countdown(DEPTH, 0) + (long)by_value(index, text, &index.used[1]);
    void_countdown(DEPTH);
#ifdef __clang__
    for (int i = 0; i < 2; i++)
        spun++;
#else
    spun += 2;
#endif
    printf("%ld %ld %s %s %s %d %s\n", sum, spun, __FILE__, header_name(), __BASE_FILE__, __LINE__, __func__);
}
