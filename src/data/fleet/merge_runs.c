/* The runs of the merged profile: all those of a sample of the profiles, and those that its calls name. They
 * are laid out host by host, so that inference, which joins neighbouring runs when there are many, joins a
 * host's. */
#include "base/error.h"
#include "data/fleet/merging.h"
#include "data/fleet/sql.h"
#include "data/profile/schema.h"

#include <math.h>
#include <string.h>

enum { LISTED_RUNS = 500, MOST_PROGRAMS = 5000 };

#define BARE_CELLS "id, push, host, program, started_us, features.name, features.value"
#define FULL_CELLS                                                                                           \
    BARE_CELLS ", labels.name, labels.value, path, build_id, argv, wall_ns, cpu_ns, instructions, "          \
               "toUInt64(toInt64(status)), toUInt64(is_command), totals.function, totals.calls, totals.ns, " \
               "own_instructions.name, own_instructions.value, samples.stack, samples.ns"

static void take_sums(PlAnswer *row, gpointer data)
{
    PlFleetSums *sums = data;
    sums->runs = pl_answer_integer(row);
    sums->commands = pl_answer_integer(row);
    sums->cpu_ns = pl_answer_double(row);
    sums->command_ns = pl_answer_double(row);
}

static void take_program(PlAnswer *row, gpointer programs)
{
    const char *name = pl_answer_text(row);
    json_object_set_new(programs, name, json_integer((json_int_t)pl_answer_integer(row)));
}

static gboolean merge_sums(PlMerging *merging, GError **error)
{
    merging->sums.programs = json_object();
    return pl_engine_select(merging->engine, take_sums, &merging->sums, error,
                            "SELECT count(), countIf(is_command = 1), sumIf(cpu_ns, isFinite(cpu_ns)), "
                            "sumIf(wall_ns, is_command = 1 AND isFinite(wall_ns)) FROM runs WHERE %s",
                            merging->selection->rows) &&
           pl_engine_select(
               merging->engine, take_program, merging->sums.programs, error,
               "SELECT program, count() AS ended FROM runs WHERE isFinite(wall_ns) AND %s GROUP BY program "
               "ORDER BY ended DESC, program LIMIT %d",
               merging->selection->rows, MOST_PROGRAMS);
}

static void take_pairs(PlAnswer *row, GArray *pairs)
{
    g_autoptr(GPtrArray) keys = pl_answer_texts(row);
    pl_answer_same_length(row, keys->len);
    for (guint i = 0; i < keys->len; i++)
        pl_pairs_set(pairs, keys->pdata[i], pl_answer_text(row));
}

static PlMergedRun *take_run(PlAnswer *row, PlMerging *merging)
{
    PlMergedRun *merged = pl_merging_run(merging, pl_answer_integer(row));
    g_clear_pointer(&merged->run, pl_run_unref);
    PlRun *run = merged->run = pl_run_new(NULL);
    merged->push = pl_answer_integer(row);
    run->host = g_strdup(pl_answer_optional_text(row));
    run->program = g_strdup(pl_answer_text(row));
    run->started_us = (gint64)pl_answer_integer(row);
    take_pairs(row, run->features);
    return merged;
}

static void take_bare_run(PlAnswer *row, gpointer merging)
{
    take_run(row, merging);
}

static GArray *take_integers(PlAnswer *row)
{
    GArray *integers = g_array_new(FALSE, FALSE, sizeof(guint64));
    for (guint left = pl_answer_length(row); left; left--)
        g_array_append_vals(integers, &(guint64){ pl_answer_integer(row) }, 1);
    return integers;
}

static void take_totals(PlAnswer *row, PlMerging *merging, gint64 run)
{
    g_autoptr(GPtrArray) timed = pl_answer_texts(row);
    g_autoptr(GArray) calls = take_integers(row);
    pl_answer_same_length(row, timed->len);
    row->is_damaged |= calls->len != timed->len;
    for (guint i = 0; i < timed->len && !row->is_damaged; i++) {
        const PlStoredFunction *function = g_hash_table_lookup(merging->by_name, timed->pdata[i]);
        double ns = pl_answer_double(row);
        if (function)
            pl_merging_put(merging, "REPLACE INTO run_totals VALUES (?, ?, ?, ?)", "iiir", function->id, run,
                           g_array_index(calls, guint64, i), ns);
    }
    g_autoptr(GPtrArray) simulated = pl_answer_texts(row);
    pl_answer_same_length(row, simulated->len);
    for (guint i = 0; i < simulated->len; i++) {
        const PlStoredFunction *function = g_hash_table_lookup(merging->by_name, simulated->pdata[i]);
        double instructions = pl_answer_double(row);
        if (function)
            pl_merging_put(merging, "REPLACE INTO run_instructions VALUES (?, ?, ?)", "iir", function->id,
                           run, instructions);
    }
}

static void take_samples(PlAnswer *row, PlMerging *merging, gint64 run)
{
    g_autoptr(GArray) stacks = take_integers(row);
    pl_answer_same_length(row, stacks->len);
    for (guint i = 0; i < stacks->len; i++) {
        gint64 frame = GPOINTER_TO_UINT(
            g_hash_table_lookup(merging->frames, GSIZE_TO_POINTER(g_array_index(stacks, guint64, i))));
        double ns = pl_answer_double(row);
        if (frame)
            pl_merging_put(merging, "REPLACE INTO run_samples VALUES (?, ?, ?)", "iir", frame - 1, run,
                           round(ns / merging->sample_period_ns));
    }
}

static void take_listed_run(PlAnswer *row, gpointer data)
{
    PlMerging *merging = data;
    PlMergedRun *merged = take_run(row, merging);
    PlRun *run = merged->run;
    merged->is_listed = TRUE;
    take_pairs(row, run->labels);
    run->path = g_strdup(pl_answer_optional_text(row));
    run->build_id = g_strdup(pl_answer_optional_text(row));
    for (guint left = pl_answer_length(row); left; left--)
        g_ptr_array_add(run->argv, g_strdup(pl_answer_text(row)));
    run->wall_ns = pl_answer_double(row);
    run->cpu_ns = pl_answer_double(row);
    double instructions = pl_answer_double(row);
    if (instructions > 0)
        pl_merging_put(merging, "REPLACE INTO run_instructions VALUES (?, ?, ?)", "iir", (gint64)PL_WHOLE_RUN,
                       merged->id, instructions);
    run->status = (int)pl_answer_integer(row);
    run->is_command = pl_answer_integer(row) != 0;
    take_totals(row, merging, merged->id);
    take_samples(row, merging, merged->id);
}

typedef struct {
    GString *pushes;
    guint64 runs;
} Listing;

static void take_candidate(PlAnswer *row, gpointer data)
{
    Listing *listing = data;
    guint64 push = pl_answer_integer(row), runs = pl_answer_integer(row);
    if (listing->runs >= LISTED_RUNS)
        return;
    g_string_append_printf(listing->pushes, "%s%" G_GUINT64_FORMAT, listing->runs ? ", " : "", push);
    listing->runs += runs;
}

/* Digests are in no order, so the first are a fair sample. */
static gboolean fetch_listed_runs(PlMerging *merging, GError **error)
{
    g_autoptr(GString) pushes = g_string_new(NULL);
    Listing listing = { pushes, 0 };
    if (!pl_engine_select(
            merging->engine, take_candidate, &listing, error,
            "SELECT push, run_rows FROM profiles WHERE run_rows > 0 AND %s ORDER BY digest LIMIT %d",
            merging->selection->rows, LISTED_RUNS))
        return FALSE;
    merging->sums.run_weight = listing.runs ? (double)merging->sums.runs / (double)listing.runs : 1;
    return !listing.runs ||
           pl_engine_select(merging->engine, take_listed_run, merging, error,
                            "SELECT " FULL_CELLS " FROM runs WHERE push IN (%s) AND %s ORDER BY id",
                            pushes->str, merging->selection->rows);
}

static gboolean fetch_runs_of_calls(PlMerging *merging, const GPtrArray *runs, GError **error)
{
    for (guint next = 0; next < runs->len;) {
        g_autoptr(GString) ids = g_string_new(NULL);
        for (; next < runs->len && ids->len < 2 * PL_LONGEST_SQL_LIST; next++) {
            const PlMergedRun *merged = runs->pdata[next];
            if (!merged->run)
                g_string_append_printf(ids, "%s%" G_GUINT64_FORMAT, ids->len ? ", " : "", merged->engine_id);
        }
        if (ids->len && !pl_engine_select(merging->engine, take_bare_run, merging, error,
                                          "SELECT " BARE_CELLS " FROM runs WHERE id IN (%s) AND %s", ids->str,
                                          merging->selection->rows))
            return FALSE;
    }
    return TRUE;
}

static const PlMergedRun *first_of_push(const PlMergedRun *merged, GHashTable *runs)
{
    return g_hash_table_lookup(runs, &merged->push) ?: merged;
}

/* Those of a listed profile stay together, in their own order. */
static int by_host_and_time(gconstpointer left, gconstpointer right, gpointer runs)
{
    const PlMergedRun *a = *(PlMergedRun *const *)left, *b = *(PlMergedRun *const *)right;
    gint64 a_start = first_of_push(a, runs)->run->started_us,
           b_start = first_of_push(b, runs)->run->started_us;
    int order =
        a->is_listed != b->is_listed ? b->is_listed - a->is_listed : g_strcmp0(a->run->host, b->run->host);
    order = order ? order : (a_start > b_start) - (a_start < b_start);
    return order ? order : (a->engine_id > b->engine_id) - (a->engine_id < b->engine_id);
}

gboolean pl_merge_runs(PlMerging *merging, GError **error)
{
    if (!merge_sums(merging, error) || !fetch_listed_runs(merging, error))
        return FALSE;
    g_autoptr(GPtrArray) runs = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, merging->runs);
    for (gpointer merged; g_hash_table_iter_next(&each, NULL, &merged);)
        g_ptr_array_add(runs, merged);
    if (!fetch_runs_of_calls(merging, runs, error))
        return FALSE;
    /* A run is missing only if the selection has changed, and then all this is done again. */
    for (guint i = 0; i < runs->len; i++)
        ((PlMergedRun *)runs->pdata[i])->run =
            ((PlMergedRun *)runs->pdata[i])->run ?: pl_run_of_command(NULL);
    g_ptr_array_sort_with_data(runs, by_host_and_time, merging->runs);
    guint64 start_ns = 0;
    for (guint i = 0; i < runs->len; i++) {
        const PlMergedRun *merged = runs->pdata[i];
        pl_merging_put(merging, PL_INSERT_RUN, "iiR", merged->id, start_ns, merged->run);
        start_ns += MIN(merged->last_call_ns, PL_MOST_CALLS / 2 / runs->len) + 1;
    }
    pl_merging_put(merging,
                   "UPDATE calls SET start_ns = start_ns + "
                   "(SELECT runs.start_ns FROM threads JOIN runs ON run = runs.id WHERE threads.id = thread)",
                   "");
    return TRUE;
}
