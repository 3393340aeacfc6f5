#include "capture/languages/rows.h"

static const PlToolchain gfortran = {
    .mark = "MAIN__",
    .debug_advice = "build it with -g (keep -O2) and do not strip it",
    .unoptimised = "-O0",
    .optimise_advice = "build it with -O2 -g",
    .no_inlining = "build it with -fno-inline",
};

/* As gfortran compiles it. capture/inspect/fortran_names.h reads its symbols, which have no prefix of their
 * own. */
const PlLanguage pl_fortran = {
    .name = "Fortran",
    .toolchain = &gfortran,
    .spelling = { .ignores_case = TRUE },
};
