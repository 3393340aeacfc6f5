/* debug_advice.h: why a binary's debug information cannot be had, and what the user can do about it. */
#pragma once

#include "capture/inspect/binary.h"
#include "capture/languages/languages.h"

/** Whether @binary has debug information, all of which can be read. */
gboolean pl_debug_is_whole(PlBinary *binary);

/** What @binary has in place of that, to follow "has". */
const char *pl_debug_lack(PlBinary *binary);

/** How to get debug information for @binary, after the cause if it has some that cannot be read. */
char *pl_debug_advice(PlBinary *binary);

/** The one that built @binary, as far as its symbols show; otherwise C's. */
const PlToolchain *pl_toolchain_of(const PlBinary *binary);
