#include "capture/languages/rows.h"

static const PlAllocator allocators[] = {
    { PL_HOOK_ALLOC_FIRST, "malloc valloc pvalloc mallocx" },
    { PL_HOOK_ALLOC_SECOND, "realloc rallocx memalign aligned_alloc" },
    { PL_HOOK_ALLOC_THIRD, "posix_memalign" },
    { PL_HOOK_CALLOC, "calloc" },
    { PL_HOOK_REALLOCARRAY, "reallocarray" },
    { 0 },
};

static const PlToolchain cc = {
    .debug_advice = "build it with -g (keep -O2) and do not strip it",
    .unoptimised = "-O0",
    .optimise_advice = "build it with -O2 -g",
    .no_inlining = "mark it __attribute__((noinline))",
};

const PlLanguage pl_c = {
    .name = "C",
    .toolchain = &cc,
    .allocators = allocators,
};
