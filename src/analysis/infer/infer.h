/* infer.h: finds the law that a function's calls support. docs/methods.md explains the method.
 * The same calls always give the same law, whatever the order of their columns or the number of threads. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** The law of @metric, which has one value for each row of @calls but need not be among its metrics.
 * The caller owns it. NULL if no call has a value. Any thread may call this. */
PlLaw *pl_infer_law(const PlCalls *calls, const PlColumn *metric);

typedef struct {
    const PlCalls *calls;
    const PlColumn *metric;
} PlInferTask;

/** Called on the caller's thread each time a law is finished. */
typedef void (*PlInferProgress)(guint done, guint total);

/** The laws for @tasks (PlInferTask), in their order, without those that have none. @threads may be 0 for
 * one for each processor, and @progress may be NULL. */
GPtrArray *pl_infer_laws(const GArray *tasks, guint threads, PlInferProgress progress);
