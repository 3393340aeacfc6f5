/* host_levels.h: how each host's calls of one function lie against its law. A merged profile has too few
 * calls of any one host to tell, so the engine evaluates the law. */
#pragma once

#include "data/fleet/selection.h"
#include "data/law/law.h"

/** A call's residual is the log of its cost over what the likeliest mode of its case gives, kept within this
 * bound, so that a few interrupted calls move no mean. */
#define PL_LARGEST_RESIDUAL 2.5

/** Sums over one host's calls. */
typedef struct {
    char *host;
    double weight, squared_weight, residual, squared_residual; /**< The last two are weighted. */
} PlHostSums;

/** An empty array of them, which owns their names. */
GArray *pl_host_sums_new(void);

/** A host with fewer effective calls is not judged. */
enum { PL_LEAST_HOST_CALLS = 8 };

const PlComponent *pl_likeliest_component(const PlCase *branch);

/** PlHostSums for a sample of the selection's @hosts, and for those with the largest mean residuals. It is
 * empty if
 * @law names a feature that is not stored with the calls. */
GArray *pl_fleet_host_sums(const PlSelection *selection, const PlLaw *law, guint64 hosts, GError **error);
