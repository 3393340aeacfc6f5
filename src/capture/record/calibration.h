/* calibration.h: turns the agent's raw readings into the program's own costs, in their units. */
#pragma once

#include "guest/wire/session.h"

#include <glib.h>

typedef struct {
    gboolean is_simulated; /**< A call's ticks are instructions, and no reading needs correcting. */
    guint64 start_ticks;
    gint64 start_ns;
    double ns_per_tick;
    double step_ticks; /**< by which the clock moves at a time */
    double megahertz;  /**< of the fastest processor, lately; NAN if not known */
    gint64 megahertz_at;
    /** What an empty call seems to cost, and what each measured call adds to those around it. */
    double empty[PL_METRIC_COUNT], nested[PL_METRIC_COUNT];
    double cold_extra[PL_METRIC_COUNT]; /**< What an empty call seems to cost besides, when the agent's code
                                      is cold. */
    guint sample_counts[PL_FIRST_SITE][PL_METRIC_COUNT];
    double samples[PL_FIRST_SITE][PL_METRIC_COUNT][PL_CALIBRATION_ROUNDS];
} PlCalibration;

void pl_calibration_init(PlCalibration *calibration);

/** Refines the clock's rate, and now and then reads the processor's speed. */
void pl_calibration_update(PlCalibration *calibration);

/** Takes a reading from one of the calibration sites. */
void pl_calibration_add(PlCalibration *calibration, guint site, PlMetric metric, guint64 raw);

/** The step in which costs in @metric move. Like them it is a whole number. */
double pl_calibration_resolution(const PlCalibration *calibration, PlMetric metric);

/** The cost of @calls calls that read @raw in all, with @nested measured calls inside them. */
double pl_calibration_cost(const PlCalibration *calibration, PlMetric metric, guint64 raw, guint64 calls,
                           guint64 nested);

/** The cost of @call, for which the metric read @raw. */
double pl_calibration_call_cost(const PlCalibration *calibration, PlMetric metric, guint64 raw,
                                const PlRingCall *call);

guint64 pl_calibration_elapsed_ns(const PlCalibration *calibration, guint64 ticks);

/** Whether the processor's clock runs at one rate, whatever its speed and sleep. */
gboolean pl_clock_has_constant_rate(void);
