/* globals.h: the global and thread-local variables that a function's code refers to. */
#pragma once

#include "capture/inspect/value.h"

/** Their roots (PlRoot), with names such as "::backlog". */
GArray *pl_globals_find(PlPlanBuilder *builder);

/** The variable of this binary whose source name is @name, whether or not the function refers to it. */
gboolean pl_globals_named(PlPlanBuilder *builder, const char *name, PlValue *value);
