/* early_calls.h: the calls of a function from before it had features.
 *
 * In a whole program a function gets features only once it has proved costly, yet its first calls are often
 * its largest. So they are held with the registers at their entry, from which the arguments can be worked out
 * later. */
#pragma once

#include "capture/inspect/feature.h"
#include "guest/wire/slab.h"

typedef struct {
    struct PlArcSum *arc;
    guint32 run;
    PlRingCall call;
    uint64_t words[]; /**< the rest of the call */
} PlEarlyCall;

/** Adds @call to *@calls (PlEarlyCall *), which may be NULL. Of many, only the first and the slowest are
 * held. */
void pl_early_calls_add(GPtrArray **calls, struct PlArcSum *arc, guint32 run, const PlRingCall *call);

/** Leaves only a few of the first and the slowest. */
void pl_early_calls_thin(GPtrArray *calls);

/** The @values of @plan's reads, as far as the saved @registers give them. */
void pl_early_calls_read(const PlFeaturePlan *plan, const uint64_t *registers, uint64_t *values);
