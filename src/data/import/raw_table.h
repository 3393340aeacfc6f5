/* raw_table.h: a table whose cells are kept as typed, so that it can be written again with predictions beside
 * it. Unlike a table of measurements, it need hold no cost. */
#pragma once

#include "data/profile/calls.h"

typedef struct PlRawTable PlRawTable;

/** Reads @path, or standard input for "-". The header is the first row with one of the @titles (char *). */
PlRawTable *pl_raw_table_load(const char *path, const GPtrArray *titles, GError **error);
void pl_raw_table_free(PlRawTable *table); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlRawTable, pl_raw_table_free)

size_t pl_raw_table_rows(const PlRawTable *table);
/** The column with @title, or else with it in another letter case; -1 if there is none. */
int pl_raw_table_column(const PlRawTable *table, const char *title);
/** A cell's text; NULL if it is empty, or if @column is -1. */
const char *pl_raw_table_text(const PlRawTable *table, size_t row, int column);
/** A cell's number; NAN where pl_raw_table_text() is NULL. */
gboolean pl_raw_table_number(PlRawTable *table, size_t row, int column, double *number, GError **error);

/** The table with further columns: for each row in turn, @numbers holds one for each of @titles.
 * Fails if it is in doubt what the commas and points in the numbers read so far meant. */
char *pl_raw_table_with_columns(const PlRawTable *table, char *const *titles, const double *numbers,
                                GError **error);
