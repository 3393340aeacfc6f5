/* SPDX-License-Identifier: MIT
 * hooks.h: what the agent does on entry to the functions of PlHook. */
#pragma once

#include "guest/agent/session.h"

/** @resume is the function's own code. Returns how the call goes on. */
__attribute__((noinline)) PlResume pl_hook_enter(PlHook hook, PlEntry *entry, uint64_t resume);

/** Has the recorder's calibration sites measured, once some process has a probe. */
void pl_hooks_calibrate(void);
