/* register_use.h: what a function surely does with each argument register. pointer_use.h goes much further,
 * but gives only hints. This follows nothing but whole copies, so what it says holds on some path. */
#pragma once

#include "capture/x86_64/abi.h"
#include "capture/x86_64/image.h"

typedef struct {
    gboolean is_read, is_pointer, is_number;
} PlRegisterUse;

/** In the order of pl_argument_registers. */
void pl_register_uses_find(const PlImage *image, PlRange code, PlRegisterUse uses[PL_ARGUMENT_REGISTERS]);
