#include "capture/record/arcs.h"

enum { USUAL_NS = 1000, PREEMPTED_NS = 4000000, WEIGHT = 1000 };

typedef struct {
    guint count, weight;
    double ns;
} Batch;

static double mean_ns(const Batch *batches)
{
    PlProbeSite site = { 0 };
    PlArcSum arc = { .site = &site };
    for (; batches->count; batches++) {
        for (guint i = 0; i < batches->count; i++)
            pl_arc_add_call(&arc, batches->weight, batches->ns);
        arc.calls += batches->count * batches->weight;
    }
    return pl_arc_total_ns(&arc) / arc.calls;
}

static void test_a_preempted_call_counts_once(void)
{
    double mean = mean_ns((Batch[]){ { 998, WEIGHT, USUAL_NS }, { 2, WEIGHT, PREEMPTED_NS }, { 0 } });
    g_assert_cmpfloat_with_epsilon(mean, USUAL_NS + 8, 0.01);
}

static void test_a_frequent_slow_path_counts_in_full(void)
{
    double mean = mean_ns((Batch[]){ { 990, WEIGHT, USUAL_NS }, { 10, WEIGHT, PREEMPTED_NS }, { 0 } });
    g_assert_cmpfloat_with_epsilon(mean, 0.99 * USUAL_NS + 0.01 * PREEMPTED_NS, 0.01);
}

static void test_a_few_heavy_weights_are_no_outliers(void)
{
    double mean = mean_ns((Batch[]){ { 300, 1, 30000 }, { 20, 20, 30000 }, { 3, 50000, 30000 }, { 0 } });
    g_assert_cmpfloat_with_epsilon(mean, 30000, 0.01);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/arcs/preempted", test_a_preempted_call_counts_once);
    g_test_add_func("/arcs/slow-path", test_a_frequent_slow_path_counts_in_full);
    g_test_add_func("/arcs/heavy-weights", test_a_few_heavy_weights_are_no_outliers);
    return g_test_run();
}
