/* parse.h: reads the text of a law file. docs/law-files.md gives the syntax. */
#pragma once

#include "data/law/contract.h"
#include "data/law/file_limits.h"
#include "data/law/totals.h"

typedef struct {
    GPtrArray *contracts; /**< PlContract *, in the order written. */
    GPtrArray *totals;    /**< PlTotals *, one for each of some metrics. */
    char *head, *tail;    /**< Comments above the version line and below the last contract, or NULL. */
} PlLawFile;

void pl_law_file_free(PlLawFile *file); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlLawFile, pl_law_file_free)

/** Reads any @length bytes. An error starts with "@name:LINE:COLUMN: ". */
PlLawFile *pl_law_file_parse(const char *name, const char *text, size_t length, GError **error);

/** Reads a whole word such as "2.5ms" as a law file would, for a metric measured in @unit. */
gboolean pl_parse_quantity(const char *text, const char *unit, double *value, GError **error);
/** The same for "10%", which gives 0.1. */
gboolean pl_parse_percent(const char *text, double *share, GError **error);
