/* csv.h: writes calls as the table that `infer` reads. */
#pragma once

#include "data/profile/profile.h"

#include <stdio.h>

/** A table with one row for each stored call of some functions, and one column for each metric and feature of
 * any of them. It holds the calls of only one function at a time. */
typedef struct {
    PlProfile *profile;
    GPtrArray *functions;  /**< PlStoredFunction * */
    GPtrArray *titles;     /**< char *, after `function` and `weight`. */
    GHashTable *positions; /**< From each title to its index. */
    guint64 rows;
    guint64 foreign_cells; /**< Those that are empty because their column is another function's. */
} PlCsvTable;

/** Reads the calls of @functions once, to find the columns. */
PlCsvTable *pl_csv_table_new(PlProfile *profile, GPtrArray *functions, GError **error);
void pl_csv_table_free(PlCsvTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCsvTable, pl_csv_table_free)

/** Fails if the calls cannot be read again. A failed write only ends it early; see ferror(). */
gboolean pl_csv_table_write(const PlCsvTable *table, FILE *out, GError **error);
