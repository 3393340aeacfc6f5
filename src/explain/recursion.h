/* recursion.h: what a path does where it would come back to a function that it has passed. */
#pragma once

#include "explain/parts.h"

/** Whether @path, which ends at the caller of @edge, may go on along it. Recursion mostly repeats the other
 * parts. But a dispatcher is worth passing again if it sends this edge's time somewhere new. */
gboolean pl_leads_on(const GArray *path, const PlEdge *edge);

/** If nearly all the time at the end of @path turns back, as where an interpreter enters itself again, and
 * @next or the end holds only crumbs, leads @path to the cycle's largest exit instead, and sets @next to
 * that. */
void pl_leave_cycle(GArray *path, PlStep *next);
