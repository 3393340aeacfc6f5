/* push.h: stores profiles in a fleet's tables, each at most once and either whole or not at all. */
#pragma once

#include "data/fleet/engine.h"

/** One insert may touch at most 100 partitions, and each profile may be of another day. */
enum { PL_MOST_PUSHED_AT_ONCE = 64 };

typedef struct {
    guint ttl_days; /**< G_MAXUINT keeps them for ever. */
    gboolean hides_arguments;
    gboolean takes_unfinished;
} PlPushOptions;

typedef struct {
    const char *path;
    enum {
        PL_PUSH_NOT_DONE,
        PL_PUSH_STORED,
        PL_PUSH_KNOWN, /**< The engine had it already. */
    } outcome;
    GError *refusal; /**< Why this file can never be pushed, or NULL. The caller frees it. */
} PlPushed;

/** Fails if @url selects, as only an input can. Its labels are for the profiles that are pushed. */
gboolean pl_fleet_check_push_url(const PlFleetUrl *url, GError **error);

/** Pushes up to PL_MOST_PUSHED_AT_ONCE @files in one set of inserts, with retries, and adds the calls that it
 * stored to @calls. The tables must exist. A file that is refused does not fail the others. */
gboolean pl_fleet_push(PlEngine *engine, PlPushed *files, guint count, PlPushOptions options, guint64 *calls,
                       GError **error);
