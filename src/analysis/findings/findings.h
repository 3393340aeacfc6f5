/* findings.h: the functions that deserve a user's attention: what is slow, and whether it will get worse.
 * docs/methods.md explains how they are found. */
#pragma once

#include "analysis/findings/across_runs.h"

typedef struct {
    const PlAccount *account;
    double share;
    gboolean is_simulated; /**< Its costs are instructions. */
    double power;          /**< Of its total in the size of the job; NAN if the data do not show it. */
    enum { PL_GROWTH_UNKNOWN, PL_GROWTH_WITHIN_RUN, PL_GROWTH_ACROSS_RUNS } source;
    PlRunGrowth across;
    /** Bytes loaded over distinct bytes loaded. NAN if not known, or if only a table or some variables that
     * it keeps reading make it high. */
    double passes;
    gboolean rereads; /**< It goes over the same data a hundred times or more. */
    /** Each of these holds most of the account's time, or is NULL. */
    const PlPortion *library_call, *unprobed_library, *place, *caller;
    enum { PL_IN_USER_CODE, PL_IN_KERNEL, PL_IN_WAITING } spent; /**< Where most of the time is. */
} PlFinding;

/** PlFinding, the most important first. It borrows from @ledger, and is empty if that is partial. */
GArray *pl_find_findings(const PlLedger *ledger);
