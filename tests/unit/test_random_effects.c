#include "analysis/stats/lattice.h"
#include "analysis/stats/random_effects.h"

#include <math.h>

enum { CLUSTERS = 8, VALUES = 400 };

/* With precise clusters the deviation is the root mean square of their means, here 0.2 to the nearest rung.
 */
static void test_levels_are_shrunk_means(void)
{
    const double precision = 100;
    PlCluster clusters[CLUSTERS];
    for (int i = 0; i < CLUSTERS; i++)
        clusters[i] = (PlCluster){ .precision = precision, .sum = precision * (i % 2 ? 0.2 : -0.2) };
    PlEffectsFit fit = pl_fit_levels(&(PlClusters){ clusters, CLUSTERS, 1, 0 }, &(PlClusters){ 0 });
    double variance = pow(0.6 / 1.5 / 1.5 / 1.5, 2), kept = variance * precision / (1 + variance * precision);
    g_assert_cmpfloat_with_epsilon(clusters[1].level, 0.2 * kept, 1e-9);
    g_assert_cmpfloat_with_epsilon(fit.freedom, CLUSTERS * kept, 1e-9);
    g_assert_cmpfloat_with_epsilon(fit.cost, CLUSTERS * (pow(0.2 * kept, 2) / variance - log(1 - kept)) / 2,
                                   1e-9);
}

static void test_a_shared_level_goes_to_the_outer_cluster(void)
{
    PlCluster inner[CLUSTERS], outer[2];
    for (int i = 0; i < CLUSTERS; i++)
        inner[i] = (PlCluster){ .precision = 1e4, .sum = i % 2 ? 3e3 : -3e3, .parent = i % 2 };
    PlEffectsFit fit =
        pl_fit_levels(&(PlClusters){ inner, CLUSTERS, 0.1, 0 }, &(PlClusters){ outer, 2, 1, 0 });
    g_assert_cmpfloat_with_epsilon(outer[1].level, 0.3, 1e-3);
    g_assert_cmpfloat(inner[1].level, ==, outer[1].level);
    g_assert_cmpfloat_with_epsilon(fit.freedom, 2, 1e-2);
}

static double root_mean_square_left(double height, PlEffectsFit *fit)
{
    double places[VALUES], precisions[VALUES], residuals[VALUES], squares = 0;
    for (int i = 0; i < VALUES; i++) {
        places[i] = 10.0 * i / VALUES;
        precisions[i] = 1 / (0.05 * 0.05);
        residuals[i] = height * tanh(places[i] - 5) + (i % 2 ? 0.05 : -0.05);
    }
    *fit = pl_fit_spline(&(PlSpline){ 0 }, &(PlSeries){ places, precisions, residuals, VALUES }, 1);
    for (int i = 0; i < VALUES; i++)
        squares += residuals[i] * residuals[i];
    return sqrt(squares / VALUES);
}

static void test_a_spline_takes_a_bend_and_leaves_noise(void)
{
    PlEffectsFit fit;
    g_assert_cmpfloat_with_epsilon(root_mean_square_left(0.5, &fit), 0.05, 0.002);
    g_assert_true(fit.cost > 5 && fit.cost < 40 && fit.freedom > 5 && fit.freedom < 12);
    g_assert_cmpfloat_with_epsilon(root_mean_square_left(0, &fit), 0.05, 1e-12);
    g_assert_cmpfloat(fit.cost, ==, 0);
}

static void test_lattice(void)
{
    g_assert_cmpfloat(pl_lattice_step((double[]){ 12, 12, 12, 22, 22, 33, NAN }, 7), ==, 10);
    g_assert_cmpfloat(pl_lattice_step((double[]){ 0, 0, 1000, 1000, 1000 }, 5), ==, 1000);
    g_assert_cmpfloat(pl_lattice_step((double[]){ 100, 100, 9000, 9000 }, 4), ==, 0);
    g_assert_cmpfloat(pl_lattice_step((double[]){ 10, 20, 30, 40 }, 4), ==, 0);
    g_assert_cmpfloat(pl_lattice_step((double[]){ 50, 50, 60, 63, 77 }, 5), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/random-effects/levels", test_levels_are_shrunk_means);
    g_test_add_func("/random-effects/nested", test_a_shared_level_goes_to_the_outer_cluster);
    g_test_add_func("/random-effects/spline", test_a_spline_takes_a_bend_and_leaves_noise);
    g_test_add_func("/lattice", test_lattice);
    return g_test_run();
}
