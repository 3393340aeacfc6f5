#include "analysis/explain/shift.h"
#include "analysis/infer/infer.h"

#include <math.h>

enum { CALLS = 1000, FAST_NS = 110, SLOW_NS = 180 };

typedef struct {
    guint32 seed;
    double largest;              /* n */
    double small_factor;         /* on the calls with n up to 300 */
    double slowed, preempted;    /* shares of the calls */
    gboolean n_is_an_identifier; /* and so tells nothing of the cost in this run */
} Run;

static PlCalls *draw_calls(Run run)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(run.seed);
    PlCalls *calls = pl_calls_new("sort", CALLS);
    double *time = pl_calls_add_metric(calls, "time", "ns")->values,
           *n = pl_calls_add_feature(calls, "n")->values;
    double *reference_loop = pl_calls_add_feature(calls, "sys.yardstick_ns")->values;
    for (size_t i = 0; i < CALLS; i++) {
        double size = round(50 * pow(run.largest / 50, g_rand_double(random)));
        n[i] = run.n_is_an_identifier ? g_rand_int_range(random, 50, (gint32)run.largest) : size;
        reference_loop[i] = g_rand_double(random) < run.slowed ? SLOW_NS : FAST_NS;
        time[i] = 100 * size * (size <= 300 ? run.small_factor : 1) * reference_loop[i] / FAST_NS *
                  g_rand_double_range(random, 0.95, 1.05);
        time[i] += g_rand_double(random) < run.preempted ? 4e6 : 0;
    }
    return calls;
}

/* Its feature is set only as a flag, since the law is gone. */
static PlShift shift_to(Run run)
{
    g_autoptr(PlCalls) old = draw_calls((Run){ 1, 30000, 1, 0.2, 0, FALSE }), new = draw_calls(run);
    g_autoptr(PlLaw) law = pl_infer_law(old, old->metrics->pdata[0]);
    PlShift shift = pl_shift_between(old, new, law, (PlMachine){ 1, run.preempted > 0 });
    shift.feature = shift.feature ? "" : NULL;
    g_assert_true(shift.is_known);
    return shift;
}

static void test_finds_a_change_that_the_mean_hides(void)
{
    PlShift shift = shift_to((Run){ 2, 30000, 3, 0.7, 0.15, FALSE });
    g_assert_cmpfloat_with_epsilon(shift.rise, 3, 0.3);
    g_assert_cmpfloat_with_epsilon(shift.excess_ns / shift.expected_ns, 0.015, 0.01);
    g_assert_nonnull(shift.feature);
    g_assert_cmpfloat(shift.low, <, 60);
    g_assert_cmpfloat_with_epsilon(shift.high, 350, 150);
}

static void test_sees_nothing_else(void)
{
    const Run runs[] = {
        { 2, 5000, 1, 0.2, 0, FALSE },    /* other inputs */
        { 3, 30000, 1, 0.9, 0, FALSE },   /* a slower core */
        { 4, 30000, 1, 0.2, 0.3, FALSE }, /* waits for a processor */
        { 5, 30000, 1, 0.2, 0, TRUE },    /* a law that does not carry over */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(runs); i++) {
        PlShift shift = shift_to(runs[i]);
        g_assert_cmpfloat(fmax(shift.rise, shift.fall), ==, 1);
        g_assert_cmpfloat(shift.excess_ns, ==, 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/shift/finds-a-change-that-the-mean-hides", test_finds_a_change_that_the_mean_hides);
    g_test_add_func("/shift/sees-nothing-else", test_sees_nothing_else);
    return g_test_run();
}
