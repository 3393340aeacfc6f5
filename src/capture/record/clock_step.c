#include "capture/record/clock_step.h"

#include "base/arrays.h"

#include <math.h>
#include <stdlib.h>

enum {
    DIFFERENCES = PL_CLOCK_READINGS - 1,
    ORDINARY = DIFFERENCES * 9 / 10, /* The longest may hold an interrupt. */
    /* Readings are whole numbers, and some counters add 1 rather than repeat themselves. */
    SLACK_TICKS = 2,
    /* Of a finer lattice, any number is near a point. */
    LEAST_STEP_TICKS = 4 * SLACK_TICKS
};

/* The median distance between the starts of neighbouring clusters. 0 if there is only one, or if most
 * differences stand alone, so that it is the waits that are spaced out and not the counter. */
static guint64 rough_step(const guint64 *sorted)
{
    guint64 gaps[ORDINARY], cluster = sorted[0];
    size_t count = 0;
    for (size_t i = 1; i < ORDINARY; i++) {
        if (sorted[i] - sorted[i - 1] <= SLACK_TICKS)
            continue;
        gaps[count++] = sorted[i] - cluster;
        cluster = sorted[i];
    }
    qsort(gaps, count, sizeof *gaps, pl_compare_words);
    return count && count < ORDINARY / 2 ? gaps[(count - 1) / 2] : 0;
}

/* Least squares through the origin. Each difference sharpens the step by which the next is counted. */
static double refined_step(const guint64 *sorted, double step)
{
    double products = 0, squares = 0;
    for (size_t i = 0; i < ORDINARY; i++) {
        double steps = round((double)sorted[i] / step);
        products += steps * (double)sorted[i];
        squares += steps * steps;
        step = squares ? products / squares : step;
    }
    return step;
}

/* Differences between readings of a stepping counter lie on a lattice: the multiples of its step. */
double pl_clock_step(const guint64 readings[PL_CLOCK_READINGS])
{
    guint64 sorted[DIFFERENCES];
    for (size_t i = 0; i < DIFFERENCES; i++)
        sorted[i] = readings[i + 1] - readings[i];
    qsort(sorted, DIFFERENCES, sizeof *sorted, pl_compare_words);
    double step = (double)rough_step(sorted);
    if (step < LEAST_STEP_TICKS)
        return 1;
    step = refined_step(sorted, step);
    size_t on_lattice = 0;
    for (size_t i = 0; i < DIFFERENCES; i++)
        on_lattice += fabs(remainder((double)sorted[i], step)) <= SLACK_TICKS;
    return on_lattice >= ORDINARY ? step : 1;
}
