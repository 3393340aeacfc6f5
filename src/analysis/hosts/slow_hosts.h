/* slow_hosts.h: tells a slow machine from slow code. Each host has a level: how its calls lie against the law
 * of all the calls, and so at equal inputs. One whose level is an outlier among the hosts' is slow, and its
 * times say nothing of the code. docs/fleet.md gives the method. */
#pragma once

#include "data/fleet/host_levels.h"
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

/** Makes the times of the @slow hosts missing. Where no other host has a call, divides them by the factor. */
void pl_set_aside_slow_hosts(PlCalls *calls, const GArray *slow);
