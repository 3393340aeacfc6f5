// Catches in a recursive function, whose calls share a return address, and walks its stack with libunwind.
// In the first build libunwind also throws. In the others libgcc does, as where libunwind has upstream's defaults.
// build: g++ -O2 -g -rdynamic {src} -o {out} -Wl,--no-as-needed -l:libunwind.so.8
// build: g++ -O2 -g -rdynamic {src} -o {out} -Wl,--no-as-needed -l:libtcmalloc.so.4
// build: g++ -O2 -g -rdynamic {src} -o {out}
// calls: descend=400 print_callers=100
// timed: print_callers:round
#include <cstdio>
#include <dlfcn.h>

#define KEEP extern "C" __attribute__((noipa))

KEEP void print_callers(int round)
{
    void *frames[64];
    auto walk = (int (*)(void **, int))dlsym(dlopen("libunwind.so.8", RTLD_NOW), "unw_backtrace");
    Dl_info own, caller;
    dladdr((void *)print_callers, &own);
    for (int i = 0, count = walk(frames, 64); i < count; i++)
        if (dladdr(frames[i], &caller) && caller.dli_fbase == own.dli_fbase && caller.dli_sname)
            std::printf("%s ", caller.dli_sname);
    std::printf("%d\n", round);
}

KEEP int descend(int depth, int round)
{
    if (!depth) {
        print_callers(round);
        throw round;
    }
    try {
        return descend(depth - 1, round) + 1;
    } catch (int thrown) {
        return thrown * 10;
    }
}

int main()
{
    for (int round = 0; round < 100; round++)
        std::printf("%d\n", descend(3, round));
}
