#include "capture/record/calibration.h"

#include "guest/agent/x86_64/cpu.h"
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
        guint64 before = pl_cpu_ticks();
        clock_gettime(CLOCK_MONOTONIC, &now);
        guint64 gap = pl_cpu_ticks() - before;
        if (gap < least_gap) {
            least_gap = gap;
            *ticks = before + gap / 2;
            ns = now.tv_sec * 1000000000LL + now.tv_nsec;
        }
    }
    return ns;
}

static char *processor_facts(void)
{
    char *text = NULL;
    return g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL) ? text : g_strdup("");
}

static double fastest_megahertz(void)
{
    g_autofree char *text = processor_facts();
    double fastest = NAN;
    for (const char *line = text; (line = strstr(line, "cpu MHz")) && (line = strchr(line, ':'));)
        fastest = fmax(fastest, round(g_ascii_strtod(line + 1, NULL)));
    return fastest;
}

void pl_scale_init(PlScale *scale)
{
    *scale = (PlScale){ 0 };
    scale->start_ns = read_clocks(&scale->start_ticks);
}

void pl_scale_update(PlScale *scale)
{
    guint64 ticks = 0;
    gint64 ns = read_clocks(&ticks);
    scale->ns_per_tick = (double)(ns - scale->start_ns) / (ticks - scale->start_ticks);
    if (ns / 1000 >= scale->megahertz_at) {
        scale->megahertz = fastest_megahertz();
        scale->megahertz_at = ns / 1000 + SPEED_INTERVAL_US;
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

void pl_scale_calibrate(PlScale *scale, guint site, PlMetric metric, guint64 raw)
{
    guint *count = &scale->sample_counts[site][metric];
    if (raw == PL_MISSING)
        return;
    scale->samples[site][metric][(*count)++ % PL_CALIBRATION_ROUNDS] = raw;
    if (site == PL_SITE_COLD && *count % COLD_READINGS_PER_UPDATE == 0)
        scale->chill[metric] = fmax(median(scale->samples[site][metric], *count) - scale->empty[metric], 0);
    if (site != PL_SITE_NESTING || *count != PL_CALIBRATION_ROUNDS)
        return;
    scale->empty[metric] = median(scale->samples[PL_SITE_EMPTY][metric], *count);
    scale->nested[metric] =
        fmax(median(scale->samples[site][metric], *count) - scale->empty[metric], 0) / PL_CALIBRATION_NESTED;
}

double pl_scale_cost(const PlScale *scale, PlMetric metric, guint64 raw, guint64 calls, guint64 nested)
{
    if (raw == PL_MISSING)
        return NAN;
    double cost = (gint64)raw - calls * scale->empty[metric] - nested * scale->nested[metric];
    if (metric == PL_METRIC_TIME || metric == PL_METRIC_LOCK_WAIT || metric == PL_METRIC_LOCK_HOLD)
        cost *= scale->ns_per_tick;
    /* No call takes no time, and laws are fitted in relative error. */
    double least = metric == PL_METRIC_TIME || metric == PL_METRIC_CPU ? calls : 0;
    return cost < least ? least : cost < 0x1p62 ? (double)(gint64)(cost + 0.5) : cost;
}

double pl_scale_call_cost(const PlScale *scale, PlMetric metric, guint64 raw, const PlCall *call)
{
    guint64 chill = call->is_cold && raw != PL_MISSING ? (guint64)fmin(scale->chill[metric], (double)raw) : 0;
    return pl_scale_cost(scale, metric, raw - chill, 1, call->nested);
}

guint64 pl_scale_elapsed_ns(const PlScale *scale, guint64 ticks)
{
    double ns = (gint64)(ticks - scale->start_ticks) * scale->ns_per_tick;
    return ns > 0 && ns < 0x1p62 ? (guint64)ns : 0;
}

gboolean pl_scale_clock_is_steady(void)
{
    g_autofree char *text = processor_facts();
    return !*text || strstr(text, " constant_tsc") || strstr(text, " hypervisor");
}
