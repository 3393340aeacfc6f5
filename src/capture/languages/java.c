#include "capture/languages/rows.h"

const PlLanguage pl_java = { .name = "Java", .spelling = { .scope_separators = PL_LIST(".") } };
