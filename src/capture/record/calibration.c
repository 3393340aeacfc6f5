#include "capture/record/calibration.h"

#include "capture/record/clock_step.h"
#include "capture/x86_64/clock.h"
#include "guest/wire/reads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAIRING_TRIES = 3, SPEED_INTERVAL_US = 500000, COLD_READINGS_PER_UPDATE = 8 };

/* Reads both clocks at once, as nearly as a few tries allow. */
static gint64 read_clocks(guint64 *ticks)
{
    guint64 least_gap = G_MAXUINT64;
    gint64 ns = 0;
    for (unsigned i = 0; i < PAIRING_TRIES; i++) {
        struct timespec now;
        guint64 before = pl_clock_ticks();
        clock_gettime(CLOCK_MONOTONIC, &now);
        guint64 gap = pl_clock_ticks() - before;
        if (gap < least_gap) {
            least_gap = gap;
            *ticks = before + gap / 2;
            ns = now.tv_sec * 1000000000LL + now.tv_nsec;
        }
    }
    return ns;
}

static char *read_cpuinfo(void)
{
    char *text = NULL;
    return g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) ? text : g_strdup("");
}

static double fastest_megahertz(void)
{
    g_autofree char *text = read_cpuinfo();
    double fastest = NAN;
    for (const char *line = text; (line = strstr(line, "cpu MHz")) && (line = strchr(line, ':'));)
        fastest = fmax(fastest, round(g_ascii_strtod(line + 1, NULL)));
    return fastest;
}

/* Each wait is about a cycle longer than the last. All of them take some tens of microseconds. */
static double measure_step(void)
{
    guint64 readings[PL_CLOCK_READINGS];
    for (unsigned i = 0; i < PL_CLOCK_READINGS; i++) {
        for (unsigned turn = 0; turn < i; turn++)
            __asm__ volatile("");
        readings[i] = pl_clock_ticks();
    }
    return pl_clock_step(readings);
}

/* Returns the time in ns. */
static gint64 measure_rate(PlCalibration *calibration)
{
    guint64 ticks = 0;
    gint64 ns = read_clocks(&ticks);
    calibration->ns_per_tick = (double)(ns - calibration->start_ns) / (ticks - calibration->start_ticks);
    return ns;
}

void pl_calibration_init(PlCalibration *calibration)
{
    *calibration = (PlCalibration){ 0 };
    calibration->start_ns = read_clocks(&calibration->start_ticks);
    calibration->step_ticks = measure_step();
    measure_rate(calibration);
}

void pl_calibration_update(PlCalibration *calibration)
{
    gint64 ns = measure_rate(calibration);
    if (ns / 1000 >= calibration->megahertz_at) {
        calibration->megahertz = fastest_megahertz();
        calibration->megahertz_at = ns / 1000 + SPEED_INTERVAL_US;
    }
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median(const double *ring, guint count)
{
    double sorted[PL_CALIBRATION_ROUNDS];
    count = MIN(count, PL_CALIBRATION_ROUNDS);
    memcpy(sorted, ring, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_value);
    return sorted[count / 2];
}

static gboolean is_in_ticks(PlMetric metric)
{
    return metric == PL_METRIC_TIME || metric == PL_METRIC_LOCK_WAIT || metric == PL_METRIC_LOCK_HOLD;
}

/* The median of a stepping clock's readings is a whole number of steps, and may flip from one run to the
 * next. The mean of the readings beside it lies between the steps, as the truth does. */
static double usual_reading(const PlCalibration *calibration, guint site, PlMetric metric, guint count)
{
    const double *ring = calibration->samples[site][metric];
    double middle = median(ring, count), sum = 0;
    if (!is_in_ticks(metric) || calibration->step_ticks == 1)
        return middle;
    guint near = 0;
    for (guint i = 0; i < MIN(count, PL_CALIBRATION_ROUNDS); i++) {
        if (fabs(round((ring[i] - middle) / calibration->step_ticks)) > 1)
            continue;
        sum += ring[i];
        near++;
    }
    return sum / near;
}

void pl_calibration_add(PlCalibration *calibration, guint site, PlMetric metric, guint64 raw)
{
    guint *count = &calibration->sample_counts[site][metric];
    if (raw == PL_MISSING)
        return;
    calibration->samples[site][metric][(*count)++ % PL_CALIBRATION_ROUNDS] = raw;
    if (site == PL_SITE_COLD && *count % COLD_READINGS_PER_UPDATE == 0)
        calibration->cold_extra[metric] =
            fmax(usual_reading(calibration, site, metric, *count) - calibration->empty[metric], 0);
    if (site != PL_SITE_NESTING || *count != PL_CALIBRATION_ROUNDS)
        return;
    calibration->empty[metric] = usual_reading(calibration, PL_SITE_EMPTY, metric, *count);
    calibration->nested[metric] =
        fmax(usual_reading(calibration, site, metric, *count) - calibration->empty[metric], 0) /
        PL_CALIBRATION_NESTED;
}

double pl_calibration_resolution(const PlCalibration *calibration, PlMetric metric)
{
    return is_in_ticks(metric) ? fmax(round(calibration->step_ticks * calibration->ns_per_tick), 1) : 1;
}

double pl_calibration_cost(const PlCalibration *calibration, PlMetric metric, guint64 raw, guint64 calls,
                           guint64 nested)
{
    if (raw == PL_MISSING)
        return NAN;
    if (calibration->is_simulated)
        return (double)raw;
    double cost = (gint64)raw - calls * calibration->empty[metric] - nested * calibration->nested[metric];
    if (is_in_ticks(metric))
        cost *= calibration->ns_per_tick;
    /* No call takes no time, and laws are fitted in relative error. */
    double least = metric == PL_METRIC_TIME || metric == PL_METRIC_CPU ? calls : 0;
    return cost < least ? least : cost < 0x1p62 ? (double)(gint64)(cost + 0.5) : cost;
}

double pl_calibration_call_cost(const PlCalibration *calibration, PlMetric metric, guint64 raw,
                                const PlRingCall *call)
{
    guint64 cold_extra =
        call->is_cold && raw != PL_MISSING ? (guint64)fmin(calibration->cold_extra[metric], (double)raw) : 0;
    return pl_calibration_cost(calibration, metric, raw - cold_extra, 1, call->nested);
}

guint64 pl_calibration_elapsed_ns(const PlCalibration *calibration, guint64 ticks)
{
    double ns = (gint64)(ticks - calibration->start_ticks) * calibration->ns_per_tick;
    return ns > 0 && ns < 0x1p62 ? (guint64)ns : 0;
}

gboolean pl_clock_has_constant_rate(void)
{
    g_autofree char *text = read_cpuinfo();
    return !*text || strstr(text, " constant_tsc") || strstr(text, " hypervisor");
}
