/* signal_frames.h: where a stopped thread's signal handlers will return to.
 *
 * The frames are found by their shape, without unwinding. So none is missed, but one may be a dead frame that
 * nothing has written over yet. */
#pragma once

#include "capture/attach/x86_64/registers.h"

typedef struct {
    const PlTracee *tracee;
    guint64 pc, pc_address;
    guint64 registers[PL_GENERAL_REGISTERS];
} PlSignalFrame;

/** Appends a PlSignalFrame to @frames for each on the stacks of @tracee. @ranges are those of @process. */
void pl_signal_frames_find(const PlProcess *process, const GArray *ranges, const PlTracee *tracee,
                           GArray *frames);
