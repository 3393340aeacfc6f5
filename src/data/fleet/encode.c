#include "data/fleet/encode.h"

#include "data/fleet/encode_calls.h"
#include "data/profile/stacks.h"

#include <math.h>
#include <string.h>

/* What each run has in the Nested columns of its row. */
typedef struct {
    PlNested totals, instructions, samples;
} RunParts;

typedef struct {
    PlProfile *profile;
    const PlAttempt *attempt;
    PlFleetRows *rows;
    GString *common;
    PlCallEncoder calls;
    RunParts *parts;         /* by run */
    GHashTable *kept_shares; /* double *, by function: of its calls, if some were in runs that are left out */
    guint64 counts[PL_TABLES]; /* of rows */
} Encoder;

static GString *begin_row(Encoder *encoder, PlFleetTable table)
{
    encoder->counts[table]++;
    return g_string_append_len(encoder->rows->of[table], encoder->common->str, (gssize)encoder->common->len);
}

static const PlRun *run_at(const Encoder *encoder, guint index)
{
    return encoder->profile->runs->pdata[index];
}

static void put_pairs(GString *rows, const GArray *pairs)
{
    g_auto(PlNested) nested = { 0 };
    for (guint i = 0; i < pairs->len; i++) {
        pl_binary_text(pl_nested_member(&nested, 0), g_array_index(pairs, PlPair, i).key);
        pl_binary_text(pl_nested_member(&nested, 1), g_array_index(pairs, PlPair, i).value);
    }
    pl_nested_flush(&nested, 2, rows);
}

static void put_labels(const Encoder *encoder, const PlRun *run, GString *rows)
{
    g_autoptr(GArray) labels = pl_pairs_new();
    const GArray *sources[] = { run->labels, encoder->attempt->labels };
    for (size_t k = 0; k < G_N_ELEMENTS(sources); k++)
        for (guint i = 0; i < sources[k]->len; i++)
            pl_pairs_set(labels, g_array_index(sources[k], PlPair, i).key,
                         g_array_index(sources[k], PlPair, i).value);
    put_pairs(rows, labels);
}

static void put_descriptors(const PlStoredFunction *function, GString *rows)
{
    g_auto(PlNested) nested = { 0 };
    for (guint i = 0; i < function->columns->len; i++) {
        const PlStoredColumn *column = function->columns->pdata[i];
        const PlDescriptor *descriptor = &column->descriptor;
        if (!column->was_read && descriptor->role != PL_ROLE_METRIC &&
            descriptor->role != PL_ROLE_HAS_CALLEES)
            continue;
        pl_binary_text(pl_nested_member(&nested, 0), column->name);
        pl_binary_integer(pl_nested_member(&nested, 1), i, 4);
        pl_binary_integer(pl_nested_member(&nested, 2), descriptor->role, 1);
        pl_binary_integer(pl_nested_member(&nested, 3), descriptor->quantity, 1);
        pl_binary_text(pl_nested_member(&nested, 4), descriptor->unit);
        pl_binary_integer(pl_nested_member(&nested, 5), descriptor->is_noisy, 1);
        pl_binary_integer(pl_nested_member(&nested, 6), descriptor->follows_speed, 1);
        pl_binary_double(pl_nested_member(&nested, 7), descriptor->resolution);
        pl_binary_integer(pl_nested_member(&nested, 8), descriptor->is_per_run, 1);
        pl_binary_integer(pl_nested_member(&nested, 9), descriptor->is_known_at_end, 1);
        pl_binary_integer(pl_nested_member(&nested, 10), descriptor->origin, 4);
    }
    pl_nested_flush(&nested, 11, rows);
}

static void put_function(Encoder *encoder, const PlStoredFunction *function, const PlCalls *calls)
{
    GString *rows = begin_row(encoder, PL_TABLE_FUNCTIONS);
    pl_binary_text(rows, function->name);
    pl_binary_text(rows, function->location);
    pl_binary_text(rows, function->left_out);
    pl_binary_integer(rows, function->code, 1);
    pl_binary_integer(rows, calls->total_calls, 8);
    pl_binary_integer(rows, function->calls_is_lower_bound != 0, 1);
    pl_binary_integer(rows, MIN(function->measured, calls->total_calls), 8);
    pl_binary_integer(rows, calls->rows, 8);
    pl_binary_double(rows, calls->total_ns);
    pl_binary_double(rows, function->loading.loaded);
    pl_binary_double(rows, function->loading.distinct);
    pl_binary_double(rows, function->loading.reread);
    pl_binary_length(rows, function->thresholds->len);
    for (guint i = 0; i < function->thresholds->len; i++)
        pl_binary_double(rows, g_array_index(function->thresholds, double, i));
    put_descriptors(function, rows);
}

static gboolean gather_run_totals(Encoder *encoder, const PlStoredFunction *function, GError **error)
{
    g_autoptr(GArray) totals = pl_profile_run_totals(encoder->profile, function, error);
    for (guint i = 0; totals && i < totals->len; i++) {
        const PlRunTotal *total = &g_array_index(totals, PlRunTotal, i);
        PlNested *nested = &encoder->parts[total->run].totals;
        pl_binary_text(pl_nested_member(nested, 0), function->name);
        pl_binary_integer(pl_nested_member(nested, 1), total->calls, 8);
        pl_binary_double(pl_nested_member(nested, 2), total->total_ns);
    }
    if (!totals || !pl_profile_is_simulated(encoder->profile))
        return totals != NULL;
    g_autoptr(GArray) own = pl_profile_run_instructions(encoder->profile, function->id, error);
    for (guint i = 0; own && i < own->len; i++) {
        const PlRunTotal *total = &g_array_index(own, PlRunTotal, i);
        PlNested *nested = &encoder->parts[total->run].instructions;
        pl_binary_text(pl_nested_member(nested, 0), function->name);
        pl_binary_double(pl_nested_member(nested, 1), total->total_ns);
    }
    return own != NULL;
}

static gboolean encode_function(Encoder *encoder, const PlStoredFunction *function, GError **error)
{
    g_autoptr(PlCalls) context = NULL;
    g_autoptr(PlCalls) calls = pl_profile_calls(encoder->profile, function, &context, error);
    if (!calls)
        return FALSE;
    put_function(encoder, function, calls);
    double share = (double)calls->total_calls / (double)function->calls;
    if (share < 1)
        g_hash_table_insert(encoder->kept_shares, function->name, g_memdup2(&share, sizeof share));
    g_autoptr(PlCallRows) source = pl_call_rows_new(calls, context);
    for (size_t row = 0; row < calls->rows; row++) {
        pl_call_rows_encode(source, row, &encoder->calls, encoder->rows->of[PL_TABLE_CALLS]);
        if (!encoder->attempt->flush(encoder->attempt->data, error))
            return FALSE;
    }
    return gather_run_totals(encoder, function, error);
}

/* Arcs are not kept by run, so they lose their callee's share of what is left out. */
static void put_arc(Encoder *encoder, const PlStoredArc *arc)
{
    const double *share = g_hash_table_lookup(encoder->kept_shares, arc->callee);
    guint64 calls = share ? (guint64)round((double)arc->calls * *share) : arc->calls;
    GString *rows = begin_row(encoder, PL_TABLE_ARCS);
    pl_binary_text(rows, arc->caller);
    pl_binary_text(rows, arc->callee);
    pl_binary_text(rows, arc->line);
    pl_binary_integer(rows, calls, 8);
    pl_binary_integer(rows, MIN(arc->measured, calls), 8);
    pl_binary_double(rows, arc->total_ns * (share ? *share : 1));
    pl_binary_integer(rows, arc->is_tail_call != 0, 1);
    pl_binary_text(rows, arc->enclosing);
    pl_binary_integer(rows, arc->shows_in_samples != 0, 1);
}

/* Equal stacks have the same id on every host. */
static guint64 stack_id(guint64 caller, const PlStackFrame *frame)
{
    g_autoptr(GString) key = g_string_new(NULL);
    pl_binary_integer(key, caller, 8);
    pl_binary_text(key, frame->function);
    pl_binary_text(key, frame->line);
    pl_binary_integer(key, frame->is_inlined, 1);
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_MD5, (const guchar *)key->str, key->len);
    return g_ascii_strtoull(digest + 2 * sizeof(guint64), NULL, 16);
}

static void put_frames(const PlStackFrame *leaf, GString *rows)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (; leaf; leaf = leaf->caller)
        g_ptr_array_add(frames, (gpointer)leaf);
    g_auto(PlNested) nested = { 0 };
    for (guint i = frames->len; i--;) {
        const PlStackFrame *frame = frames->pdata[i];
        pl_binary_text(pl_nested_member(&nested, 0), frame->function);
        pl_binary_text(pl_nested_member(&nested, 1), frame->line);
        pl_binary_text(pl_nested_member(&nested, 2), frame->library);
        pl_binary_integer(pl_nested_member(&nested, 3), frame->is_inlined, 1);
        pl_binary_integer(pl_nested_member(&nested, 4), frame->code, 1);
    }
    pl_nested_flush(&nested, 5, rows);
}

static void put_stacks(Encoder *encoder, PlStacks *samples)
{
    g_autofree guint64 *ids = g_new0(guint64, samples->frames->len);
    for (guint i = 0; i < samples->frames->len; i++) {
        const PlStackFrame *frame = samples->frames->pdata[i];
        ids[i] = stack_id(frame->caller ? ids[frame->caller->index] : 0, frame);
    }
    for (guint i = 0; i < samples->by_run->len; i++) {
        const PlRunSamples *part = &g_array_index(samples->by_run, PlRunSamples, i);
        double ns = (double)part->samples * samples->period_ns;
        PlNested *nested = &encoder->parts[part->run].samples;
        pl_binary_integer(pl_nested_member(nested, 0), ids[part->frame->index], 8);
        pl_binary_double(pl_nested_member(nested, 1), ns);
        if (run_at(encoder, part->run)->is_left_out)
            ((PlStackFrame *)samples->frames->pdata[part->frame->index])->ns -= ns;
    }
    for (guint i = 0; i < samples->frames->len; i++) {
        const PlStackFrame *frame = samples->frames->pdata[i];
        if (!(frame->ns > 0))
            continue;
        GString *rows = begin_row(encoder, PL_TABLE_STACKS);
        pl_binary_integer(rows, ids[i], 8);
        pl_binary_double(rows, frame->ns);
        put_frames(frame, rows);
    }
}

/* A run's features are its arguments, but for the sizes of its files. */
static void put_sizes(const PlRun *run, GString *rows)
{
    g_autoptr(GArray) sizes = pl_pairs_new();
    for (guint i = 0; i < run->features->len; i++) {
        const PlPair *feature = &g_array_index(run->features, PlPair, i);
        if (g_str_has_prefix(feature->key, "size("))
            pl_pairs_set(sizes, feature->key, feature->value);
    }
    put_pairs(rows, sizes);
}

static void put_run(Encoder *encoder, guint index)
{
    const PlRun *run = run_at(encoder, index);
    GString *rows = begin_row(encoder, PL_TABLE_RUNS);
    pl_binary_integer(rows, encoder->attempt->push + index, 8);
    pl_binary_text(rows, encoder->calls.host);
    pl_binary_text(rows, run->program);
    pl_binary_text(rows, run->path);
    pl_binary_text(rows, run->build_id);
    gboolean hides = encoder->attempt->hides_arguments;
    pl_binary_texts(rows, hides ? &(GPtrArray){ (gpointer[]){ run->program }, 1 } : run->argv);
    put_labels(encoder, run, rows);
    if (hides)
        put_sizes(run, rows);
    else
        put_pairs(rows, run->features);
    pl_binary_integer(rows, run->started_us, 8);
    pl_binary_double(rows, run->wall_ns);
    pl_binary_double(rows, run->cpu_ns);
    pl_binary_double(rows, run->instructions);
    pl_binary_integer(rows, run->status, 4);
    /* Format 1 has one run, for the whole recording. */
    pl_binary_integer(rows, run->is_command || !index, 1);
    pl_nested_flush(&encoder->parts[index].totals, 3, rows);
    pl_nested_flush(&encoder->parts[index].instructions, 2, rows);
    pl_nested_flush(&encoder->parts[index].samples, 2, rows);
}

static void put_facts(const PlProfile *profile, GString *rows)
{
    g_autoptr(GArray) facts = pl_pairs_new();
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(profile->facts), (GCompareFunc)strcmp);
    for (const GList *key = keys; key; key = key->next)
        if (!g_str_equal(key->data, "command"))
            pl_pairs_set(facts, key->data, g_hash_table_lookup(profile->facts, key->data));
    put_pairs(rows, facts);
}

static void put_profile(Encoder *encoder, const PlRun *first, guint32 started)
{
    const PlProfile *profile = encoder->profile;
    GString *rows = begin_row(encoder, PL_TABLE_PROFILES);
    pl_binary_text(rows, encoder->attempt->digest);
    pl_binary_integer(rows, started, 4);
    pl_binary_text(rows, encoder->calls.host);
    pl_binary_text(rows, first->program);
    pl_binary_text(rows, encoder->attempt->hides_arguments ? first->program
                                                           : g_hash_table_lookup(profile->facts, "command"));
    put_labels(encoder, first, rows);
    put_facts(profile, rows);
    pl_binary_texts(rows, profile->notes);
    g_auto(PlNested) skipped = { 0 };
    for (guint i = 0; i < profile->skipped->len; i++) {
        pl_binary_text(pl_nested_member(&skipped, 0), ((const PlSkipped *)profile->skipped->pdata[i])->name);
        pl_binary_text(pl_nested_member(&skipped, 1),
                       ((const PlSkipped *)profile->skipped->pdata[i])->reason);
    }
    pl_nested_flush(&skipped, 2, rows);
    encoder->counts[PL_TABLE_CALLS] = encoder->calls.extremes;
    for (PlFleetTable table = 0; table < PL_TABLE_PROFILES; table++)
        pl_binary_integer(rows, encoder->counts[table], 8);
}

static gboolean encode_contents(Encoder *encoder, GError **error)
{
    PlProfile *profile = encoder->profile;
    for (guint i = 0; i < profile->functions->len; i++) {
        const PlStoredFunction *function = profile->functions->pdata[i];
        /* A whole program has thousands of functions that are never called. */
        if ((function->calls || !pl_profile_is_of_whole_program(profile)) &&
            !encode_function(encoder, function, error))
            return FALSE;
    }
    for (guint i = 0; i < profile->arcs->len; i++)
        put_arc(encoder, profile->arcs->pdata[i]);
    g_autoptr(PlStacks) samples = pl_stacks_load(profile, error);
    if (!samples)
        return FALSE;
    put_stacks(encoder, samples);
    for (guint i = 0; i < profile->runs->len; i++)
        if (!run_at(encoder, i)->is_left_out)
            put_run(encoder, i);
    return TRUE;
}

static guint32 start_of(const PlProfile *profile, const PlRun *first)
{
    const char *text = g_hash_table_lookup(profile->facts, "started");
    g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, NULL) : NULL;
    gint64 seconds = time ? g_date_time_to_unix(time) : first->started_us / G_USEC_PER_SEC;
    return CLAMP(seconds, 0, G_MAXUINT32);
}

gboolean pl_fleet_encode(PlProfile *profile, const PlAttempt *attempt, PlFleetRows *rows, GError **error)
{
    g_autoptr(PlRun) first =
        profile->runs->len ? pl_run_ref(profile->runs->pdata[0]) : pl_run_of_command(NULL);
    guint32 started = start_of(profile, first);
    g_autoptr(GString) common = g_string_new(NULL);
    pl_binary_integer(common, attempt->push, 8);
    pl_binary_integer(common, started / PL_SECONDS_PER_DAY, 2);
    pl_binary_integer(common, attempt->expires, 2);
    /* A profile draws the same priorities whenever it is pushed, and no two profiles do. */
    guint32 seed[4] = { 0 };
    memcpy(seed, attempt->digest, sizeof seed);
    g_autoptr(GRand) random = g_rand_new_with_seed_array(seed, G_N_ELEMENTS(seed));
    g_autofree RunParts *parts = g_new0(RunParts, profile->runs->len);
    g_autoptr(GHashTable) kept_shares = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    const char *host = pl_pairs_get(attempt->labels, "host") ?: pl_pairs_get(first->labels, "host") ?: first->host;
    Encoder encoder = { profile, attempt,     rows, common, { common, host, attempt->push, random, 0, 0 },
                        parts,   kept_shares, { 0 } };
    gboolean is_encoded = encode_contents(&encoder, error);
    if (is_encoded)
        put_profile(&encoder, first, started);
    rows->calls += encoder.calls.calls;
    for (guint i = 0; i < profile->runs->len; i++) {
        pl_nested_clear(&parts[i].totals);
        pl_nested_clear(&parts[i].instructions);
        pl_nested_clear(&parts[i].samples);
    }
    return is_encoded;
}
