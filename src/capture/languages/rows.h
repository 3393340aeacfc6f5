/* rows.h: the rows of the table of languages, each in a file of its own. */
#pragma once

#include "capture/languages/languages.h"

#define PL_LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

extern const PlLanguage pl_c, pl_cxx, pl_rust, pl_php, pl_python, pl_java;
