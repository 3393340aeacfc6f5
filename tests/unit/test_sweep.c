#include "analysis/sweep/sweep.h"
#include "base/numbers.h"

#include <math.h>

typedef struct {
    guint runs, values;
    double largest, spent_ns;
    gboolean ran_out_of_time;
} Outcome;

/* Of a program that takes 1 ms and @square_ns for each n^2, and fails above @most. */
static Outcome sweep_of(const char *each, double square_ns, double most, double budget_ns)
{
    GPtrArray *parameters =
        pl_parameters_parse((char *[]){ (char *)each, NULL }, (char *[]){ "{n}", NULL }, NULL);
    g_autoptr(PlSweep) sweep = pl_sweep_new(parameters, budget_ns, 1, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Outcome outcome = { 0 };
    for (const guint *point; (point = pl_sweep_next(sweep, outcome.spent_ns)); outcome.runs++) {
        g_autofree char *word = pl_parameters_substitute(parameters, point, "{n}");
        double n = pl_typed_number(word),
               ns = (1e6 + square_ns * n * n) * g_rand_double_range(random, 0.95, 1.05);
        pl_sweep_report(sweep, n > most ? NAN : ns);
        outcome.spent_ns += ns;
        outcome.largest = fmax(outcome.largest, n);
    }
    outcome.values = ((const PlParameter *)parameters->pdata[0])->values->len;
    outcome.ran_out_of_time = pl_sweep_ran_out_of_time(sweep);
    return outcome;
}

static void test_settled_range_stops(void)
{
    Outcome outcome = sweep_of("n=1k..64k", 0.1, INFINITY, 60e9);
    g_assert_cmpuint(outcome.runs, ==, 3UL * outcome.values);
    g_assert_cmpfloat(outcome.largest, ==, 64000);
    g_assert_false(outcome.ran_out_of_time);
}

static void test_unsettled_range_gets_more_values_within_it(void)
{
    Outcome outcome = sweep_of("n=1000..1500", 1, INFINITY, 60e9);
    g_assert_cmpuint(outcome.runs, >, sweep_of("n=1k..64k", 0.1, INFINITY, 60e9).runs);
    g_assert_cmpfloat(outcome.largest, ==, 1500);
}

static void test_open_range_doubles(void)
{
    g_assert_cmpfloat(sweep_of("n=10..", 0.1, INFINITY, 60e9).largest, ==, 81920);
    g_assert_cmpfloat(sweep_of("n=10..", 0.1, 1000, 60e9).largest, ==, 1280);
    Outcome hurried = sweep_of("n=10..", 0.1, INFINITY, 0.2e9);
    g_assert_true(hurried.ran_out_of_time);
    g_assert_cmpfloat(hurried.spent_ns, <=, 0.21e9);
}

static void test_each_listed_value_runs_once_whatever_the_budget(void)
{
    g_assert_cmpuint(sweep_of("n=1,2,3", 1, INFINITY, 1).runs, ==, 3);
}

static void test_typed_values(void)
{
    g_assert_cmpfloat(pl_typed_number("4Ki"), ==, 4096);
    g_assert_cmpfloat(pl_typed_number("1.5M"), ==, 1.5e6);
    g_assert_true(isnan(pl_typed_number("4kg")));
    g_assert_cmpfloat(pl_typed_duration("2 min"), ==, 120e9);
    g_assert_cmpfloat(pl_typed_duration("500ms"), ==, 5e8);
    g_assert_true(isnan(pl_typed_duration("-1s")));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/sweep/settled-range", test_settled_range_stops);
    g_test_add_func("/sweep/unsettled-range", test_unsettled_range_gets_more_values_within_it);
    g_test_add_func("/sweep/open-range", test_open_range_doubles);
    g_test_add_func("/sweep/list", test_each_listed_value_runs_once_whatever_the_budget);
    g_test_add_func("/sweep/typed-values", test_typed_values);
    return g_test_run();
}
