/* core_speed.h: takes the changing speed of the processor out of timings.
 *
 * A core runs at little over half its speed while its other hardware thread is awake, and in a cloud that is
 * a stranger's doing. The reference loop feature is the time of one fixed loop, run beside each call. A
 * function's time is taken to follow a power of it, the sensitivity, which shows in the residuals of its law.
 */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

#include <math.h>

/** A smaller change of speed is left in the times. */
#define PL_LEAST_SLOWDOWN 1.15

/** Whether a core that ran @slowdown times as slowly could be the cause of costs that moved by @ratio. It
 * must have moved the same way, and by at least half as much on a log scale. */
static inline gboolean pl_speed_may_explain(double slowdown, double ratio)
{
    return isnormal(slowdown) && fabs(log(slowdown)) >= log(PL_LEAST_SLOWDOWN) &&
           log(slowdown) / log(ratio) >= 0.5;
}

/** The reference loop over one function's calls, in ns. All are NAN if there is none, or if the metric is no
 * time.
 */
typedef struct {
    const PlCalls *calls;
    const PlColumn *metric, *reference_loop;
    double fast, usual, slow;
    gboolean are_varied; /**< enough, and over enough calls, to show a sensitivity */
} PlSpeeds;

PlSpeeds pl_speeds_of(const PlCalls *calls, const PlColumn *metric);

typedef struct {
    double sensitivity;       /**< 0 if the speed makes no clear difference. */
    double error;             /**< The law's mean error, with that sensitivity allowed for. */
    double uncorrected_error; /**< The same, with none. */
} PlSpeedResponse;

/** @speeds must be varied. */
PlSpeedResponse pl_speeds_response(const PlSpeeds *speeds, const PlLaw *law);

/** The costs as they would have been with the reference loop at @reference. The caller frees them. */
PlColumn *pl_speeds_correct(const PlSpeeds *speeds, double reference, double sensitivity);
