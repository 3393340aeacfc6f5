#include "data/fleet/push.h"

#include "base/error.h"
#include "data/fleet/encode.h"

#include <errno.h>
#include <stdio.h>

/* The last Date of 18.16 is in 2105. */
enum { MOST_UNSENT_BYTES = 32 << 20, LAST_DAY = 49000, DIGEST_DIGITS = 32 };

typedef struct {
    PlEngine *engine;
    PlPushed *files;
    guint count;
    PlPushOptions options;
    GPtrArray *digests; /* by file; NULL for one that is refused */
    PlFleetRows rows;
    gboolean has_engine_failed;
} Batch;

gboolean pl_fleet_check_push_url(const PlFleetUrl *url, GError **error)
{
    for (guint i = 0; i < url->labels->len; i++) {
        const PlPair *label = &g_array_index(url->labels, PlPair, i);
        if (pl_pairs_get(url->labels, label->key) != label->value)
            return pl_fail(error, "a profile has one value of each label; give '%s' once", label->key);
    }
    return (url->since < 0 && url->until < 0 && !url->excluded->len) ||
           pl_fail(error, "since, until and != select profiles to read; leave them out of a URL to push to");
}

static char *digest_of_file(const char *path, GError **error)
{
    FILE *file = fopen(path, "re");
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[1 << 16];
    for (size_t size; file && (size = fread(block, 1, sizeof block, file));)
        g_checksum_update(sum, block, (gssize)size);
    gboolean is_read = file && !ferror(file);
    if (!is_read)
        pl_fail(error, "cannot read %s: %s", path, g_strerror(errno));
    if (file)
        fclose(file);
    return is_read ? g_strndup(g_checksum_get_string(sum), DIGEST_DIGITS) : NULL;
}

/* Opening comes first, since it undoes a commit that a crash cut short. */
static char *identify(const char *path, gboolean takes_unfinished, GError **error)
{
    g_autoptr(PlProfile) profile = pl_profile_open(path, error);
    if (!profile)
        return NULL;
    if (takes_unfinished || g_strcmp0(g_hash_table_lookup(profile->facts, "state"), "unfinished") != 0)
        return digest_of_file(path, error);
    pl_fail(error,
            "%s is unfinished, and its calls would count again once it is whole; wait for its recorder or, "
            "if that "
            "is gone, add --unfinished",
            path);
    return NULL;
}

static gboolean is_due(const Batch *batch, guint index)
{
    return batch->files[index].outcome == PL_PUSH_NOT_DONE && !batch->files[index].refusal;
}

static void settle(Batch *batch, const char *digest, int outcome)
{
    for (guint i = 0; i < batch->count; i++) {
        if (is_due(batch, i) && g_str_equal(batch->digests->pdata[i], digest)) {
            batch->files[i].outcome = outcome;
            outcome = PL_PUSH_KNOWN;
        }
    }
}

static void take_known(PlAnswer *row, gpointer batch)
{
    settle(batch, pl_answer_text(row), PL_PUSH_KNOWN);
}

/* This only saves work. Two pushes that both find nothing here are still read as one. */
static gboolean find_known(Batch *batch, GError **error)
{
    g_autoptr(GString) digests = g_string_new("''");
    for (guint i = 0; i < batch->count; i++)
        if (is_due(batch, i))
            g_string_append_printf(digests, ", '%s'", (const char *)batch->digests->pdata[i]);
    return pl_engine_select(
        batch->engine, take_known, batch, error,
        "SELECT DISTINCT digest FROM profiles WHERE digest IN (%s) AND expires > " PL_SQL_TODAY,
        digests->str);
}

static gboolean send_rows(Batch *batch, PlFleetTable table, GError **error)
{
    g_autofree char *columns = pl_fleet_table_columns(table);
    GString *rows = batch->rows.of[table];
    batch->has_engine_failed =
        rows->len && !pl_engine_insert(batch->engine, pl_fleet_table_name(table), columns, rows, error);
    g_string_truncate(rows, 0);
    return !batch->has_engine_failed;
}

static gboolean flush_calls(gpointer data, GError **error)
{
    Batch *batch = data;
    return batch->rows.of[PL_TABLE_CALLS]->len < MOST_UNSENT_BYTES || send_rows(batch, PL_TABLE_CALLS, error);
}

/* The rows of a file that turns out to be damaged may be sent, but without one in `profiles`. */
static gboolean encode_file(Batch *batch, guint index, guint today, GError **error)
{
    PlPushed *file = &batch->files[index];
    PlAttempt attempt = { .push = (guint64)g_random_int() << 32 | g_random_int(),
                          .digest = batch->digests->pdata[index],
                          .expires = MIN((guint64)today + 1 + batch->options.ttl_days, LAST_DAY),
                          .labels = pl_engine_url(batch->engine)->labels,
                          .hides_arguments = batch->options.hides_arguments,
                          .flush = flush_calls,
                          .data = batch };
    g_autoptr(PlProfile) profile = pl_profile_open(file->path, &file->refusal);
    if (profile)
        pl_fleet_encode(profile, &attempt, &batch->rows, &file->refusal);
    if (batch->has_engine_failed)
        g_propagate_error(error, g_steal_pointer(&file->refusal));
    for (PlFleetTable table = 0; table < PL_TABLE_PROFILES && !batch->has_engine_failed; table++)
        if (batch->rows.of[table]->len >= MOST_UNSENT_BYTES)
            send_rows(batch, table, error);
    return !batch->has_engine_failed;
}

/* Nobody knows how much of a failed insert was done, so no insert is repeated: a retry is a new attempt. */
static gboolean attempt_all(Batch *batch, guint today, GError **error)
{
    batch->has_engine_failed = FALSE;
    batch->rows.calls = 0;
    for (PlFleetTable table = 0; table < PL_TABLES; table++)
        g_string_truncate(batch->rows.of[table], 0);
    g_autoptr(GHashTable) encoded = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < batch->count; i++)
        if (is_due(batch, i) && g_hash_table_add(encoded, batch->digests->pdata[i]) &&
            !encode_file(batch, i, today, error))
            return FALSE;
    for (PlFleetTable table = 0; table < PL_TABLES; table++)
        if (!send_rows(batch, table, error))
            return FALSE;
    return TRUE;
}

/* Copies of a file share its fate. */
static void refuse_copies(Batch *batch)
{
    for (guint i = 0; i < batch->count; i++)
        for (guint k = 0; k < i && is_due(batch, i); k++)
            if (batch->files[k].refusal && g_strcmp0(batch->digests->pdata[k], batch->digests->pdata[i]) == 0)
                batch->files[i].refusal = g_error_copy(batch->files[k].refusal);
}

static gboolean push_with_retries(Batch *batch, GError **error)
{
    guint64 today = 0;
    if (!pl_fleet_today(batch->engine, &today, error))
        return FALSE;
    for (int attempt = 0; find_known(batch, error); attempt++) {
        if (attempt_all(batch, today, error))
            return TRUE;
        if (!pl_engine_may_retry(batch->engine, attempt, error))
            break;
    }
    return FALSE;
}

gboolean pl_fleet_push(PlEngine *engine, PlPushed *files, guint count, PlPushOptions options, guint64 *calls,
                       GError **error)
{
    g_autoptr(GPtrArray) digests = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++)
        g_ptr_array_add(digests, identify(files[i].path, options.takes_unfinished, &files[i].refusal));
    Batch batch = {
        .engine = engine, .files = files, .count = count, .options = options, .digests = digests
    };
    for (PlFleetTable table = 0; table < PL_TABLES; table++)
        batch.rows.of[table] = g_string_new(NULL);
    gboolean is_done = push_with_retries(&batch, error);
    refuse_copies(&batch);
    for (guint i = 0; i < count && is_done; i++)
        if (is_due(&batch, i))
            settle(&batch, digests->pdata[i], PL_PUSH_STORED);
    *calls += is_done ? batch.rows.calls : 0;
    for (PlFleetTable table = 0; table < PL_TABLES; table++)
        g_string_free(batch.rows.of[table], TRUE);
    return is_done;
}
