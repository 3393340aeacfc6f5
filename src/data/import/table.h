/* table.h: reads measurements from CSV and its kin, as docs/formats.md describes. */
#pragma once

#include "data/profile/calls.h"

#include <stdio.h>

/** The function of the rows that name none. */
#define PL_TABLE_FUNCTION "table"

/** Reads @file, of which @start has been read, to its end, and returns one PlCalls for each function, in
 * order of first appearance. @path names their runs, and is NULL for standard input. @metrics, which may be
 * NULL, names further columns that are metrics. */
GPtrArray *pl_table_read(FILE *file, const GString *start, const char *path, char *const *metrics,
                         GError **error);
