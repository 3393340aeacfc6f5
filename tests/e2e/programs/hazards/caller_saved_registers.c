// Keeps live values in caller-saved integer and SSE registers across calls, because the compiler knows the callees leave them alone.
// build: gcc -O2 -g -fipa-ra -fno-tree-vectorize {src} -o {out}
// calls: scramble=20000 soften=20000
// timed: scramble soften
#include <stdio.h>

#define LEAF static __attribute__((noinline, noclone))
#define KEEP static __attribute__((noipa))
#define BOTH static inline __attribute__((always_inline))

LEAF unsigned long scramble(unsigned long x)
{
    return x * 40503 + 977;
}
LEAF double soften(double x)
{
    return (x * x + x) * 0.125 + 1.0;
}

BOTH unsigned long integers(unsigned long a, int call)
{
    unsigned long b = 2, c = 3, d = 5, e = 7, f = 11, g = 13, h = 17, k = 19, m = 23;
    for (int i = 0; i < 20000; i++) {
        a = call ? scramble(a) : a * 40503 + 977;
        b += a, c ^= b, d += c, e ^= d, f += e, g ^= f, h += g, k ^= h, m += k;
    }
    return a ^ b ^ c ^ d ^ e ^ f ^ g ^ h ^ k ^ m;
}

BOTH double reals(double a, int call)
{
    double b = 2, c = 3, d = 5, e = 7, f = 11, g = 13, h = 17, k = 19, m = 23, n = 29, p = 31, q = 37;
    for (int i = 0; i < 20000; i++) {
        a = call ? soften(a) : (a * a + a) * 0.125 + 1.0;
        b += a, c += a, d += b, e += c, f -= b, g -= c, h += a, k -= a, m += h, n += k, p -= h, q += b;
    }
    return a + b + c + d + e + f + g + h + k + m + n + p + q;
}

KEEP unsigned long integers_with_calls(unsigned long seed)
{
    return integers(seed, 1);
}
KEEP unsigned long integers_in_place(unsigned long seed)
{
    return integers(seed, 0);
}
KEEP double reals_with_calls(double seed)
{
    return reals(seed, 1);
}
KEEP double reals_in_place(double seed)
{
    return reals(seed, 0);
}

int main(void)
{
    unsigned long whole = integers_with_calls(1);
    double real = reals_with_calls(1);
    printf("%lx %a\n", whole, real);
    return !(whole == integers_in_place(1) && real == reals_in_place(1));
}
