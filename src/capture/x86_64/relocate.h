/* relocate.h: copies a function's displaced instructions into the area, with their meaning kept. */
#pragma once

#include "capture/x86_64/detour.h"
#include "capture/x86_64/emitter.h"

/** Emits the copy and the way back. @copies[i] becomes the offset of the instruction i bytes from the entry.
 */
void pl_relocate(PlEmitter *emitter, const PlImage *image, const PlTarget *target,
                 uint32_t copies[PL_MOST_DISPLACED]);
