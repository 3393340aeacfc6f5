// Has functions that depend on their return address, directly, after a tail call, or in the loader.
// build: gcc -O2 -g -DLIBRARY -fPIC -shared {src} -o {out}.so && gcc -O2 -g -fno-pie -no-pie {src} -o {out} -Wl,-rpath,'$ORIGIN'
// calls: caller=200 forward=100 open_library=1 find_next=1 on_load=1 from_constructor=7
// timed: from_constructor:n
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define KEEP __attribute__((noipa))

#ifdef LIBRARY
long loaded;
KEEP long from_constructor(long n)
{
    return n * 1000 + 1;
}

KEEP __attribute__((constructor)) void on_load(void)
{
    for (long n = 0; n < 7; n++)
        loaded += from_constructor(n);
}
#else
KEEP void *caller(int offset)
{
    return (char *)__builtin_return_address(0) + offset;
}
KEEP void *forward(int offset)
{
    return caller(offset * 1000);
}
KEEP void *open_library(const char *name)
{
    return dlopen(name, RTLD_NOW);
}
KEEP void *find_next(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 100; i++)
        sum += (long)caller(0) + (long)forward(0);
    void *library = open_library("program.so");
    printf("%lx %ld %d\n", sum, library ? *(long *)dlsym(library, "loaded") : -1, find_next("puts") != NULL);
    return 0;
}
#endif
