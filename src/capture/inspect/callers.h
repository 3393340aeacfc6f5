/* callers.h: recovers from the code the callers that tail calls have taken off the stack. */
#pragma once

#include "capture/inspect/functions.h"

/** The function that the call before @return_address names in the code, or NULL. */
const PlFunction *pl_callers_direct_callee(PlBinary *binary, uint64_t return_address);

/** Whether @function has a direct jump to @callee. */
gboolean pl_callers_jumps_to(PlBinary *binary, const PlFunction *function, const PlFunction *callee);

/** The function that jumped to @callee, if the call that returns to @return_address in @binary was to
 * another; otherwise NULL. */
const PlFunction *pl_callers_through_tail_calls(PlBinary *binary, uint64_t return_address,
                                                const PlBinary *callee_binary, const PlFunction *callee);

/** FALSE only if @function jumps straight to none of the keys (PlFunction *) of @callees. Decoding it, which
 * would tell for sure, takes ten times as long. */
gboolean pl_callers_may_jump_to(PlBinary *binary, const PlFunction *function, GHashTable *callees);
