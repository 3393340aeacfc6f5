/* table_header.h: finds a table's separator and header, and what each column holds. */
#pragma once

#include <glib.h>

typedef enum {
    PL_HEADING_IGNORED,
    PL_HEADING_FUNCTION,
    PL_HEADING_WEIGHT,
    PL_HEADING_METRIC,
    PL_HEADING_FEATURE
} PlHeadingKind;

typedef struct {
    char *title; /**< As written. */
    char *name;
    PlHeadingKind kind;
    gboolean names_runs; /**< It is a feature all the same, so a law may name it. */
    const char *unit;    /**< Of a metric: "ns", "B" or "". */
    double scale;        /**< From the column's own unit to that. */
} PlHeading;

typedef struct {
    char separator;
    guint rows_above; /**< Those that are not blank. */
    GArray *headings; /**< PlHeading */
} PlHeader;

/** Looks in the @size bytes at the start of a table for the first row that names a metric. */
gboolean pl_header_find(PlHeader *header, const char *start, size_t size, char *const *metrics,
                        GError **error);
void pl_header_clear(PlHeader *header);
