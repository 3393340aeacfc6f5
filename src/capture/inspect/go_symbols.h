/* go_symbols.h: the functions of a stripped Go program, from the table that its runtime prints stacks by. */
#pragma once

#include "capture/x86_64/image.h"

typedef struct {
    const char *name; /**< in the image */
    PlRange code;
} PlGoFunction;

/** The PlGoFunction in the section .gopclntab at @address, as Go 1.18 and later write it. @text is where the
 * program's code begins. */
GArray *pl_go_functions(const PlImage *image, uint64_t address, uint64_t text);
