#include "analysis/findings/across_runs.h"
#include "data/profile/context.h"

enum { REPEATS = 3, START_NS = 15000000 };

typedef struct {
    double size, own_ms, traded_ms, rest_ms;
} Point;

static double power_of(const Point *points, size_t count)
{
    g_autoptr(PlLedger) ledger = pl_ledger_new();
    PlAccount *account = pl_ledger_account(ledger, "find");
    for (size_t i = 0; i < count * REPEATS; i++) {
        const Point *point = &points[i % count];
        double ns_per_ms = 1e6 * (1 + 0.01 * (double)(i % 5));
        PlRun *run = pl_run_new("python3");
        g_autofree char *size = g_strdup_printf("%.0f", point->size);
        pl_pairs_set(run->features, "run.n", size);
        run->status = 0;
        run->wall_ns = run->cpu_ns =
            START_NS + (point->own_ms + point->traded_ms + point->rest_ms) * ns_per_ms;
        g_ptr_array_add(ledger->runs, run);
        *pl_account_in_run(account, run) =
            (PlRunCost){ .sampled_ns = point->own_ms * ns_per_ms, .traded_ns = point->traded_ms * ns_per_ms };
        account->ns += point->own_ms * ns_per_ms;
    }
    g_autoptr(PlCalls) table = pl_runs_table(ledger->runs);
    PlRunGrowth growth = pl_growth_across_runs(ledger, table, account);
    g_free(growth.size);
    return growth.power;
}

static void test_retirement_in_small_runs_is_no_square(void)
{
    const Point points[] = { { 100, 6, 35, 14 },   { 160, 9, 55, 22 },  { 250, 14, 85, 35 },
                             { 400, 21, 135, 56 }, { 630, 240, 5, 88 }, { 1000, 385, 5, 140 } };
    g_assert_cmpfloat(power_of(points, G_N_ELEMENTS(points)), ==, 1);
}

static void test_a_linear_rest_hides_no_square(void)
{
    const Point points[] = { { 60, 1, 0, 9 },    { 121, 3, 0, 17 },    { 244, 12, 0, 35 },
                             { 492, 47, 0, 70 }, { 992, 190, 0, 140 }, { 2000, 800, 0, 285 } };
    g_assert_cmpfloat(power_of(points, G_N_ELEMENTS(points)), ==, 2);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/across-runs/retirement", test_retirement_in_small_runs_is_no_square);
    g_test_add_func("/across-runs/linear-rest", test_a_linear_rest_hides_no_square);
    return g_test_run();
}
