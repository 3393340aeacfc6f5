/* prologue.h: follows the bytes of a function's arguments through its first instructions.
 *
 * DWARF often gives a parameter's location only once the prologue has moved it there. The copies that lead up
 * to the first branch or call tell where it came from, whatever the calling convention. */
#pragma once

#include "capture/x86_64/abi.h"
#include "capture/x86_64/image.h"

/** Where a byte was at the entry: @offset bytes into a register, or for PL_DWARF_SP above the stack pointer.
 */
typedef struct {
    gboolean is_known;
    unsigned number; /**< DWARF's */
    int64_t offset;
} PlEntryByte;

typedef struct PlPrologue PlPrologue;

/** The state just before the instruction at @until, or before the first branch or call if that comes sooner.
 */
PlPrologue *pl_prologue_run(const PlImage *image, PlRange code, uint64_t until);
void pl_prologue_free(PlPrologue *prologue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlPrologue, pl_prologue_free)

/** The address at which it stopped. */
uint64_t pl_prologue_end(const PlPrologue *prologue);

PlEntryByte pl_prologue_register_byte(const PlPrologue *prologue, unsigned number, uint64_t index);

/** The byte at @offset from the stack pointer at entry. With @is_first, the first that was stored there. */
PlEntryByte pl_prologue_stack_byte(const PlPrologue *prologue, int64_t offset, gboolean is_first);

/** Whether the register points into the stack, at @offset from the stack pointer at entry. */
gboolean pl_prologue_stack_address(const PlPrologue *prologue, unsigned number, int64_t *offset);

/** Whether the stack pointer is now where the body keeps it. Some functions make their frame only on the
 * paths that need one. */
gboolean pl_prologue_has_whole_frame(const PlPrologue *prologue, const PlImage *image, PlRange code);
