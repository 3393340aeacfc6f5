/* casts.h: notices where a function casts a pointer argument to a local variable of another pointer type. */
#pragma once

#include "capture/inspect/value.h"

/** For each such cast of one of @parameters, appends a root named as in "((PyLongObject *)aa)" to @roots. */
void pl_casts_find(PlPlanBuilder *builder, const GArray *parameters, GArray *roots);
