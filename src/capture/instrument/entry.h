/* entry.h: writes a region's entry function, which begins it and gives it its features; see
 * guest/instrument/prologue.h. */
#pragma once

#include "capture/instrument/variables.h"

typedef struct {
    char *name;        /**< of the function; the same text always gets the same one */
    char *call;        /**< for the start of the region */
    char *declaration; /**< for the top of the source file */
    char *definition;  /**< for its end, where all standard types are known */
    GPtrArray
        *members; /**< char *: the fields that it needs a PERFLAW_FIELD_ of. NULL unless it is a template. */
} PlEntryFunction;

typedef struct {
    const char *name, *location;
    gboolean is_in_inline_c; /**< Such code may call no static function. */
    gboolean has_cxx11;
} PlRegionSite;

PlEntryFunction *pl_entry_function_new(PlRegionSite site, const PlRegionInputs *inputs);
void pl_entry_function_free(PlEntryFunction *entry);
