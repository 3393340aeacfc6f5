/* tables.h: a fleet's tables, which docs/fleet.md describes.
 *
 * ClickHouse has no transactions. So each attempt to store a profile has a random number, its `push`, on all
 * its rows, and its row in `profiles` goes in last. Readers see only the pushes that have such a row, and
 * only one for each profile. */
#pragma once

#include "data/fleet/engine.h"

enum { PL_FLEET_VERSION = 1, PL_SECONDS_PER_DAY = 86400 };

/** In the order of writing. */
typedef enum {
    PL_TABLE_CALLS,
    PL_TABLE_FUNCTIONS,
    PL_TABLE_ARCS,
    PL_TABLE_STACKS,
    PL_TABLE_RUNS,
    PL_TABLE_PROFILES,
    PL_TABLES
} PlFleetTable;

/** Today by the engine's clock, as a Date, whatever its time zone. */
#define PL_SQL_TODAY "toDate(now(), 'UTC')"
/** The same, in days from 1970. */
gboolean pl_fleet_today(PlEngine *engine, guint64 *today, GError **error);

const char *pl_fleet_table_name(PlFleetTable table);
/** Those that an insert names. The caller frees them. */
char *pl_fleet_table_columns(PlFleetTable table);

/** The statements (char *) that create @database. With a @cluster, the tables are Distributed over those
 * named NAME_shard. */
GPtrArray *pl_fleet_schema(const char *database, const char *cluster, gboolean has_ttl);

/** Fails unless the tables exist, in a version that we know. */
gboolean pl_fleet_check_version(PlEngine *engine, GError **error);

/** Creates the tables if they are missing. */
gboolean pl_fleet_prepare(PlEngine *engine, const char *cluster, GError **error);

/** Does nothing on an engine with TTL. */
gboolean pl_fleet_drop_expired(PlEngine *engine, GError **error);
