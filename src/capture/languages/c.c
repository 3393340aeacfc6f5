#include "capture/languages/rows.h"

static const PlAllocator allocators[] = {
    { PL_HOOK_ALLOC_FIRST, "malloc valloc pvalloc mallocx" },
    { PL_HOOK_ALLOC_SECOND, "realloc rallocx memalign aligned_alloc" },
    { PL_HOOK_ALLOC_THIRD, "posix_memalign" },
    { PL_HOOK_CALLOC, "calloc" },
    { PL_HOOK_REALLOCARRAY, "reallocarray" },
    { 0 },
};

const PlLanguage pl_c = { .name = "C", .allocators = allocators };
