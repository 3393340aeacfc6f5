/* features.h: writes the statements that give a region the features behind variables whose types are known.
 *
 * They go by offsets, so private fields count too. The names are those of capture/inspect/search.h. */
#pragma once

#include "capture/instrument/syntax.h"

/** What an entry function calls its region. */
#define PL_REGION_VARIABLE "perflaw_it"

typedef struct {
    const char *name;
    CXType type;
    const char *address; /**< An expression for where it lies. */
    gboolean is_used;    /**< Set if some feature comes of it. */
} PlFeatureRoot;

/** Appends to @code the likeliest features of @roots (PlFeatureRoot): first those in the set
 * @mentioned_fields. */
void pl_features_write(GArray *roots, GHashTable *mentioned_fields, GString *code);

/** Whether a pointer of this name is likely to be the end of a range. */
gboolean pl_names_end_of_range(const char *name);

gboolean pl_clang_type_is_integer(CXType canonical);
