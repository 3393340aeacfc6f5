#include "analysis/check/rounds.h"
#include "analysis/explain/change.h"
#include "data/law/file.h"
#include "data/law/totals_text.h"
#include "data/profile/guess.h"

#include <math.h>
#include <string.h>

enum { BYSTANDERS = 30, SEEDS = 200 };
static const double MS = 1e6;

/* main calls many bystanders and `middle`, which calls `leaf`. Times are in ms. */
typedef struct {
    double speed, leaf_calls, leaf_each, middle_calls, middle_own;
    const char *leaf;
    GRand *noise; /* or NULL */
} Job;

static const Job usual = { 1, 1000, 0.1, 10, 10, "leaf", NULL };

/* Its callees must have been added. */
static void add_function(PlTotals *totals, const char *caller, const char *name, double calls, double own_ms,
                         Job job)
{
    PlFunctionTotal *function = pl_totals_function(totals, name),
                    *parent = pl_totals_function(totals, caller);
    double own = own_ms * MS * job.speed * (job.noise ? exp(g_rand_double_range(job.noise, -0.12, 0.12)) : 1);
    function->own = (PlEstimate){ own, sqrt(own * MS) };
    function->calls = calls;
    function->is_counted = TRUE;
    pl_estimate_add(&function->total, function->own, 1);
    pl_estimate_add(&parent->total, function->total, 1);
    PlArcTotal *arc = pl_totals_arc(totals, parent, function);
    arc->total = function->total;
    arc->calls = calls;
}

static PlTotals *totals_of(Job job)
{
    PlDescriptor time = pl_guess_metric("time", NULL);
    PlTotals *totals = pl_totals_new("[job]", "time", &time);
    totals->is_whole = TRUE;
    totals->reference_loop = 100;
    for (int i = 0; i < BYSTANDERS; i++) {
        g_autofree char *name = g_strdup_printf("bystander%d", i);
        add_function(totals, "main", name, 100, 30, job);
    }
    add_function(totals, "middle", job.leaf, job.leaf_calls, job.leaf_calls * job.leaf_each, job);
    add_function(totals, "main", "middle", job.middle_calls, job.middle_own, job);
    add_function(totals, "[job]", "main", 1, 1, job);
    pl_totals_root(totals)->total.error = 0;
    return totals;
}

static GPtrArray *alone(PlTotals *totals)
{
    GPtrArray *array = pl_totals_array_new();
    g_ptr_array_add(array, totals);
    return array;
}

/* The status, then the last function of the path and the one that it repeats. Takes the totals. */
static char *verdict_on(PlTotals *old, PlTotals *new, gboolean shape_only)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new(), olds = alone(old), news = alone(new);
    g_autoptr(PlCheck) check =
        pl_check((PlVersion){ none, NULL, olds }, (PlVersion){ none, none, news },
                 (PlCheckOptions){ .tolerance = PL_DEFAULT_TOLERANCE, .shape_only = shape_only });
    const PlVerdict *verdict = check->verdicts->pdata[0];
    const PlExplanation *cause = verdict->cause;
    static const char *const words[] = { "broken", "untested", "improved", "holds" };
    return g_strjoin(" ", words[verdict->status],
                     cause ? g_array_index(cause->path, PlStep, cause->path->len - 1).function : NULL,
                     cause ? cause->repeated.function : NULL, NULL);
}

static void expect_totals(PlTotals *old, PlTotals *new, const char *expected)
{
    g_autofree char *verdict = verdict_on(old, new, FALSE);
    g_assert_cmpstr(verdict, ==, expected);
}

static void expect(Job job, const char *expected)
{
    expect_totals(totals_of(usual), totals_of(job), expected);
}

static void test_the_machine_is_not_blamed_and_hides_nothing(void)
{
    static const double speeds[] = { 0.9, 1, 1.3 };
    for (size_t i = 0; i < G_N_ELEMENTS(speeds); i++) {
        expect((Job){ speeds[i], 1000, 0.1, 10, 10, "leaf", NULL }, "holds");
        expect((Job){ speeds[i], 1000, 0.32, 10, 10, "leaf", NULL }, "broken leaf");
    }
}

static void test_all_slower_needs_a_slower_core_or_another_machine(void)
{
    Job slow = usual;
    slow.speed = 2.5;
    g_autofree char *here = verdict_on(totals_of(usual), totals_of(slow), FALSE);
    g_autofree char *elsewhere = verdict_on(totals_of(usual), totals_of(slow), TRUE);
    g_assert_true(g_str_has_prefix(here, "broken"));
    g_assert_cmpstr(elsewhere, ==, "holds");
    PlTotals *on_a_slow_core = totals_of(slow);
    on_a_slow_core->reference_loop *= 2.4;
    expect_totals(totals_of(usual), on_a_slow_core, "holds");
}

static void test_more_calls_are_the_fault_of_the_first_to_make_them(void)
{
    expect((Job){ 1, 4000, 0.1, 10, 10, "leaf", NULL }, "broken middle leaf");
    expect((Job){ 1, 4000, 0.1, 40, 40, "leaf", NULL }, "broken main middle");
    expect((Job){ 1, 4000, 0.025, 10, 10, "leaf", NULL }, "holds");
}

static void test_a_new_function_fails_only_if_it_adds_cost(void)
{
    expect((Job){ 1, 1000, 0.4, 10, 10, "successor", NULL }, "broken successor");
    expect((Job){ 1, 1000, 0.1, 10, 10, "successor", NULL }, "holds");
}

static void test_a_small_part_may_get_much_slower(void)
{
    expect((Job){ 1, 1000, 0.1, 10, 60, "leaf", NULL }, "holds");
    expect((Job){ 1, 1000, 0.1, 10, 300, "leaf", NULL }, "broken middle");
}

static void test_a_cost_that_fell_never_fails(void)
{
    expect_totals(totals_of((Job){ 1, 1000, 0.5, 10, 10, "leaf", NULL }), totals_of(usual), "improved");
    /* All else got faster, which looks like a faster machine and a slower leaf. */
    expect_totals(totals_of((Job){ 1, 1000, 0.6, 10, 10, "leaf", NULL }),
                  totals_of((Job){ 0.72, 1000, 0.6 / 0.72, 10, 10, "leaf", NULL }), "holds");
}

static void test_noise_raises_no_alarm(void)
{
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(GRand) noise = g_rand_new_with_seed(seed);
        Job job = { g_rand_double_range(noise, 0.95, 1.25), 1000, 0.1, 10, 10, "leaf", noise };
        PlTotals *new = totals_of(job);
        job.speed = 1;
        expect_totals(totals_of(job), new, "holds");
    }
}

static PlTotals *of_size(Job job, double size, double power)
{
    PlTotals *totals = totals_of(job);
    PlJobInput *input = pl_totals_input(totals, "run.n");
    input->low = input->high = input->mean = size;
    pl_totals_root(totals)->power = pl_totals_find(totals, job.leaf)->power = power;
    return totals;
}

static void test_other_inputs_are_judged_by_their_powers(void)
{
    Job large = { 1, 9000, 0.1, 10, 10, "leaf", NULL }, other = { 1, 9000, 0.1, 10, 10, "successor", NULL };
    expect_totals(of_size(usual, 1, NAN), of_size(large, 9, NAN), "untested");
    expect_totals(of_size(usual, 1, 1), of_size(large, 9, 1), "holds");
    expect_totals(of_size(usual, 1, 2), of_size(large, 9, 2), "holds");
    expect_totals(of_size(usual, 1, 1), of_size(other, 9, 2), "broken successor");
    expect_totals(of_size(usual, 1, NAN), of_size(usual, 1, 2), "holds");
}

/* Each level of the recursion holds all of the cost, so only the totals show the way out. */
static PlTotals *with_recursion(double leaf_each)
{
    PlTotals *totals = totals_of((Job){ 1, 1000, leaf_each, 10, 10, "leaf", NULL });
    PlFunctionTotal *middle = pl_totals_find(totals, "middle"), *again = pl_totals_function(totals, "again");
    again->total = pl_totals_arc(totals, middle, again)->total = pl_totals_arc(totals, again, middle)->total =
        middle->total;
    return totals;
}

static void test_the_path_leaves_a_recursion(void)
{
    expect_totals(with_recursion(0.1), with_recursion(0.4), "broken leaf");
}

static void test_totals_read_back_as_written(void)
{
    g_autoptr(PlTotals) totals = of_size((Job){ 1, 1000, 0.1, 10, 10, "operator \"x\"", NULL }, 16000, 2);
    totals->waiting = 0.25;
    totals->dropped_ns = MS;
    pl_totals_find(totals, "middle")->is_counted = FALSE;
    g_autofree char *text = pl_totals_text(totals);
    g_autoptr(PlLawFile) file = pl_law_file_parse("written", text, strlen(text), NULL);
    g_autofree char *again = pl_totals_text(file->totals->pdata[0]);
    g_assert_cmpstr(again, ==, text);
    g_assert_null(pl_totals_other_input(totals, file->totals->pdata[0]));
    g_assert_nonnull(strstr(text, "\n  function middle 110ms ±10ms, own 10ms ±3.2ms, calls at least 10\n"));
}

/* How many rounds it takes to a verdict, which is negative if it fails. The machine's speed varies, for each
 * build apart. */
static int rounds_for(double slowdown, double swing, guint32 seed)
{
    g_autoptr(GRand) noise = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    g_autoptr(GPtrArray) olds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                         news = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) old_parts = g_ptr_array_new(), new_parts = g_ptr_array_new();
    for (int round = 1; round <= PL_MOST_ROUNDS; round++) {
        for (int is_new = 0; is_new < 2; is_new++) {
            PlTotals *totals =
                totals_of((Job){ (is_new ? slowdown : 1) * g_rand_double_range(noise, 1, swing), 1000, 0.1,
                                 10, 10, "leaf", noise });
            g_ptr_array_add(is_new ? new_parts : old_parts, totals);
            g_ptr_array_add(is_new ? news : olds, alone(totals));
        }
        g_autoptr(GPtrArray) old = alone(pl_totals_pool(old_parts)), new = alone(pl_totals_pool(new_parts));
        PlRounds rounds = pl_rounds_of(olds, news);
        g_autoptr(PlCheck) check =
            pl_check((PlVersion){ none, NULL, old }, (PlVersion){ none, none, new },
                     (PlCheckOptions){ PL_DEFAULT_TOLERANCE, FALSE, rounds.cautious_error, PL_MOST_ROUNDS });
        if (pl_rounds_are_clear(rounds, check))
            return check->counts[PL_STATUS_BROKEN] ? -round : round;
    }
    return PL_MOST_ROUNDS;
}

static void test_rounds_go_on_until_the_verdict_is_clear(void)
{
    for (guint32 seed = 0; seed < SEEDS / 10; seed++) {
        g_assert_cmpint(rounds_for(1, 1.05, seed), ==, PL_LEAST_ROUNDS);
        g_assert_cmpint(rounds_for(1, 1.8, seed), >=, PL_LEAST_ROUNDS);
        g_assert_cmpint(rounds_for(1.3, 1.05, seed), <, 0);
    }
}

static void test_one_stall_among_repeats_is_no_sure_rise(void)
{
    g_autoptr(GPtrArray) parts = pl_totals_array_new();
    Job stalled = usual;
    stalled.middle_own += 5000;
    for (int i = 0; i < 5; i++)
        g_ptr_array_add(parts, totals_of(i == 2 ? stalled : usual));
    g_autoptr(PlTotals) pool = pl_totals_pool(parts);
    PlEstimate own = pl_totals_find(pool, "middle")->own;
    g_assert_cmpfloat_with_epsilon(own.value, 1010 * MS, 1);
    g_assert_cmpfloat_with_epsilon(own.error, 1000 * MS, 1);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/excess/machine", test_the_machine_is_not_blamed_and_hides_nothing);
    g_test_add_func("/excess/all-slower", test_all_slower_needs_a_slower_core_or_another_machine);
    g_test_add_func("/excess/more-calls", test_more_calls_are_the_fault_of_the_first_to_make_them);
    g_test_add_func("/excess/new-function", test_a_new_function_fails_only_if_it_adds_cost);
    g_test_add_func("/excess/small-part", test_a_small_part_may_get_much_slower);
    g_test_add_func("/excess/fall", test_a_cost_that_fell_never_fails);
    g_test_add_func("/excess/noise", test_noise_raises_no_alarm);
    g_test_add_func("/excess/other-inputs", test_other_inputs_are_judged_by_their_powers);
    g_test_add_func("/excess/recursion", test_the_path_leaves_a_recursion);
    g_test_add_func("/excess/text", test_totals_read_back_as_written);
    g_test_add_func("/excess/rounds", test_rounds_go_on_until_the_verdict_is_clear);
    g_test_add_func("/excess/stall", test_one_stall_among_repeats_is_no_sure_rise);
    return g_test_run();
}
