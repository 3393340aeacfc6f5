/* pointer_use.h: which data a function's code reaches from each of its arguments, in itself and in its
 * callees.
 *
 * A forward data-flow analysis follows pointers through registers and stack frames, in one pass over each
 * function. So this is a hint: it misses what loops and indirect calls reach. */
#pragma once

#include "capture/x86_64/abi.h"
#include "capture/x86_64/image.h"

/** One value, such as an argument or a field, and what the code does with it. */
typedef struct {
    unsigned depth;     /**< Of the nearest call that uses it; 0 in the function itself. */
    gboolean is_read;   /**< A field that is only written holds a result, not an input. */
    GHashTable *fields; /**< PlPointerUse * by offset from where it points. NULL if it is not followed. */
    /** The sizes in bytes, or-ed together, in which it is read as an integer or address, and as a real. */
    uint8_t integer_widths, real_widths;
    gboolean is_number; /**< It is multiplied, shifted or tested for its sign, as no pointer is. */
    GSList *ends;       /**< PlPointerUse *: values that it is subtracted from, or moves up to. */
} PlPointerUse;

typedef struct {
    PlPointerUse arguments[PL_ARGUMENT_REGISTERS];
} PlArgumentUses;

PlArgumentUses *pl_argument_uses_find(const PlImage *image, PlRange code);
void pl_argument_uses_free(PlArgumentUses *uses);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlArgumentUses, pl_argument_uses_free)

/** The field @offset bytes from where @pointer, which may be NULL, points; NULL if the code leaves it alone.
 */
const PlPointerUse *pl_pointer_use_field(const PlPointerUse *pointer, int64_t offset);
