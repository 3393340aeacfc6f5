#include "data/law/evaluate.h"
#include "data/law/json.h"
#include "data/law/text.h"
#include "data/profile/guess.h"

#include <math.h>

static void assert_text(char *found, const char *expected)
{
    g_assert_cmpstr(found, ==, expected);
    g_free(found);
}

/* when mode == SCAN: 72% 120ns + 3.1ns * n*log2(n) ±6%, 28% 2.1ms ±15% */
static PlLaw *scan_law(void)
{
    PlDescriptor metric = pl_guess_metric("time", "ns");
    PlLaw *law = pl_law_new("lookup", "time", &metric);
    PlCase *branch = pl_law_add_case(law);
    pl_condition_add_label(pl_case_add_condition(branch, "mode", PL_OP_EQ), "SCAN");
    PlComponent *fast = pl_case_add_component(branch, 0.72), *slow = pl_case_add_component(branch, 0.28);
    fast->formula.intercept = 120;
    pl_term_add_factor(pl_formula_add_term(&fast->formula, 3.1), "n", 1, 1);
    fast->spread = pl_spread_of_width(0.06, FALSE);
    slow->formula.intercept = 2.1e6;
    slow->spread = pl_spread_of_width(0.15, FALSE);
    return law;
}

static void test_quantities(void)
{
    assert_text(pl_quantity_text(3.1, "ns", PL_ALL_DIGITS), "3.1ns");
    assert_text(pl_quantity_text(999.7, "ns", 3), "1µs");
    assert_text(pl_quantity_text(-2.1e6, "ns", PL_ALL_DIGITS), "-2.1ms");
    assert_text(pl_quantity_text(7.2e12, "ns", PL_ALL_DIGITS), "7200s");
    assert_text(pl_quantity_text(0.031, "ns", PL_ALL_DIGITS), "0.031ns");
    assert_text(pl_quantity_text(4096, "B", PL_ALL_DIGITS), "4.096kB");
    assert_text(pl_number_text(1.25e18, PL_ALL_DIGITS), "1.25e+18");
    assert_text(pl_number_text(0.1 + 0.2, PL_ALL_DIGITS), "0.30000000000000004");
    assert_text(pl_number_text(G_MAXDOUBLE, 2), "1.8e+308");
    assert_text(pl_percent_text(0.07, PL_ALL_DIGITS), "7%");
    assert_text(pl_percent_text(0, PL_ALL_DIGITS), "0%");
}

static void test_text_and_json(void)
{
    g_autoptr(PlLaw) law = scan_law();
    const PlCase *branch = law->cases->pdata[0];
    const PlComponent *fast = branch->components->pdata[0];
    assert_text(pl_conditions_text(branch->when), "mode == SCAN");
    assert_text(pl_formula_text(&fast->formula, "ns"), "120ns + 3.1ns * n*log2(n)");
    assert_text(pl_spread_text(&fast->spread, "ns"), "±6%");

    json_auto_t *json = pl_law_json(law);
    const char *label = NULL;
    double coefficient = 0;
    g_assert_cmpint(json_unpack(json, "{s[{s[{ss}] s[{s[{sf}]}]}]}", "cases", "when", "value", &label,
                                "components", "terms", "coefficient", &coefficient),
                    ==, 0);
    g_assert_cmpstr(label, ==, "SCAN");
    g_assert_cmpfloat(coefficient, ==, 3.1);
    g_assert_null(json_object_get(json, "drift"));
}

static void test_mixture_quantiles(void)
{
    g_autoptr(PlLaw) law = scan_law();
    g_autoptr(PlCalls) calls = pl_calls_new("lookup", 3);
    PlColumn *mode = pl_calls_add_feature(calls, "mode"), *n = pl_calls_add_feature(calls, "n");
    mode->labels = g_ptr_array_new();
    g_ptr_array_add(mode->labels, "SCAN");
    mode->values[0] = mode->values[1] = 0;
    n->values[0] = n->values[2] = 1024;

    PlRow whole = { calls->features, 0 }, no_size = { calls->features, 1 }, no_mode = { calls->features, 2 };
    g_assert_cmpfloat_with_epsilon(pl_law_quantile(law, whole, 0.36), 120 + 3.1 * 10240, 0.01);
    g_assert_cmpfloat_with_epsilon(pl_law_quantile(law, whole, 0.86), 2.1e6, 0.01);
    g_assert_cmpint(pl_case_nearest_component(law->cases->pdata[0], whole, 1e6), ==, 1);
    g_assert_true(isnan(pl_law_quantile(law, no_size, 0.5)));
    g_assert_cmpint(pl_law_find_case(law, no_mode), ==, -1);
}

static double share_up_to(const PlCase *branch, double cost)
{
    double share = 0;
    for (guint i = 0; i < branch->components->len; i++) {
        const PlComponent *mode = branch->components->pdata[i];
        share += mode->probability * pl_spread_cdf(&mode->spread, mode->formula.intercept, cost);
    }
    return share;
}

/* Modes near and far apart, some of them exact. */
static void test_quantiles_of_any_mixture(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 3000; trial++) {
        PlDescriptor metric = pl_guess_metric("time", "ns");
        g_autoptr(PlLaw) law = pl_law_new("f", "time", &metric);
        PlCase *branch = pl_law_add_case(law);
        double left = 1, reach = g_rand_double_range(random, 0, 10), p = g_rand_double(random);
        for (int modes = g_rand_int_range(random, 2, PL_MAX_COMPONENTS + 1); modes; modes--) {
            PlComponent *mode =
                pl_case_add_component(branch, modes == 1 ? left : left * g_rand_double(random));
            left -= mode->probability;
            mode->formula.intercept = 100 * exp(reach * g_rand_double(random));
            gboolean absolute = g_rand_boolean(random);
            mode->spread =
                pl_spread_of_width(g_rand_int_range(random, 0, 4) * (absolute ? 5 : 0.1), absolute);
        }
        double cost = pl_case_quantile(branch, (PlRow){ 0 }, p);
        g_assert_cmpfloat(share_up_to(branch, cost * (1 + 1e-8)), >=, p);
        g_assert_cmpfloat(share_up_to(branch, cost * (1 - 1e-8)), <, p);
    }
}

static void test_a_gap_between_modes_gives_its_lower_end(void)
{
    PlDescriptor metric = pl_guess_metric("alloc", "B");
    g_autoptr(PlLaw) law = pl_law_new("f", "alloc", &metric);
    PlCase *branch = pl_law_add_case(law);
    for (int i = 1; i <= 4; i++)
        pl_case_add_component(branch, 0.25)->formula.intercept = 48 * i;
    for (int i = 1; i < 4; i++)
        g_assert_cmpfloat_with_epsilon(pl_case_quantile(branch, (PlRow){ 0 }, 0.25 * i), 48 * i, 1e-9);
}

static void test_exact_spread(void)
{
    PlSpread exact = pl_spread_of_width(0, TRUE);
    g_assert_cmpfloat(pl_spread_quantile(&exact, 48, 0.999), ==, 48);
    g_assert_cmpfloat(pl_spread_cdf(&exact, 48, 47), ==, 0);
    g_assert_cmpfloat(pl_spread_cdf(&exact, 48, 48), ==, 1);
    assert_text(pl_spread_text(&exact, "B"), "exactly");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/law/quantities", test_quantities);
    g_test_add_func("/law/text-and-json", test_text_and_json);
    g_test_add_func("/law/mixture-quantiles", test_mixture_quantiles);
    g_test_add_func("/law/quantiles-of-any-mixture", test_quantiles_of_any_mixture);
    g_test_add_func("/law/gap-between-modes", test_a_gap_between_modes_gives_its_lower_end);
    g_test_add_func("/law/exact-spread", test_exact_spread);
    return g_test_run();
}
