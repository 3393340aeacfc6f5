/* rows.h: the rows of the table of languages, each in a file of its own. */
#pragma once

#include "capture/languages/languages.h"

#define PL_LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum { PL_EXTENSION_PHP, PL_EXTENSION_PYTHON, PL_EXTENSION_JAVA };
G_STATIC_ASSERT(PL_EXTENSION_JAVA + 1 == PL_EXTENSION_COUNT);

extern const PlLanguage pl_c, pl_cxx, pl_rust, pl_fortran, pl_php, pl_python, pl_java;
