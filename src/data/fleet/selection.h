/* selection.h: the profiles that a URL selects, as they were at one moment. */
#pragma once

#include "data/fleet/engine.h"

typedef struct {
    PlEngine *engine;    /**< Borrowed. */
    char *condition;     /**< On a row of `profiles`, of which a profile may have several. */
    char *rows;          /**< The condition on a row of any table that it belongs to the selection. */
    guint64 fingerprint; /**< Of the pushes. */
} PlSelection;

/** Fails, with the labels that there are, if the engine's URL selects nothing. */
PlSelection *pl_selection_new(PlEngine *engine, GError **error);
void pl_selection_free(PlSelection *selection); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlSelection, pl_selection_free)

/** Sets @is_same to whether it still holds the pushes that it held when it was made, or last asked. A push
 * that was under way then may have joined it, and queries on both sides of that moment disagree. */
gboolean pl_selection_recheck(PlSelection *selection, gboolean *is_same, GError **error);

/** Fails if a table has more or fewer rows than the selected profiles say that they have. */
gboolean pl_selection_check_rows(const PlSelection *selection, GError **error);

/** For the commonest labels among the profiles that meet @condition: their number, by label and value. */
json_t *pl_fleet_labels(PlEngine *engine, const char *condition, GError **error);
