#include "analysis/stats/blocks.h"
#include "analysis/stats/kernels.h"
#include "analysis/stats/least_squares.h"
#include "analysis/stats/proportion.h"
#include "analysis/stats/quantile.h"
#include "analysis/stats/sampling.h"
#include "analysis/stats/weights.h"

#include <gsl/gsl_randist.h>
#include <math.h>

static const double ONES[] = { 1, 1, 1, 1, 1, 1, 1 };

static void test_sort_order(void)
{
    const double values[] = { 2.5, -NAN, 0.0, -1e300, INFINITY, -0.0, 2.5, -3 };
    const guint32 expected[] = { 3, 7, 2, 5, 0, 6, 4, 1 };
    g_autofree guint32 *order = pl_sort_order(values, G_N_ELEMENTS(values));
    g_assert_cmpmem(order, sizeof expected, expected, sizeof expected);
}

static void test_weighted_quantile(void)
{
    const double values[] = { 30, 10, 5, 40, 20 }, weights[] = { 1, 6, 0, 1, 2 };
    g_autofree guint32 *order = pl_sort_order(values, 5);
    const double cases[][2] = { { 0, 10 }, { 0.6, 10 }, { 0.61, 20 }, { 0.9, 30 }, { 1, 40 }, { 1.2, 40 } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_assert_cmpfloat(pl_weighted_quantile(values, weights, order, 5, cases[i][0]), ==, cases[i][1]);
    g_assert_cmpfloat(pl_value_at_weight(values, weights, order, 5, 0, 8.5), ==, 30);
    g_assert_true(isnan(pl_value_at_weight(values, weights, order, 1, 0, 1)));
}

static void test_median_ignores_rounding(void)
{
    const double values[] = { 1, 2, 3, 4, 5, 6 };
    for (int tenths = 1; tenths < 100; tenths++) {
        double weights[6];
        pl_fill(weights, tenths / 10.0, 6);
        g_assert_cmpfloat(pl_weighted_median(values, weights, 6), ==, 3);
    }
}

static void test_median_absolute_deviation(void)
{
    const double values[] = { 1, 1, 2, 2, 4, 6, 9 };
    g_assert_cmpfloat(pl_absolute_deviation(values, ONES, 7, 2, 0.5), ==, 1);
    g_assert_cmpfloat(pl_absolute_deviation(values, ONES, 7, 2, 0.8), ==, 4);
}

static void test_effective_size(void)
{
    g_assert_cmpfloat(pl_effective_size(pl_weight_sums((double[]){ 5, 5, 5 }, 3)), ==, 3);
    g_assert_cmpfloat(pl_effective_size(pl_weight_sums((double[]){ 1, 1, 4 }, 3)), ==, 2);
    g_assert_cmpfloat(pl_effective_size(pl_weight_sums(NULL, 0)), ==, 0);
}

static void test_least_squares(void)
{
    /* The points (1, 6), (2, 5), (3, 7) and (4, 10). */
    PlEquations line = { 2, { { 4 }, { 10, 30 } }, { 28, 77 } };
    double solution[PL_MAX_UNKNOWNS];
    g_assert_true(pl_solve(&line, 0, solution));
    g_assert_cmpfloat_with_epsilon(solution[0], 3.5, 1e-12);
    g_assert_cmpfloat_with_epsilon(solution[1], 1.4, 1e-12);
    g_assert_true(pl_solve(&line, 1, solution));
    g_assert_cmpfloat(solution[0], ==, 0);
    g_assert_cmpfloat_with_epsilon(solution[1], 77.0 / 30, 1e-12);
    line.matrix[1][1] = 25; /* Every x is 2.5. */
    g_assert_false(pl_solve(&line, 0, solution));
}

static void test_orthogonalise(void)
{
    double vectors[] = { 1, 1, 1, 1, 2, 3, 3, 6, 15 };
    const double expected[] = { 1, 1, 1, -1, 0, 1, 1, -2, 1 };
    pl_orthogonalise(vectors, 3, 3);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        g_assert_cmpfloat_with_epsilon(vectors[i], expected[i], 1e-12);
    g_assert_cmpfloat(pl_weighted_sum((double[]){ 2, 0, -1 }, (double[]){ 5, NAN, 3 }, 3), ==, 7);
}

static void test_damped_residuals(void)
{
    g_assert_cmpfloat(pl_damp_residual(0.75, 0.5), ==, 0.75);
    g_assert_cmpfloat(pl_damp_residual(-9, 0.5), ==, -3);
}

static void test_drift(void)
{
    /* Two blocks. The whole variance is 14/3, and 2/3 lies within them, which counts 5/4 times. */
    PlDrift step = pl_drift((double[]){ 1, 2, 3, 5, 6, 7 }, ONES, 6);
    g_assert_cmpfloat_with_epsilon(step.variance, 23.0 / 6, 1e-12);
    g_assert_cmpfloat_with_epsilon(step.share, 23.0 / 28, 1e-12);
    g_assert_cmpfloat(pl_drift((double[]){ 1, 2, 3, 3, 2, 1 }, ONES, 6).share, ==, 0);
}

static void test_clustered_variance(void)
{
    g_assert_cmpfloat(pl_clustered_variance((double[]){ 1, 1, -1, -1 }, 4, 2), ==, 16);
    g_assert_cmpfloat(pl_clustered_variance((double[]){ 1, -1, 1, -1 }, 4, 2), ==, 4);
}

static void test_proportions(void)
{
    g_assert_cmpfloat_with_epsilon(pl_share_error(0.2, 400), 0.02, 1e-12);
    /* G = 2 * (60 * log(60/50) + 40 * log(40/50)) = 4.0271 */
    g_assert_cmpfloat_with_epsilon(pl_share_score(0.6, 100, 0.5, INFINITY), sqrt(4.0271), 1e-4);
    g_assert_cmpfloat_with_epsilon(pl_share_score(0.4, 100, 0.6, 100), -sqrt(2 * 4.0271), 1e-4);
    g_assert_cmpfloat_with_epsilon(pl_critical_score(0.025), 1.959964, 1e-6);
}

static void test_student_density(void)
{
    const double residuals[] = { 0, 0.1, -0.7 };
    double densities[3], weights[3];
    pl_student(densities, weights, residuals, 0.1, 0.5, 3);
    for (size_t i = 0; i < 3; i++)
        g_assert_cmpfloat_with_epsilon(
            densities[i], 0.5 * gsl_ran_tdist_pdf(residuals[i] / 0.1, PL_STUDENT_DF) / 0.1, 1e-12);
    g_assert_cmpfloat_with_epsilon(weights[2], 1.0 / 7, 1e-12);
}

static void test_sample_keeps_shares(void)
{
    enum { ROWS = 10000 };
    static double weights[ROWS];
    static guint8 groups[ROWS];
    for (size_t row = 0; row < ROWS; row++)
        weights[row] = row == 1 ? 20000 : row % 2 ? 1 : 3;
    g_auto(PlRowSample) sample = pl_sample_rows(weights, groups, 0, ROWS, 1000);
    double even = 0, heavy = 0;
    for (size_t i = 0; i < sample.size; i++) {
        even += sample.rows[i] % 2 ? 0 : sample.weights[i];
        heavy += sample.rows[i] == 1 ? sample.weights[i] : 0;
    }
    g_assert_cmpuint(sample.size, <=, 1001);
    g_assert_cmpfloat_with_epsilon(heavy / sample.mass, 0.5, 0.005);
    g_assert_cmpfloat_with_epsilon(even / sample.mass, 0.375, 0.02);
}

static void test_vector_log(void)
{
    double values[] = { 1e-300, 0.1, 0.7071, 0.7072, 1, 1.4142, 1.4143, 2, 12345.678, 1e300 };
    double logs[G_N_ELEMENTS(values)];
    pl_log(logs, values, G_N_ELEMENTS(values));
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        g_assert_cmpfloat_with_epsilon(logs[i], log(values[i]), 1e-9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/stats/sort-order", test_sort_order);
    g_test_add_func("/stats/weighted-quantile", test_weighted_quantile);
    g_test_add_func("/stats/median-ignores-rounding", test_median_ignores_rounding);
    g_test_add_func("/stats/median-absolute-deviation", test_median_absolute_deviation);
    g_test_add_func("/stats/effective-size", test_effective_size);
    g_test_add_func("/stats/least-squares", test_least_squares);
    g_test_add_func("/stats/orthogonalise", test_orthogonalise);
    g_test_add_func("/stats/damped-residuals", test_damped_residuals);
    g_test_add_func("/stats/drift", test_drift);
    g_test_add_func("/stats/clustered-variance", test_clustered_variance);
    g_test_add_func("/stats/proportions", test_proportions);
    g_test_add_func("/stats/student-density", test_student_density);
    g_test_add_func("/stats/sample-keeps-shares", test_sample_keeps_shares);
    g_test_add_func("/stats/vector-log", test_vector_log);
    return g_test_run();
}
