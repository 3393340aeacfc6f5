/* slow_hosts.h: tells a slow machine from slow code. Each host has a level: how its calls lie against the law
 * of all the calls, and so at equal inputs. One whose level is an outlier among the hosts' is slow, and its
 * times say nothing of the code. docs/fleet.md gives the method. */
#pragma once

#include "data/fleet/host_levels.h"
#include "data/law/totals.h"
#include "data/profile/calls.h"

typedef struct {
    const char *host, *function; /**< Interned. The second is the costliest function that showed it. */
    double factor;               /**< Its times over the usual host's. */
} PlSlowHost;

/** The name of the host of @run, which a label `host` overrides; NULL if it is not known. */
const char *pl_host_of(const PlRun *run);

/** The number of hosts that made the stored calls of @all (PlCalls *), counted up to @most. */
guint pl_count_hosts(const GPtrArray *all, guint most);

enum { PL_LEAST_COMPARED_HOSTS = 3 };

/** PlSlowHost, slowest first, by the costliest of the functions in @all that @patterns choose. If they are a
 * sample of the @hosts of a @selection, which may be NULL, the engine works out the levels. */
GArray *pl_find_slow_hosts(const GPtrArray *all, char *const *patterns, const PlSelection *selection,
                           guint64 hosts, GError **error);

/** The entry of @host, which may be NULL, among the @slow; or NULL. */
const PlSlowHost *pl_slow_host(const GArray *slow, const char *host);

/** Takes @calls, and returns those of the hosts that are not @slow, which stand for all. Where there are
 * none, it divides the times by their host's factor. */
PlCalls *pl_without_slow_hosts(PlCalls *calls, const GArray *slow);

/** The same division, for the @totals of a slow host. */
void pl_allow_for_slow_host(PlTotals *totals, const PlSlowHost *host);
