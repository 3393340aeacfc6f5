/* encode.h: turns a profile into rows of a fleet's tables. */
#pragma once

#include "data/fleet/tables.h"
#include "data/profile/profile.h"

/** The rows for each table, in RowBinary. */
typedef struct {
    GString *of[PL_TABLES];
    guint64 calls;
} PlFleetRows;

/** One attempt to store one profile. */
typedef struct {
    guint64 push;
    const char *digest;
    guint expires;        /**< The first day, counted from 1970, on which it is no longer read. */
    const GArray *labels; /**< PlPair: these are added to the runs' own, and replace them. */
    gboolean hides_arguments;
    /** Called now and then, and may send and empty the rows of calls. */
    gboolean (*flush)(gpointer data, GError **error);
    gpointer data;
} PlAttempt;

/** Appends to @rows. Runs that were left out of a sweep are left out here, with their calls. */
gboolean pl_fleet_encode(PlProfile *profile, const PlAttempt *attempt, PlFleetRows *rows, GError **error);
