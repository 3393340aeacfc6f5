#include "capture/languages/rows.h"

const PlLanguage *const pl_languages[] = { &pl_c,   &pl_cxx,    &pl_rust, &pl_fortran,
                                           &pl_php, &pl_python, &pl_java, NULL };
