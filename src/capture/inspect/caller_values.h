/* caller_values.h: what the callers of a function load into its argument registers, in terms of their own
 * variables. */
#pragma once

#include "capture/inspect/types.h"

/** The value is the scalar at @offset in an object of @type. That is zeros where the object has no known
 * type. */
typedef struct {
    Dwarf_Die type;
    uint64_t offset;
} PlHolder;

typedef struct PlCallers PlCallers;

/** A few of the direct calls of the function at @entry. */
PlCallers *pl_callers_find(PlBinary *binary, uint64_t entry);
void pl_callers_free(PlCallers *callers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCallers, pl_callers_free)

guint pl_callers_count(const PlCallers *callers);

/** All that holds (PlHolder) the value of the register with DWARF's @number at the call @index. */
GArray *pl_callers_holders(const PlCallers *callers, guint index, unsigned number);
