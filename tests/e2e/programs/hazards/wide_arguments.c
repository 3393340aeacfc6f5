// Passes and returns values in every place the ABI allows: 256-bit vectors, the x87 stack, register pairs, memory and varargs.
// build: gcc -O2 -g -mavx {src} -o {out}
// calls: blend=5000 extend=5000 split=5000 widen=5000 add_reals=5000 weigh=5000
// timed: blend extend split widen add_reals weigh
#include <immintrin.h>
#include <stdarg.h>
#include <stdio.h>

#define KEEP __attribute__((noipa))

struct pair {
    long quotient, remainder;
};
struct block {
    long values[5];
};

KEEP __m256 blend(__m256 a, __m256 b, const char *label)
{
    return a * b + a + (float)(label[0] - 'l');
}
KEEP long double extend(long double x, int times)
{
    return x * times + 0x1p-50L;
}
KEEP struct pair split(long x)
{
    return (struct pair){ x / 7, x % 7 };
}
KEEP struct block widen(struct pair p)
{
    return (struct block){ { p.quotient, 1, 2, 3, p.remainder } };
}

KEEP double add_reals(int count, ...)
{
    va_list args;
    double sum = 0;
    va_start(args, count);
    while (count--)
        sum += va_arg(args, double);
    va_end(args);
    return sum;
}

KEEP long weigh(long a, long b, long c, long d, long e, long f, long g, long h, struct block rest)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + rest.values[4];
}

int main(void)
{
    int vectors = 0, x87 = 0, structs = 0, varargs = 0, stack = 0;
    for (int i = 0; i < 5000; i++) {
        __m256 v = blend((__m256){ 1, 2, 3, 4, 5, 6, 7, 8 }, _mm256_set1_ps(i), "lanes");
        for (int lane = 0; lane < 8; lane++)
            vectors += v[lane] != (lane + 1) * (i + 1);
        x87 += extend(i, 2) - 2 * i != 0x1p-50L;
        struct block b = widen(split(i));
        structs += b.values[0] * 7 + b.values[4] != i;
        varargs += add_reals(10, 1., 2., 3., 4., 5., 6., 7., 8., 9., (double)i) != 45 + i;
        stack += weigh(1, 2, 3, 4, 5, 6, 7, i, b) != 140 + 8 * i + i % 7;
    }
    printf("wrong: vectors %d x87 %d structs %d varargs %d stack %d\n", vectors, x87, structs, varargs,
           stack);
    return vectors || x87 || structs || varargs || stack;
}
