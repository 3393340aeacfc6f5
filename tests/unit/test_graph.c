#include "analysis/graph/graph.h"
#include "data/profile/guess.h"
#include "data/profile/packing.h"
#include "data/profile/writer.h"

#include <glib/gstdio.h>

enum { NODES = 12, ROUNDS = 200, STORED_CALLS = 40 };

static PlGraph *random_graph(GRand *chance, gboolean reaches[NODES][NODES])
{
    PlGraph *graph = pl_graph_new(PL_GRAPH_GMON);
    PlNode *nodes[NODES];
    for (int i = 0; i < NODES; i++) {
        nodes[i] = pl_graph_node(graph, (char[]){ 'a' + i, 0 });
        nodes[i]->self_ns = g_rand_int_range(chance, 1, 1000);
    }
    for (int i = 1; i < 2 * NODES; i++) {
        int to = i < NODES ? i : g_rand_int_range(chance, 1, NODES);
        int from = g_rand_int_range(chance, 0, MIN(i, NODES));
        pl_graph_edge(graph, nodes[from], nodes[to])->calls += g_rand_int_range(chance, 1, 10);
        reaches[from][to] = TRUE;
    }
    for (int via = 0; via < NODES; via++)
        for (int from = 0; from < NODES; from++)
            for (int to = 0; to < NODES; to++)
                reaches[from][to] |= reaches[from][via] && reaches[via][to];
    return graph;
}

static void test_cycles_join_functions_that_reach_each_other(void)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        gboolean reaches[NODES][NODES] = { 0 };
        g_autoptr(PlGraph) graph = random_graph(chance, reaches);
        pl_graph_share_by_calls(graph);
        PlNode **nodes = (PlNode **)graph->nodes->pdata;
        for (int a = 0; a < NODES; a++)
            for (int b = 0; b < a; b++)
                g_assert_cmpint(nodes[a]->cycle && nodes[a]->cycle == nodes[b]->cycle, ==,
                                reaches[a][b] && reaches[b][a]);
        pl_graph_finish(graph);
        g_assert_cmpfloat_with_epsilon(pl_graph_find(graph, "a")->total_ns, graph->total_ns, 1e-6);
    }
}

enum { CALLS = 100 };

/* Adds a function with one caller, whose @measured calls all take @ns. */
static void put_calls(PlWriter *writer, const char *caller, const char *name, guint64 calls, guint64 measured,
                      double ns)
{
    PlStoredFunction *function = pl_stored_function_new(g_str_hash(name), name);
    function->calls = calls;
    function->measured = measured;
    function->total_ns = calls * ns;
    PlDescriptor time = pl_guess_recorded("time", PL_ROLE_METRIC);
    pl_stored_function_add_column(function, "time", &time);
    pl_writer_put_counts(writer, function);
    pl_writer_put_columns(writer, function);
    pl_writer_put_arc(writer, &(PlStoredArc){ function->id, (char *)caller, (char *)name, NULL, calls,
                                              measured, calls * ns, FALSE, NULL, TRUE });
    g_autofree PlStoredCall *call = g_malloc0(sizeof *call + PL_PACKED_SIZE(1));
    call->size = pl_pack(&ns, 1, call->values);
    for (guint slot = 0; slot < STORED_CALLS; slot++)
        pl_writer_put_call(writer, function->id, slot, call);
    pl_stored_function_free(function);
}

static void put_function(PlWriter *writer, const char *caller, const char *name, guint64 measured, double ns)
{
    put_calls(writer, caller, name, CALLS, measured, ns);
}

static PlWriter *start_profile(char **path)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    *path = g_build_filename(folder, "calls.perflaw", NULL);
    PlWriter *writer = pl_writer_new(*path, NULL);
    g_autoptr(PlRun) run = pl_run_new("program");
    pl_writer_put_run(writer, 0, 0, run);
    return writer;
}

/* Takes @writer. */
static PlProfiled open_sampled_run(PlWriter *writer, const char *path, const PlStacks *samples)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_assert_true(pl_writer_publish(writer, NULL));
    pl_writer_free(writer);
    PlProfiled run = { pl_profile_open(path, NULL), NULL };
    run.graph = pl_graph_of_profile(run.profile, samples, NULL);
    g_assert_cmpint(g_unlink(path) | g_rmdir(folder), ==, 0);
    return run;
}

static PlProfiled open_run(PlWriter *writer, const char *path)
{
    return open_sampled_run(writer, path, NULL);
}

/* @stack is the functions' names, outermost first, with spaces between. */
static void put_samples(PlStacks *samples, const char *stack, guint count)
{
    g_auto(GStrv) names = g_strsplit(stack, " ", -1);
    PlStackFrame *frame = pl_stacks_frame(samples, NULL, "start", NULL, FALSE);
    for (char **name = names; *name; name++)
        frame = pl_stacks_frame(samples, frame, *name, NULL, FALSE);
    frame->samples = count;
    frame->ns = count * samples->period_ns;
}

static void expect_ms(const PlGraph *graph, const char *name, double self_ms, double total_ms)
{
    g_assert_cmpfloat_with_epsilon(pl_graph_find(graph, name)->self_ns / 1e6, self_ms, 0.01);
    g_assert_cmpfloat_with_epsilon(pl_graph_find(graph, name)->total_ns / 1e6, total_ms, 0.01);
}

/* The probes give tiny thirty times its due, and count the levels of ping and pong. No sample sees nap's
 * wait. */
static void test_each_time_comes_from_what_knows_it_better(void)
{
    g_autofree char *path = NULL;
    PlWriter *writer = start_profile(&path);
    put_calls(writer, "start", "top", 1, 1, 1500.05e6);
    put_calls(writer, "top", "nap", 1, 1, 500e6);
    put_calls(writer, "top", "brief", 1, 1, 0.05e6);
    put_calls(writer, "top", "ping", 10000000, 100, 300);
    put_calls(writer, "ping", "pong", 50000000, 100, 200);
    put_calls(writer, "pong", "tiny", 100000000, 100, 30);
    pl_writer_put_arc(writer,
                      &(PlStoredArc){ 1, "pong", "ping", NULL, 40000000, 100, 8e9, FALSE, NULL, TRUE });
    g_autoptr(PlStacks) samples = pl_stacks_new();
    samples->period_ns = 1e6;
    samples->stride = samples->are_of_whole_program = TRUE;
    put_samples(samples, "top", 200);
    put_samples(samples, "top ping pong ping", 300);
    put_samples(samples, "top ping pong ping pong", 250);
    put_samples(samples, "top ping pong tiny", 100);
    put_samples(samples, "top ping memcpy", 150);
    PlProfiled run = open_sampled_run(writer, path, samples);
    expect_ms(run.graph, "top", 200, 1500.05);
    expect_ms(run.graph, "nap", 500, 500);
    expect_ms(run.graph, "brief", 0.05, 0.05);
    expect_ms(run.graph, "ping", 300, 800);
    expect_ms(run.graph, "pong", 250, 650);
    expect_ms(run.graph, "tiny", 100, 100);
    expect_ms(run.graph, "memcpy", 150, 150);
    pl_graph_free(run.graph);
    pl_profile_free(run.profile);
}

/* The sampled calls under top add up to 4% too much. */
static void test_a_short_callee_keeps_its_time_beside_a_long_exact_one(void)
{
    g_autofree char *path = NULL;
    PlWriter *writer = start_profile(&path);
    put_function(writer, NULL, "top", CALLS, 11000);
    put_function(writer, "top", "parse", CALLS / 2, 1200);
    put_function(writer, "top", "execute", CALLS / 2, 10250);
    put_function(writer, "execute", "select", CALLS, 10000);
    put_function(writer, "execute", "insert", CALLS / 2, 250);
    PlProfiled run = open_run(writer, path);
    g_assert_cmpfloat_with_epsilon(pl_node_mean_ns(pl_graph_find(run.graph, "insert")), 250, 100);
    g_assert_cmpfloat_with_epsilon(run.graph->total_ns, CALLS * 11000, 1);
    pl_graph_free(run.graph);
    pl_profile_free(run.profile);
}

int main(int count, char **words)
{
    g_test_init(&count, &words, NULL);
    g_test_add_func("/graph/cycles", test_cycles_join_functions_that_reach_each_other);
    g_test_add_func("/graph/short-callee", test_a_short_callee_keeps_its_time_beside_a_long_exact_one);
    g_test_add_func("/graph/correction", test_each_time_comes_from_what_knows_it_better);
    return g_test_run();
}
