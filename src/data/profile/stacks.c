#include "data/profile/stacks.h"

#include "data/profile/database.h"
#include "data/profile/schema.h"

#include <string.h>

static guint frame_hash(gconstpointer data)
{
    const PlStackFrame *frame = data;
    return (g_direct_hash(frame->caller) * 31 + g_direct_hash(frame->function)) * 31 +
           g_direct_hash(frame->line);
}

static gboolean frame_equal(gconstpointer left, gconstpointer right)
{
    const PlStackFrame *a = left, *b = right;
    return a->caller == b->caller && a->function == b->function && a->line == b->line &&
           a->is_inlined == b->is_inlined;
}

PlStacks *pl_stacks_new(void)
{
    PlStacks *stacks = g_new0(PlStacks, 1);
    stacks->frames = g_ptr_array_new_with_free_func(g_free);
    stacks->by_run = g_array_new(FALSE, FALSE, sizeof(PlRunSamples));
    stacks->by_place = g_hash_table_new(frame_hash, frame_equal);
    stacks->strings = g_string_chunk_new(1 << 12);
    return stacks;
}

void pl_stacks_free(PlStacks *stacks)
{
    if (!stacks)
        return;
    g_hash_table_unref(stacks->by_place);
    g_array_unref(stacks->by_run);
    g_ptr_array_unref(stacks->frames);
    g_string_chunk_free(stacks->strings);
    g_free(stacks);
}

PlStackFrame *pl_stacks_frame(PlStacks *stacks, const PlStackFrame *caller, const char *function,
                              const char *line, gboolean is_inlined)
{
    PlStackFrame key = { .caller = caller,
                         .function = g_string_chunk_insert_const(stacks->strings, function),
                         .line = line ? g_string_chunk_insert_const(stacks->strings, line) : NULL,
                         .is_inlined = caller && is_inlined,
                         .index = stacks->frames->len };
    PlStackFrame *frame = g_hash_table_lookup(stacks->by_place, &key);
    if (!frame) {
        frame = g_memdup2(&key, sizeof key);
        g_ptr_array_add(stacks->frames, frame);
        g_hash_table_add(stacks->by_place, frame);
    }
    return frame;
}

static gboolean read_frame(sqlite3_stmt *row, gpointer data)
{
    PlStacks *stacks = data;
    guint count = stacks->frames->len;
    gint64 caller = sqlite3_column_int64(row, 1);
    g_autofree char *function = pl_query_text(row, 2), *line = pl_query_text(row, 3);
    if (!function || sqlite3_column_int64(row, 0) != count || caller >= count)
        return FALSE;
    PlStackFrame *frame = pl_stacks_frame(stacks, caller < 0 ? NULL : stacks->frames->pdata[caller], function,
                                          line, sqlite3_column_int(row, 4));
    frame->samples = MIN(pl_query_count(row, 5), G_MAXUINT32);
    frame->ns = frame->samples * stacks->period_ns;
    g_autofree char *library = pl_query_text(row, 7);
    frame->code = pl_schema_read_code(row, 6);
    frame->library = library ? g_string_chunk_insert_const(stacks->strings, library) : NULL;
    return frame->index == count;
}

typedef struct {
    const PlProfile *profile;
    PlStacks *stacks;
} RunsReading;

static gboolean read_run_samples(sqlite3_stmt *row, gpointer data)
{
    RunsReading *reading = data;
    guint64 frame = sqlite3_column_int64(row, 0);
    int run = pl_profile_run_index(reading->profile, sqlite3_column_int64(row, 1));
    if (frame >= reading->stacks->frames->len || run < 0)
        return FALSE;
    PlRunSamples part = { reading->stacks->frames->pdata[frame], run,
                          MIN(pl_query_count(row, 2), G_MAXUINT32) };
    g_array_append_val(reading->stacks->by_run, part);
    return TRUE;
}

static guint64 count_fact(const PlProfile *profile, const char *key)
{
    const char *text = g_hash_table_lookup(profile->facts, key);
    return text ? MIN(g_ascii_strtoull(text, NULL, 10), G_MAXUINT32) : 0;
}

PlStacks *pl_stacks_load(PlProfile *profile, GError **error)
{
    g_autoptr(PlStacks) stacks = pl_stacks_new();
    stacks->period_ns = count_fact(profile, "sample_period_ns");
    stacks->stride = MAX(count_fact(profile, "sample_stride"), 1);
    stacks->were_unasked = count_fact(profile, "samples_were_unasked") != 0;
    stacks->are_of_whole_program = count_fact(profile, "samples_are_of_whole_program") != 0;
    stacks->lost = count_fact(profile, "samples_lost");
    if (stacks->period_ns &&
        (!pl_query(profile->database, "SELECT * FROM frames ORDER BY id", 0, read_frame, stacks, error) ||
         !pl_query(profile->database, "SELECT * FROM run_samples", 0, read_run_samples,
                   &(RunsReading){ profile, stacks }, error)))
        return NULL;
    return g_steal_pointer(&stacks);
}

gboolean pl_stacks_picture_the_run(const PlStacks *samples)
{
    enum { ENOUGH_SAMPLES = 200 };
    guint64 count = 0;
    for (guint i = 0; i < samples->frames->len; i++)
        count += ((const PlStackFrame *)samples->frames->pdata[i])->samples;
    return samples->were_unasked ? samples->are_of_whole_program && count >= ENOUGH_SAMPLES : count > 0;
}

char *pl_place_split(const char *place, guint *line)
{
    const char *colon = place ? strrchr(place, ':') : NULL;
    *line = colon ? g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    return colon ? g_strndup(place, colon - place) : g_strdup("");
}
