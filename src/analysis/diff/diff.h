/* diff.h: compares two versions' laws, formula against formula. It describes; check.h judges. */
#pragma once

#include "analysis/excess/version.h"
#include "data/law/contract.h"
#include "data/profile/calls.h"

typedef enum {
    PL_CHANGE_SLOWER,
    PL_CHANGE_MIXED, /**< Slower for some inputs and faster for others. */
    PL_CHANGE_FASTER,
    PL_CHANGE_UNKNOWN, /**< No input is known that both laws cover. */
    PL_CHANGE_ADDED,
    PL_CHANGE_REMOVED,
    PL_CHANGE_SAME,
    PL_CHANGE_COUNT
} PlChange;

/** The inputs that fall in one old case and one new case. Ratios are new over old. */
typedef struct {
    int old_case, new_case;
    double ratio; /**< For the typical input. */
    double least, greatest;
    const char *feature;          /**< The one that the ratio follows most closely, or NULL. */
    double least_at, greatest_at; /**< Its values there. */
} PlDiffPart;

/** An input at which one version overtakes the other. */
typedef struct {
    guint part;
    const char *feature;
    double at;
    gboolean new_wins_above;
    gboolean outside; /**< Of the range that one of the laws has seen. */
} PlCrossing;

typedef struct {
    const PlContract *old,
        *new; /**< One is NULL if added or removed, as a budget or shape that changed is. */
    PlChange change;
    double ratio, least, greatest; /**< Over all parts; NAN if there are none. */
    double core_ratio; /**< Of their reference loops, if the core's speed moved the same way as the cost; else
                          NAN. */
    double excess; /**< Over all calls: by the totals of one job, or else by the laws. NAN if not known. */
    gboolean is_minor; /**< The totals of the whole program show no change that matters to it. */
    const PlFunctionTotal
        *cause; /**< Of a rise: the function under it, or itself, where that began; or NULL. */
    const PlArcTotal *repeated;  /**< If the cause makes more calls, those. */
    double repeats, old_repeats; /**< Their number in one call of the cause. */
    gboolean outside;            /**< The laws have seen no inputs in common. */
    GArray *parts;               /**< PlDiffPart */
    GArray *crossings;           /**< PlCrossing */
} PlLawDiff;

/** Returns PlLawDiff *, by falling excess, which borrow from the versions. @comparisons are those of the
 * versions' totals. Ratios within @tolerance of 1 are no change. */
GPtrArray *pl_diff(PlVersion old, PlVersion new, const GPtrArray *comparisons, double tolerance);

/** "slower", "mixed" and so on. */
const char *pl_change_name(PlChange change);
