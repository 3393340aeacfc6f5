/* versions.h: the two sides of a comparison, for `check`, `diff` and `report`. */
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray *contracts; /**< PlContract *: a law file's, or those inferred from @functions; else NULL. */
    GPtrArray *functions; /**< PlCalls *; NULL for a law file. */
} PlSide;

void pl_side_clear(PlSide *side);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlSide, pl_side_clear)

/** Sets the contracts of @side if @path is a law file, and leaves it alone if it is any other input. */
gboolean pl_side_load_laws(PlSide *side, const char *path, char *const *metrics, GError **error);

/** Loads the inputs at @paths, unless @side is a law file. Without @metrics, the @other side's contracts say
 * which of a table's columns are costs. */
gboolean pl_side_load_calls(PlSide *side, char *const *paths, char *const *metrics, const PlSide *other,
                            GError **error);

/** Keeps the functions that match @patterns, which may be NULL. If one side is then about one function, and
 * the other comes from a table that names none, that table is about the same. */
gboolean pl_sides_match(PlSide *old, PlSide *new, char *const *patterns, GError **error);

/** Infers the contracts of @side, unless it has them. */
gboolean pl_side_infer(PlSide *side, char *const *metrics, GError **error);
