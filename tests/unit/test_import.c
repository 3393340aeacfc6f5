#include "data/import/benchmark.h"
#include "data/import/measurements.h"
#include "data/import/pool.h"
#include "data/import/table.h"

#include <string.h>

static GPtrArray *import(const char *path, const char *text, const char *metric)
{
    FILE *rest = fopen("/dev/null", "re");
    g_autoptr(GString) start = g_string_new(text);
    g_autoptr(GError) error = NULL;
    char *metrics[] = { (char *)metric, NULL };
    GPtrArray *all = pl_benchmark_sniff(start, metrics) ? pl_benchmark_read(start, path, metrics, &error)
                                                        : pl_table_read(rest, start, path, metrics, &error);
    fclose(rest);
    g_assert_no_error(error);
    return all;
}

static GPtrArray *table(const char *text)
{
    return import("results/calls.csv", text, NULL);
}

/* Takes both inputs. */
static GPtrArray *pool(GPtrArray *first, GPtrArray *second)
{
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_add(inputs, first);
    g_ptr_array_add(inputs, second);
    g_autoptr(GError) error = NULL;
    GPtrArray *all = pl_pool_inputs(inputs, &error);
    g_assert_no_error(error);
    return all;
}

static PlCalls *calls_at(const GPtrArray *all, guint index)
{
    g_assert_cmpuint(index, <, all->len);
    return all->pdata[index];
}

static PlDescriptor *descriptor(const GPtrArray *columns, const char *name)
{
    PlColumn *column = pl_column_find(columns, name);
    g_assert_nonnull(column);
    return &column->descriptor;
}

/* @expected has "RUN:INDEX" for each row. */
static void expect_places(const PlCalls *calls, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (size_t row = 0; row < calls->rows; row++) {
        PlProvenance place = pl_calls_provenance(calls, row);
        g_string_append_printf(found, "%s%u:%d", row ? " " : "", place.run, (int)place.index);
    }
    g_assert_cmpstr(found->str, ==, expected);
}

/* @expected has "PROGRAM(FEATURE=VALUE,...)" for each run. */
static void expect_runs(const PlCalls *calls, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < calls->runs->len; i++) {
        const PlRun *run = calls->runs->pdata[i];
        g_string_append_printf(found, "%s%s(", i ? " " : "", run->program);
        for (guint j = 0; j < run->features->len; j++) {
            PlPair pair = g_array_index(run->features, PlPair, j);
            g_string_append_printf(found, "%s%s=%s", j ? "," : "", pair.key, pair.value);
        }
        g_string_append_c(found, ')');
    }
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_a_table_is_a_run(void)
{
    g_autoptr(GPtrArray) all = table("function,time\nf,1\ng,2\nf,3\n");
    expect_runs(calls_at(all, 0), "calls.csv()");
    expect_places(calls_at(all, 0), "0:0 0:1");
    g_assert_true(calls_at(all, 0)->runs == calls_at(all, 1)->runs);
    g_assert_cmpstr(((PlRun *)calls_at(all, 0)->runs->pdata[0])->path, ==, "results/calls.csv");

    g_autoptr(GPtrArray) piped = import(NULL, "n,time\n1,2\n", NULL);
    expect_runs(calls_at(piped, 0), "standard input()");
}

static void test_a_column_names_the_runs(void)
{
    g_autoptr(GPtrArray) all = table("function,RUN,time\nf,b,1\ng,a,2\nf,a,3\nf,\" b \",4\nf,,5\nf,NA,6\n");
    expect_runs(calls_at(all, 0), "calls.csv(RUN=b) calls.csv(RUN=a) calls.csv()");
    expect_places(calls_at(all, 0), "0:0 1:0 0:1 2:0 2:1");
    expect_places(calls_at(all, 1), "1:0");

    g_autoptr(GPtrArray) long_ids = table("run,time\n90071992547409920,1\n90071992547409921,1\n");
    expect_places(calls_at(long_ids, 0), "0:0 1:0");
    g_autoptr(GPtrArray) twice = table("Run,run,time\n1,1,1\n1,2,1\n");
    expect_places(calls_at(twice, 0), "0:0 0:1");
}

static void test_the_run_column_is_also_a_feature(void)
{
    g_autoptr(GPtrArray) all = table("run,n,time\n7,1,1\n9,1,2\n");
    const GPtrArray *features = calls_at(all, 0)->features;
    g_assert_true(descriptor(features, "run")->is_per_run);
    g_assert_false(descriptor(features, "n")->is_per_run);
    g_assert_cmpfloat(pl_column_find(features, "run")->values[1], ==, 9);
}

static void test_a_metric_called_run_names_no_runs(void)
{
    g_autoptr(GPtrArray) all = import("t", "n,run\n1,7\n2,9\n", "run");
    expect_runs(calls_at(all, 0), "t()");
    g_assert_false(descriptor(calls_at(all, 0)->metrics, "run")->is_per_run);
}

static void test_a_sample_has_no_call_indices(void)
{
    g_autoptr(GPtrArray) all = table("weight,time\n1,1\n30,2\n");
    expect_places(calls_at(all, 0), "0:-1 0:-1");
}

static void test_a_table_describes_its_columns(void)
{
    g_autoptr(GPtrArray) all = import("t", "Time (ms),alloc,energy,mode,len(s)\n1,2,3,fast,4\n", "energy");
    const PlCalls *calls = calls_at(all, 0);
    g_assert_cmpstr(pl_calls_wall_time(calls)->descriptor.unit, ==, "ns");
    g_assert_false(descriptor(calls->metrics, "alloc")->is_noisy);
    g_assert_true(descriptor(calls->metrics, "energy")->is_noisy);
    g_assert_cmpint(descriptor(calls->features, "mode")->role, ==, PL_ROLE_LABEL);
    g_assert_cmpint(descriptor(calls->features, "len(s)")->origin, ==, PL_ORIGIN_LENGTH);
}

static void test_google_benchmark_describes_its_run(void)
{
    g_autoptr(GPtrArray) all = pl_measurements_load(PL_TEST_DATA "/google-benchmark-1.7.json", NULL, NULL);
    const PlCalls *calls = calls_at(all, 0);
    expect_runs(calls, "gb(num_cpus=2,mhz_per_cpu=2594)");
    const PlRun *run = calls->runs->pdata[0];
    g_assert_cmpstr(run->host, ==, "vm");
    g_assert_cmpint(run->started_us / G_USEC_PER_SEC, ==, 1798208823);
    g_assert_cmpstr(descriptor(calls->metrics, "cpu")->unit, ==, "ns");
    g_assert_true(calls->runs == calls_at(all, 1)->runs);
}

static void test_hyperfine_describes_its_parameters(void)
{
    g_autoptr(GPtrArray) all = import("sort.json",
                                      "{\"results\": ["
                                      "{\"command\": \"gnu 1\", \"times\": [1], \"exit_codes\": [0], "
                                      "\"parameters\": {\"n\": \"1\", \"tool\": \"gnu\"}},"
                                      "{\"command\": \"gnu 2\", \"times\": [2], \"exit_codes\": [1], "
                                      "\"parameters\": {\"n\": \"2\", \"tool\": \"gnu\"}}]}",
                                      NULL);
    const PlCalls *calls = calls_at(all, 0);
    expect_runs(calls, "sort.json(tool=gnu)");
    expect_places(calls, "0:0 0:1");
    g_assert_true(descriptor(calls->features, "tool")->is_per_run);
    g_assert_cmpint(descriptor(calls->features, "tool")->role, ==, PL_ROLE_LABEL);
    g_assert_false(descriptor(calls->features, "n")->is_per_run);
    g_assert_false(descriptor(calls->features, "n")->is_known_at_end);
    g_assert_true(descriptor(calls->features, "exit_code")->is_known_at_end);
}

static void test_pooling_keeps_runs_and_provenance(void)
{
    GPtrArray *second = table("function,run,time\nf,a,1\nh,c,1\nf,c,1\n");
    calls_at(second, 0)->provenance[1].thread = 42;
    calls_at(second, 0)->provenance[1].start_ns = 500;
    g_autoptr(GPtrArray) all = pool(table("function,run,time\nf,a,1\ng,b,1\nf,a,1\n"), second);
    expect_runs(calls_at(all, 0), "calls.csv(run=a) calls.csv(run=b) calls.csv(run=a) calls.csv(run=c)");
    expect_places(calls_at(all, 0), "0:0 0:1 2:0 3:0");
    expect_places(calls_at(all, 1), "1:0");
    expect_places(calls_at(all, 2), "3:0");
    g_assert_true(calls_at(all, 0)->runs == calls_at(all, 1)->runs &&
                  calls_at(all, 0)->runs == calls_at(all, 2)->runs);
    g_assert_cmpuint(pl_calls_provenance(calls_at(all, 0), 3).thread, ==, 42);
    g_assert_cmpint(pl_calls_provenance(calls_at(all, 0), 3).start_ns, ==, 500);

    g_autoptr(GPtrArray) plain = pool(table("n,time\n1,1\n2,2\n"), table("n,time\n1,1\n2,2\n"));
    expect_places(calls_at(plain, 0), "0:0 0:1 1:0 1:1");
}

/* No name tells these things, so a second guess would lose them. Neither order of the inputs may. */
static void test_pooling_keeps_descriptors(void)
{
    for (int told_first = 0; told_first < 2; told_first++) {
        GPtrArray *told = table("run,n,k,mode,alloc,io\n1,1,1,fast,1,1\n");
        GPtrArray *bare = table("run,n,k,mode,alloc\n1,1,1,3,1\n");
        descriptor(calls_at(told, 0)->features, "n")->origin = PL_ORIGIN_UNION;
        descriptor(calls_at(told, 0)->features, "k")->is_per_run = TRUE;
        descriptor(calls_at(told, 0)->metrics, "alloc")->is_noisy = TRUE;
        descriptor(calls_at(told, 0)->metrics, "alloc")->resolution = 16;
        descriptor(calls_at(told, 0)->metrics, "io")->resolution = 512;
        g_autoptr(GPtrArray) all = told_first ? pool(told, bare) : pool(bare, told);
        const PlCalls *calls = calls_at(all, 0);
        g_assert_cmpint(descriptor(calls->features, "n")->origin, ==, PL_ORIGIN_UNION);
        g_assert_cmpint(descriptor(calls->features, "mode")->role, ==, PL_ROLE_LABEL);
        g_assert_true(descriptor(calls->features, "run")->is_per_run);
        g_assert_false(descriptor(calls->features, "k")->is_per_run);
        g_assert_true(descriptor(calls->metrics, "alloc")->is_noisy);
        g_assert_cmpfloat(descriptor(calls->metrics, "alloc")->resolution, ==, 16);
        g_assert_cmpfloat(descriptor(calls->metrics, "io")->resolution, ==, 512);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/import/a-table-is-a-run", test_a_table_is_a_run);
    g_test_add_func("/import/a-column-names-the-runs", test_a_column_names_the_runs);
    g_test_add_func("/import/the-run-column-is-also-a-feature", test_the_run_column_is_also_a_feature);
    g_test_add_func("/import/a-metric-called-run-names-no-runs", test_a_metric_called_run_names_no_runs);
    g_test_add_func("/import/a-sample-has-no-call-indices", test_a_sample_has_no_call_indices);
    g_test_add_func("/import/a-table-describes-its-columns", test_a_table_describes_its_columns);
    g_test_add_func("/import/google-benchmark-describes-its-run", test_google_benchmark_describes_its_run);
    g_test_add_func("/import/hyperfine-describes-its-parameters", test_hyperfine_describes_its_parameters);
    g_test_add_func("/import/pooling-keeps-runs-and-provenance", test_pooling_keeps_runs_and_provenance);
    g_test_add_func("/import/pooling-keeps-descriptors", test_pooling_keeps_descriptors);
    return g_test_run();
}
