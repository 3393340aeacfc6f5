/* classify.h: how a DWARF type looks to the calling convention. */
#pragma once

#include "capture/inspect/types.h"
#include "capture/x86_64/abi.h"

typedef enum { PL_PASSED_UNKNOWN, PL_PASSED_BY_VALUE, PL_PASSED_BY_REFERENCE } PlPassed;

/** How values of @type are passed; if by value, fills in @abi_type. A C++ class that cannot simply be copied
 * is passed as a hidden pointer. */
PlPassed pl_classify(PlDebug *debug, Dwarf_Die *type, PlAbiType *abi_type);
