/* dialects.h: chooses a function's dialect. */
#pragma once

#include "capture/inspect/dialect.h"

const PlDialect *pl_dialect_of(Dwarf_Die *function);
