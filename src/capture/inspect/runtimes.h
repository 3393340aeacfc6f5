/* runtimes.h: the signs of code that no C compiler made, and whose runtime keeps its own account of it. */
#pragma once

#include "capture/inspect/binary.h"

/** Whether the compiler gave @binary's functions unwind rules, so that code without any is of another kind.
 */
gboolean pl_runtime_expects_unwind_rules(const PlBinary *binary);

/** Whether @address, which has no unwind rules, is in a long stretch of such code that DWARF does not know
 * either: code that a runtime generated when it was built, and may copy elsewhere. */
gboolean pl_runtime_generated(PlBinary *binary, uint64_t address);

/** Whether @binary's data list the return addresses of its calls, as a precise collector's frame tables do.
 */
gboolean pl_runtime_lists_returns(const PlBinary *binary);
