/* callers.h: recovers from the code the callers that tail calls have taken off the stack. */
#pragma once

#include "capture/inspect/functions.h"

/** Whether the call that returns to @return_address names its callee in the code. */
gboolean pl_callers_is_direct(PlBinary *binary, uint64_t return_address);

/** Whether @function has a direct jump to @callee. */
gboolean pl_callers_jumps_to(PlBinary *binary, const PlFunction *function, const PlFunction *callee);

/** The function that jumped to @callee, if the call that returns to @return_address in @binary was to
 * another; otherwise NULL. */
const PlFunction *pl_callers_through_tail_calls(PlBinary *binary, uint64_t return_address,
                                                const PlBinary *callee_binary, const PlFunction *callee);
