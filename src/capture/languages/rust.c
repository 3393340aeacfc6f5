#include "capture/languages/rows.h"

/* Its older mangling is a form of C++'s, and its usual allocator is C's. */
const PlLanguage pl_rust = {
    .name = "Rust",
    .spelling = { .mangled_prefixes = PL_LIST("_R") },
    .library_scopes = PL_LIST("std"),
};
