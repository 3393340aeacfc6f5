#include "analysis/trend/trend.h"

#include <math.h>

enum { CALLS = 2000, SEEDS = 40 };

/* @place goes from 0 to 1 through the run. */
typedef double (*Cost)(double place);

static double rising(double place)
{
    return 100 + 2e4 * place;
}

static double falling(double place)
{
    return rising(1 - place);
}

static double rising_squared(double place)
{
    return 100 + 2e4 * place * place;
}

static double rising_with_a_step(double place)
{
    return rising(place) * (place < 0.3 ? 1 : 12);
}

static double rising_out_of_a_cache(double place)
{
    return rising(place) * CLAMP(1 + 16 * (place - 0.5), 1, 4);
}

static double warming_up(double place)
{
    return 1000 + 5e4 * exp(-20 * place);
}

static double drifting(double place)
{
    return 1000 * (1 + 1.5 * place);
}

static double in_two_phases(double place)
{
    return place < 0.5 ? 100 : 1e4;
}

static double after_a_cheap_start(double place)
{
    return place < 0.1 ? 50 : drifting(place);
}

static double soon_bounded(double place)
{
    return rising(fmin(place, 0.3));
}

static double logarithmic(double place)
{
    return 100 * log2(2 + CALLS * place);
}

/* Calls are noisy, and one in fifty is pre-empted. After the first two, none is stored before @first_stored.
 */
static PlTrend trend_of(Cost cost, double first_stored, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(PlCalls) calls = pl_calls_new("f", CALLS);
    PlColumn *time = pl_calls_add_metric(calls, "time", NULL);
    for (size_t row = 0; row < CALLS; row++) {
        double place = (double)row / CALLS;
        time->values[row] =
            cost(place) * g_rand_double_range(random, 0.7, 1.3) + (g_rand_double(random) < 0.02) * 4e6;
        calls->weights[row] = row < 2 || place >= first_stored;
    }
    return pl_find_trend(calls, time, NULL);
}

static void test_trends(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_assert_cmpint(trend_of(rising, 0, seed).power, ==, 2);
        g_assert_true(trend_of(rising, 0, seed).rises);
        g_assert_cmpint(trend_of(falling, 0, seed).power, ==, 2);
        g_assert_false(trend_of(falling, 0, seed).rises);
        g_assert_cmpint(trend_of(rising_with_a_step, 0, seed).power, ==, 2);
        g_assert_cmpint(trend_of(rising_out_of_a_cache, 0, seed).power, <=, 2);
        g_assert_cmpint(trend_of(rising_squared, 0, seed).power, ==, 2);
    }
}

static void test_unmeasured_start(void)
{
    g_assert_cmpint(trend_of(rising, 0.3, 1).power, ==, 2);
    g_assert_cmpint(trend_of(rising, 0.7, 1).power, ==, 0);
}

static void test_lookalikes(void)
{
    static const Cost costs[] = { warming_up,          drifting,     in_two_phases,
                                  after_a_cheap_start, soon_bounded, logarithmic };
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
            g_assert_cmpint(trend_of(costs[i], 0, seed).power, ==, 0);
            g_assert_cmpint(trend_of(costs[i], 0.3, seed).power, ==, 0);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/trend/rising-and-falling", test_trends);
    g_test_add_func("/trend/unmeasured-start", test_unmeasured_start);
    g_test_add_func("/trend/warm-up-drift-and-phases", test_lookalikes);
    return g_test_run();
}
