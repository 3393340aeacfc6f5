#include "capture/languages/rows.h"

/* As gfortran compiles it. */
const PlLanguage pl_fortran = {
    .name = "Fortran",
    .spelling = { .ignores_case = TRUE },
};
