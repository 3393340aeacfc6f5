/* recursion.h: what a path does where it would come back to a function that it has passed. */
#pragma once

#include "analysis/explain/explanation.h"

/** The steps of a path as it is being found, with what saves searching them at each further step. */
typedef struct {
    GArray *steps;            /**< PlStep; borrowed. */
    GHashTable *first_visits; /**< From a PlNode to the number, from 1, of the first step to it. */
    GHashTable *exits;        /**< From a PlCycle to its largest exit. */
} PlPath;

/** @steps must be empty. */
PlPath pl_path_start(GArray *steps);
void pl_path_clear(PlPath *path);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlPath, pl_path_clear)

void pl_path_append(PlPath *path, PlStep step);

/** Whether @path, which ends at the caller of @edge, may go on along it. Recursion mostly repeats the other
 * parts. But a dispatcher is worth passing again if it sends this edge's time somewhere new. */
gboolean pl_leads_on(const PlPath *path, const PlEdge *edge);

/** If nearly all the time at the end of @path turns back, as where an interpreter enters itself again, and
 * @next or the end holds next to none, leads @path to the cycle's largest exit instead, and sets @next to
 * that. */
void pl_leave_cycle(PlPath *path, PlStep *next);
