#include "capture/record/calibration.h"
#include "capture/record/clock_step.h"

#include <math.h>

enum { SEEDS = 200 };

typedef struct {
    double step;          /* in ticks */
    double reading, turn; /* ticks that a reading takes, and that each adds to the wait before the next */
    gboolean never_repeats;
    double interrupts; /* the chance of one between two readings */
} Machine;

static double estimate(Machine machine, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    guint64 readings[PL_CLOCK_READINGS];
    double now = g_rand_double_range(random, 0, 1e12);
    for (size_t i = 0; i < PL_CLOCK_READINGS; i++) {
        now += machine.reading + machine.turn * (double)i + g_rand_double_range(random, 0, 3);
        if (g_rand_double(random) < machine.interrupts)
            now += g_rand_double_range(random, 1e3, 1e7);
        readings[i] = (guint64)(floor(now / machine.step) * machine.step);
        if (machine.never_repeats && i && readings[i] <= readings[i - 1])
            readings[i] = readings[i - 1] + 1;
    }
    return pl_clock_step(readings);
}

static void assert_step(Machine machine, double expected)
{
    for (guint32 seed = 0; seed < SEEDS; seed++)
        g_assert_cmpfloat_with_epsilon(estimate(machine, seed), expected, 0.005 * expected);
}

static void test_stepping(void)
{
    static const double steps[] = { 20, 22, 22.46, 22.5, 24.45, 26, 29.94, 32.5, 33, 100 };
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        assert_step((Machine){ steps[i], 30, 0.7, FALSE, 0 }, steps[i]);
        assert_step((Machine){ steps[i], 70, 2, FALSE, 0.03 }, steps[i]);
        assert_step((Machine){ steps[i], 12, 1, TRUE, 0.01 }, steps[i]);
    }
}

/* A slow core spreads the differences out, but they are not multiples of anything. */
static void test_fine(void)
{
    static const double turns[] = { 0, 0.5, 1, 4, 10, 25 };
    for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
        assert_step((Machine){ 1, 24, turns[i], FALSE, 0 }, 1);
        assert_step((Machine){ 2, 37, turns[i], FALSE, 0.03 }, 1);
    }
}

static void test_stopped(void)
{
    static const guint64 readings[PL_CLOCK_READINGS];
    g_assert_cmpfloat(pl_clock_step(readings), ==, 1);
}

static void test_resolution(void)
{
    PlCalibration calibration = { .ns_per_tick = 1 / 2.246, .step_ticks = 22.5 };
    g_assert_cmpfloat(pl_calibration_resolution(&calibration, PL_METRIC_TIME), ==, 10);
    g_assert_cmpfloat(pl_calibration_resolution(&calibration, PL_METRIC_LOCK_WAIT), ==, 10);
    g_assert_cmpfloat(pl_calibration_resolution(&calibration, PL_METRIC_ALLOC), ==, 1);
    calibration.step_ticks = 1;
    g_assert_cmpfloat(pl_calibration_resolution(&calibration, PL_METRIC_TIME), ==, 1);
}

/* An empty call of 2.5 steps reads as 2 or as 3, and once it is interrupted. */
static void test_overhead_between_steps(void)
{
    PlCalibration calibration = { .ns_per_tick = 0.5, .step_ticks = 20 };
    for (guint i = 0; i < PL_CALIBRATION_ROUNDS; i++) {
        pl_calibration_add(&calibration, PL_SITE_EMPTY, PL_METRIC_TIME, i ? 40 + i % 2 * 20 : 9000);
        pl_calibration_add(&calibration, PL_SITE_NESTING, PL_METRIC_TIME, 1000);
    }
    g_assert_cmpfloat(pl_calibration_cost(&calibration, PL_METRIC_TIME, 100, 1, 0), ==, 25);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/clock-step/stepping", test_stepping);
    g_test_add_func("/clock-step/fine", test_fine);
    g_test_add_func("/clock-step/stopped", test_stopped);
    g_test_add_func("/clock-step/resolution", test_resolution);
    g_test_add_func("/clock-step/overhead-between-steps", test_overhead_between_steps);
    return g_test_run();
}
