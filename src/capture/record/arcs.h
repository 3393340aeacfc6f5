/* arcs.h: the calls from one return address to one site, summed over all threads and processes. */
#pragma once

#include "capture/record/recording.h"

enum { PL_ARC_PEAKS = 8 };

typedef struct {
    double ns, weight;
} PlPeak;

typedef struct PlArcSum {
    PlProbeSite *site;
    guint64 caller;            /**< the location of the return address, or 0 */
    const PlProbeSite *parent; /**< The function that was under way, if the simulator tells; or NULL. */
    PlStoredArc stored;
    guint64 past_calls, past_measured;       /**< in slabs since released */
    guint64 calls, measured;                 /**< in this profile, as of the last summing of counters */
    PlCallTotal closed;                      /**< in the earlier profiles of a rotated recording */
    struct PlArcSum *whole;                  /**< The arc that it was split from, or NULL. */
    guint64 past_instructions, instructions; /**< The simulator's exact totals, in the same two ways. */
    gboolean is_exact;
    double weight, weighted_ns; /**< sums over the measured calls */
    PlPeak peaks[PL_ARC_PEAKS]; /**< The slowest calls that stand for many, slowest first. */
    double label;               /**< of its caller, in the function's column */
    gboolean has_label;
    gboolean is_set_up;     /**< in some slab */
    gboolean is_count_only; /**< Its caller may look up its return address. */
} PlArcSum;

void pl_arcs_init(PlRecording *recording);

/** Finds or adds the arc. */
PlArcSum *pl_arcs_get(PlRecording *recording, PlProbeSite *site, guint64 caller, const PlProbeSite *parent);

/** Takes in a call that was measured for @weight calls. */
void pl_arc_add_call(PlArcSum *arc, guint32 weight, double ns);

/** Its calls times the mean of those measured, or else the simulator's instructions. */
double pl_arc_total_ns(const PlArcSum *arc);

/** Moves @calls, fewer than it has, and @ns of its time from @arc to a new arc without a caller's name. No
 * call may come after this, until the next interval begins. */
PlArcSum *pl_arcs_split(PlRecording *recording, PlArcSum *arc, guint64 calls, double ns);

/** Writes the arcs that have changed. The @last time, looks up their source lines too. */
void pl_arcs_flush(PlRecording *recording, gboolean last);

/** Sets the arcs' totals aside, and undoes all splits. */
void pl_arcs_begin_interval(PlRecording *recording);
