/* variables.h: the variables that a region's code takes from outside it. No other can bear on its cost, and
 * each of these is sure to be in scope, and captured, where the region begins. */
#pragma once

#include "capture/instrument/definitions.h"
#include "capture/instrument/source_file.h"

typedef struct {
    char *name;           /**< As a feature: `n`, `this.rows` or `::backlog`. */
    char *expression;     /**< In the source. */
    CXType type;          /**< As it was declared. That of `this` is the class. */
    gboolean is_indirect; /**< It is a reference or a member, so that only its address is safe to take. */
    gboolean is_parameter;
    GPtrArray
        *members; /**< char *: fields that it may have, if its type depends on a template's parameters. */
} PlVariable;

typedef struct {
    GArray *variables;  /**< PlVariable, in the order of their declarations; then globals, and `this`. */
    GHashTable *fields; /**< The names of all fields that the code mentions. */
} PlRegionInputs;

/** Those of @region, which is the body of @definition or a loop in it. */
PlRegionInputs pl_region_inputs_find(const PlSourceFile *file, const PlSourceFunction *definition,
                                     CXCursor region);
void pl_region_inputs_clear(PlRegionInputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlRegionInputs, pl_region_inputs_clear)

gboolean pl_clang_type_is_dependent(CXType type);
gboolean pl_clang_type_is_reference(CXType type);
