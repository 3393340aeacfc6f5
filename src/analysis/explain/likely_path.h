/* likely_path.h: follows a change that is certain into callees whose own evidence is too weak to raise an
 * alarm.
 *
 * A short callee may move by less than its jitter, and the graph may have lowered its time to fit its
 * caller's. Either way, what it gained would pass for its caller's own. */
#pragma once

#include "analysis/explain/excess.h"

typedef struct {
    const PlEdge *edge;
    double share;     /**< Of its caller's change. */
    double own_share; /**< Of its callee's change, what no further callee holds. */
} PlLikelyStep;

/** The steps (PlLikelyStep) from the end of @path (PlStep) to a likelier start of the change; often none. */
GArray *pl_find_likely_steps(const PlComparison *comparison, const GArray *path);
