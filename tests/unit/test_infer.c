#include "analysis/infer/infer.h"
#include "data/law/evaluate.h"
#include "data/law/json.h"
#include "data/law/text.h"
#include "data/profile/guess.h"

#include <math.h>

typedef enum { LINEAR, TREE, MIXTURE, KINDS } Kind;

static double normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}

static double log_uniform(GRand *random, double low, double high)
{
    return round(low * pow(high / low, g_rand_double(random)));
}

static double *feature(const PlCalls *calls, const char *name)
{
    return pl_column_find(calls->features, name)->values;
}

static PlColumn *metric(const PlCalls *calls)
{
    return calls->metrics->pdata[0];
}

/* Calls with 8% noise, among a copy of n, a counter and an unrelated size. */
static PlCalls *draw_calls(Kind kind, guint32 seed, size_t rows)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    PlCalls *calls = pl_calls_new("f", rows);
    double *time = pl_calls_add_metric(calls, "time", "ns")->values;
    double *copy = pl_calls_add_feature(calls, "self.n")->values,
           *n = pl_calls_add_feature(calls, "n")->values;
    double *level = pl_calls_add_feature(calls, "level")->values;
    double *counter = pl_calls_add_feature(calls, "::counter")->values;
    double *other = pl_calls_add_feature(calls, "other")->values;
    for (size_t i = 0; i < rows; i++) {
        copy[i] = n[i] = log_uniform(random, 4, 4000);
        level[i] = g_rand_int_range(random, 0, 200);
        counter[i] = (double)i;
        other[i] = log_uniform(random, 4, 4000);
        gboolean slow = kind == TREE ? level[i] > 127 : kind == MIXTURE && g_rand_double(random) < 0.4;
        time[i] = (slow ? 5000 + 9 * n[i] * n[i] : 300 + 20 * n[i]) * exp(0.08 * normal(random));
    }
    return calls;
}

static PlLaw *infer(const PlCalls *calls)
{
    return pl_infer_law(calls, metric(calls));
}

static const PlComponent *component(const PlLaw *law, guint branch, guint k)
{
    return ((const PlCase *)law->cases->pdata[branch])->components->pdata[k];
}

static void assert_same_law(const PlLaw *a, const PlLaw *b)
{
    json_auto_t *first = pl_law_json(a);
    json_auto_t *second = pl_law_json(b);
    g_assert_true(json_equal(first, second));
}

static void assert_text(char *found, const char *expected)
{
    g_assert_cmpstr(found, ==, expected);
    g_free(found);
}

static void test_column_order(void)
{
    for (guint32 seed = 0; seed < 2 * KINDS; seed++) {
        g_autoptr(PlCalls) calls = draw_calls(seed % KINDS, seed, 400);
        g_autoptr(PlLaw) law = infer(calls);
        for (guint turn = 0; turn <= seed % 4; turn++)
            g_ptr_array_add(calls->features, g_ptr_array_steal_index(calls->features, 0));
        g_autoptr(PlLaw) turned = infer(calls);
        assert_same_law(law, turned);
    }
}

static void test_unit_of_time(void)
{
    for (guint32 seed = 0; seed < 2 * KINDS; seed++) {
        g_autoptr(PlCalls) calls = draw_calls(seed % KINDS, seed, 400);
        g_autoptr(PlLaw) law = infer(calls);
        double factor = seed % 2 ? 1e-9 : 1e6;
        for (size_t i = 0; i < calls->rows; i++)
            metric(calls)->values[i] *= factor;
        g_autoptr(PlLaw) scaled = infer(calls);
        for (size_t i = 0; i < calls->rows; i += 10) {
            PlRow row = { calls->features, i };
            double ratio = pl_law_quantile(scaled, row, 0.9) / pl_law_quantile(law, row, 0.9);
            g_assert_cmpfloat_with_epsilon(ratio / factor, 1, 1e-6);
        }
    }
}

static void test_thread_count(void)
{
    g_autoptr(GPtrArray) all = pl_calls_array_new();
    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(PlInferTask));
    for (guint32 seed = 0; seed < 2 * KINDS; seed++) {
        PlCalls *calls = draw_calls(seed % KINDS, seed, seed ? 300 : 3000);
        PlInferTask task = { calls, metric(calls) };
        g_ptr_array_add(all, calls);
        g_array_append_val(tasks, task);
    }
    g_autoptr(GPtrArray) serial = pl_infer_laws(tasks, 1, NULL);
    g_autoptr(GPtrArray) parallel = pl_infer_laws(tasks, 4, NULL);
    g_assert_cmpuint(serial->len, ==, tasks->len);
    for (guint i = 0; i < serial->len; i++)
        assert_same_law(serial->pdata[i], parallel->pdata[i]);
}

static void test_intervals_cover(void)
{
    int covered = 0;
    for (guint32 seed = 0; seed < 60; seed++) {
        g_autoptr(PlCalls) calls = draw_calls(LINEAR, seed, 150);
        g_autoptr(PlLaw) law = infer(calls);
        PlInterval slope = g_array_index(component(law, 0, 0)->formula.terms, PlTerm, 0).interval;
        covered += slope.low <= 20 && 20 <= slope.high;
        g_assert_cmpfloat(slope.high - slope.low, <, 2);
    }
    g_assert_cmpint(covered, >=, 52);
}

static void test_quantiles_hold_on_new_calls(void)
{
    for (Kind kind = 0; kind < KINDS; kind++) {
        g_autoptr(PlCalls) old = draw_calls(kind, 1, 1000);
        g_autoptr(PlCalls) fresh = draw_calls(kind, 2, 1000);
        g_autoptr(PlLaw) law = infer(old);
        int inside = 0;
        for (size_t i = 0; i < fresh->rows; i++) {
            PlRow row = { fresh->features, i };
            double time = metric(fresh)->values[i];
            inside += pl_law_quantile(law, row, 0.05) <= time && time <= pl_law_quantile(law, row, 0.95);
        }
        g_assert_cmpint(ABS(inside - 900), <, 45);
    }
}

static void test_threshold_from_the_code(void)
{
    g_autoptr(PlCalls) calls = draw_calls(LINEAR, 3, 300);
    PlColumn *other = pl_column_find(calls->features, "other");
    other->thresholds = g_array_new(FALSE, FALSE, sizeof(double));
    double hints[] = { 16, 777 };
    g_array_append_vals(other->thresholds, hints, G_N_ELEMENTS(hints));
    for (size_t i = 0; i < calls->rows; i++)
        metric(calls)->values[i] *= other->values[i] > 777 ? 4 : 1;
    g_autoptr(PlLaw) law = infer(calls);
    assert_text(pl_conditions_text(((PlCase *)law->cases->pdata[0])->when), "other <= 777");
}

static void test_lookalikes_and_ties(void)
{
    g_autoptr(PlCalls) calls = draw_calls(LINEAR, 4, 300);
    for (size_t i = 0; i < calls->rows; i++) {
        double *n = &feature(calls, "n")[i], noise = metric(calls)->values[i] / (300 + 20 * *n);
        feature(calls, "self.n")[i] = *n = 1000 + 5 * feature(calls, "level")[i];
        metric(calls)->values[i] = 20 * (*n + 500) * noise;
    }
    g_autoptr(PlLaw) law = infer(calls);
    const PlLookalike *pair = &g_array_index(law->lookalikes, PlLookalike, 0);
    g_assert_cmpstr(pair->feature, ==, "n");
    g_assert_cmpstr(pair->rival, ==, "self.n");
    g_assert_true(pair->identical);
    g_assert_cmpstr(pair[1].rival, ==, "level");
    g_assert_false(pair[1].identical);
    g_assert_cmpfloat(g_array_index(component(law, 0, 0)->ties, PlTie, 0).settled_at, >, 2000);
}

static void test_a_multiple_is_no_rival_feature(void)
{
    g_autoptr(PlCalls) calls = draw_calls(MIXTURE, 4, 1000);
    for (size_t i = 0; i < calls->rows; i++)
        feature(calls, "self.n")[i] *= 48;
    g_autoptr(PlLaw) law = infer(calls);
    g_assert_cmpuint(law->seen->len, ==, 1);
    const PlLookalike *pair = &g_array_index(law->lookalikes, PlLookalike, 0);
    g_assert_cmpstr(pair->feature, ==, "n");
    g_assert_cmpstr(pair->rival, ==, "self.n");
    g_assert_false(pair->identical);
}

/* The search sees a sample, which here lacks the one call without n. */
static void test_every_call_has_a_case(void)
{
    g_autoptr(PlCalls) calls = draw_calls(LINEAR, 5, 20000);
    feature(calls, "n")[7] = feature(calls, "self.n")[7] = NAN;
    g_autoptr(PlLaw) law = infer(calls);
    g_assert_cmpuint(law->cases->len, ==, 2);
    for (size_t i = 0; i < calls->rows; i++)
        g_assert_false(isnan(pl_law_quantile(law, (PlRow){ calls->features, i }, 0.5)));
}

static void test_no_values(void)
{
    g_autoptr(PlCalls) calls = pl_calls_new("f", 3);
    g_assert_null(pl_infer_law(calls, pl_calls_add_metric(calls, "time", "ns")));
}

/* A level that creeps up by 8% over the run is the machine's doing, unless the metric has no noise. */
static gboolean names_the_counter(const char *name, PlDescriptor descriptor)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(PlCalls) calls = pl_calls_new("f", 600);
    double *cost = pl_calls_add_column(calls, name, &descriptor)->values;
    double *counter = pl_calls_add_feature(calls, "count")->values;
    for (size_t i = 0; i < calls->rows; i++) {
        counter[i] = (double)i;
        cost[i] = 5000 * (1 + 0.08 * counter[i] / 600) * exp(0.02 * normal(random));
    }
    g_autoptr(PlLaw) law = infer(calls);
    g_assert_cmpint(pl_law_is_noisy(law), ==, descriptor.is_noisy);
    return pl_seen_find(law->seen, "count") != NULL;
}

static void test_noise_is_in_the_descriptor(void)
{
    g_assert_false(names_the_counter("energy", pl_guess_metric("energy", NULL)));
    g_assert_false(names_the_counter("switches", pl_guess_metric("switches", NULL)));
    g_assert_true(names_the_counter("blocks", pl_guess_metric("blocks", NULL)));
    g_assert_true(names_the_counter("time", pl_guess_metric("blocks", NULL)));
    g_assert_false(names_the_counter("blocks", pl_guess_metric("time", NULL)));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/infer/column-order", test_column_order);
    g_test_add_func("/infer/unit-of-time", test_unit_of_time);
    g_test_add_func("/infer/thread-count", test_thread_count);
    g_test_add_func("/infer/intervals-cover", test_intervals_cover);
    g_test_add_func("/infer/quantiles-hold-on-new-calls", test_quantiles_hold_on_new_calls);
    g_test_add_func("/infer/threshold-from-the-code", test_threshold_from_the_code);
    g_test_add_func("/infer/lookalikes-and-ties", test_lookalikes_and_ties);
    g_test_add_func("/infer/a-multiple-is-no-rival-feature", test_a_multiple_is_no_rival_feature);
    g_test_add_func("/infer/every-call-has-a-case", test_every_call_has_a_case);
    g_test_add_func("/infer/noise-is-in-the-descriptor", test_noise_is_in_the_descriptor);
    g_test_add_func("/infer/no-values", test_no_values);
    return g_test_run();
}
