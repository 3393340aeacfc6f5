#include "capture/languages/rows.h"

const PlLanguage pl_python = { .name = "Python", .spelling = { .scope_separators = PL_LIST(".") } };
