/* frame_rules.h: steps from a frame's registers to its caller's, by a file's call frame information.
 *
 * libdw works out the rules at an address, which is slow; they are kept in a form that is quick to apply. */
#pragma once

#include "capture/sample/events.h"

#include <libelf.h>

typedef struct PlFrameRules PlFrameRules;

/** @elf must outlive the result. */
PlFrameRules *pl_frame_rules_new(Elf *elf);
void pl_frame_rules_free(PlFrameRules *rules); /**< Accepts NULL. */

typedef enum {
    PL_STEP_TO_CALLER,
    PL_STEP_TO_INTERRUPTED, /**< The new program counter is no return address, as a signal came there. */
    PL_STEP_OUTERMOST,
    PL_STEP_NO_RULES,
    PL_STEP_NO_RETURN_ADDRESS, /**< It could not be read. The other registers are the caller's. */
} PlUnwindStep;

typedef gboolean (*PlWordReader)(guint64 address, guint64 *word, gpointer data);

/** Applies the rules at the file's @address to @registers. */
PlUnwindStep pl_frame_rules_step(PlFrameRules *rules, guint64 address, guint64 registers[PL_DWARF_REGISTERS],
                                 PlWordReader read, gpointer data);
