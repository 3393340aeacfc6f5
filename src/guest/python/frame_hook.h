/* SPDX-License-Identifier: MIT
 * frame_hook.h: hears of calls on 3.11, as the function that evaluates frames (PEP 523).
 *
 * A profile function would cost several times as much, since it turns the specialised instructions off, and
 * the program could see it or replace it. */
#pragma once

/** Returns NULL, or why it cannot be done. */
const char *pl_py_frame_hook_start(void);
