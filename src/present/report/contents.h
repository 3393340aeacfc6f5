/* contents.h: all that a report is made from. */
#pragma once

#include "analysis/check/check.h"
#include "analysis/diff/diff.h"
#include "analysis/findings/ledger.h"
#include "data/profile/profile.h"

/** What the calls are compared with. */
typedef struct {
    const char *name;
    PlProfile *profile; /**< NULL for a table or a law file. */
    PlVersion version;
    const PlCheck *check;
    const GPtrArray *diffs; /**< PlLawDiff * */
    gboolean is_same_file;  /**< It has the very bytes of the only input. */
} PlBaseline;

typedef struct {
    char *const *inputs;        /**< Their names. */
    const GPtrArray *profiles;  /**< PlProfile *: those of the inputs that are not tables. */
    PlVersion version;          /**< Its laws come costliest first. */
    const PlBaseline *baseline; /**< May be NULL. */
    GHashTable *short_names;    /**< As from pl_short_names(); may be NULL. */
    const PlLedger *ledger;     /**< Of the inputs; empty if there are to be no findings. */
    const char *source_folder;  /**< Where to find source lines, or NULL to leave them out. */
} PlReport;
