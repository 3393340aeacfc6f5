// Loads, calls and unloads a plugin five times, keeping the old address busy on some rounds so that the plugin moves.
// build: gcc -O2 -g -DPLUGIN -fPIC -shared {src} -o {out}.so && gcc -O2 -g {src} -o {out} -ldl
// calls: run_plugin=5 plugin_step=500 host_scale=500
// timed: plugin_step host_scale
#define _GNU_SOURCE
#define KEEP __attribute__((noipa))

#ifdef PLUGIN

static long steps;

KEEP long plugin_step(long n, long (*scale)(long))
{
    return scale(n) + ++steps;
}

#else

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

KEEP long host_scale(long n)
{
    return n * 1000 + 3;
}

KEEP long run_plugin(const char *path, int move_next)
{
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        return -1;
    long (*step)(long, long (*)(long)) = dlsym(plugin, "plugin_step");
    long sum = 0;
    for (long n = 0; n < 100; n++)
        sum += step(n, host_scale);
    void *page = (void *)((unsigned long)step & ~4095UL);
    dlclose(plugin);
    if (move_next)
        mmap(page, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return sum;
}

int main(void)
{
    char path[4096] = "";
    int wrong = 0;
    if (readlink("/proc/self/exe", path, sizeof path - 4) < 0)
        return 2;
    strcat(path, ".so");
    for (int round = 0; round < 5; round++) {
        long sum = run_plugin(path, round % 2);
        printf("round %d: %ld\n", round, sum);
        wrong += sum != 4955350;
    }
    return wrong != 0;
}

#endif
