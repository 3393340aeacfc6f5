#include "data/profile/writer.h"

#include "base/error.h"
#include "data/profile/database.h"
#include "data/profile/packing.h"
#include "data/profile/row_batch.h"
#include "data/profile/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATIENCE_MS = 30000 };

/* The tables that get thousands of rows at a time. */
typedef enum { FUNCTIONS, COLUMNS, LABELS, CALLS, ARCS, FRAMES, BULK_TABLES } BulkTable;
static const char *const bulk_names[] = { "functions", "columns", "labels", "calls", "arcs", "frames" };

struct PlWriter {
    char *path, *temporary; /* The second is NULL once published, or if there is no file. */
    gboolean is_published;
    int claim; /* see claim_name() */
    sqlite3 *database;
    GHashTable *statements;      /* by the address of their text */
    GHashTable *threads;         /* ids, by run and tid */
    GHashTable *facts, *skipped; /* texts by key, for the next file */
    PlRowBatch batches[BULK_TABLES];
    GError *failure;
};

static void check(PlWriter *writer, int result)
{
    if (writer->failure || result == SQLITE_OK || result == SQLITE_DONE)
        return;
    int cause = (result & 0xff) == SQLITE_IOERR ? sqlite3_system_errno(writer->database) : 0;
    pl_fail(&writer->failure, "cannot write %s: %s; make room, or name another file with -o", writer->path,
            cause ? g_strerror(cause) : sqlite3_errstr(result));
}

static void execute(PlWriter *writer, const char *sql)
{
    if (!writer->failure)
        check(writer, sqlite3_exec(writer->database, sql, NULL, NULL, NULL));
}

static void begin(PlWriter *writer)
{
    if (!writer->failure && sqlite3_get_autocommit(writer->database))
        execute(writer, "BEGIN");
}

/* @types is as for pl_schema_bind(). */
static void put(PlWriter *writer, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = g_hash_table_lookup(writer->statements, sql);
    begin(writer);
    if (!writer->failure && !statement) {
        check(writer, sqlite3_prepare_v2(writer->database, sql, -1, &statement, NULL));
        g_hash_table_insert(writer->statements, (gpointer)sql, statement);
    }
    if (writer->failure)
        return;
    va_list values;
    va_start(values, types);
    pl_schema_bind(statement, 1, types, values);
    va_end(values);
    check(writer, sqlite3_step(statement));
    sqlite3_reset(statement);
}

static void put_row(PlWriter *writer, BulkTable table, const char *types, ...)
{
    begin(writer);
    if (writer->failure)
        return;
    va_list values;
    va_start(values, types);
    check(writer,
          pl_row_batch_add(&writer->batches[table], writer->database, bulk_names[table], types, values));
    va_end(values);
}

static void flush_rows(PlWriter *writer, BulkTable table)
{
    if (!writer->failure)
        check(writer, pl_row_batch_flush(&writer->batches[table]));
}

static void open_database(PlWriter *writer, const char *path)
{
    check(writer,
          sqlite3_open_v2(path, &writer->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    /* A rollback journal leaves one whole file after each commit. We guard against crashes, not power cuts.
     */
    execute(writer, "PRAGMA synchronous = OFF; PRAGMA cache_size = -32000");
}

static void close_database(PlWriter *writer)
{
    g_hash_table_remove_all(writer->statements);
    for (BulkTable table = 0; table < BULK_TABLES; table++)
        pl_row_batch_clear(&writer->batches[table]);
    sqlite3_close(g_steal_pointer(&writer->database));
}

/* Another program's database starts as a profile does, but for the application's id in its header. */
gboolean pl_writer_made(const char *path)
{
    enum { ID_OFFSET = 68 };
    guint32 id = 0;
    int descriptor = pl_database_sniff(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return FALSE;
    gboolean has_id = pread(descriptor, &id, sizeof id, ID_OFFSET) == sizeof id;
    close(descriptor);
    return has_id && GUINT32_FROM_BE(id) == PL_PROFILE_APPLICATION_ID;
}

static gboolean may_replace(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return TRUE;
    if (!S_ISREG(status.st_mode))
        return pl_fail(error, "cannot write %s: it is not a regular file; name a file with -o", path);
    if (access(path, W_OK) != 0)
        return pl_fail(error, "cannot write %s: %s; name another file with -o", path, g_strerror(errno));
    return !status.st_size || g_str_has_suffix(path, ".perflaw") || pl_writer_made(path) ||
           pl_fail(error, "%s exists and is no profile; remove it, or name another file with -o", path);
}

/* The file changes its name as it is written, and may not exist yet, so the lock is on a byte of its folder
 * that the name picks. A folder takes only shared locks, but we can ask whether anyone else has one. Sets
 * @claim to the descriptor that holds ours, or to -1 where locks are not to be had. */
static gboolean claim_name(const char *path, int *claim)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, name, -1);
    struct flock ours = { .l_type = F_RDLCK,
                          .l_start = (off_t)(g_ascii_strtoull(digest + 17, NULL, 16)),
                          .l_len = 1 };
    struct flock theirs = ours;
    theirs.l_type = F_WRLCK;
    *claim = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*claim < 0 || fcntl(*claim, F_OFD_SETLK, &ours) != 0 || fcntl(*claim, F_OFD_GETLK, &theirs) != 0 ||
        theirs.l_type == F_UNLCK)
        return TRUE;
    close(*claim);
    return FALSE;
}

static void finalize(gpointer statement)
{
    sqlite3_finalize(statement);
}

static void create_file(PlWriter *writer, const char *shown_path)
{
    g_autofree char *temporary = g_strconcat(writer->path, ".XXXXXX", NULL);
    int descriptor = g_mkstemp_full(temporary, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        pl_fail(&writer->failure, "cannot write %s: %s; name another file with -o", shown_path,
                g_strerror(errno));
        return;
    }
    close(descriptor);
    writer->temporary = g_steal_pointer(&temporary);
    open_database(writer, writer->temporary);
    g_autofree char *schema = pl_schema_create("main");
    g_autofree char *start =
        g_strdup_printf("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d; %s",
                        PL_PROFILE_APPLICATION_ID, PL_PROFILE_VERSION, schema);
    execute(writer, start);
}

PlWriter *pl_writer_new(const char *path, GError **error)
{
    if (!may_replace(path, error))
        return NULL;
    g_autofree char *resolved = realpath(path, NULL),
                    *absolute = g_canonicalize_filename(resolved ? resolved : path, NULL);
    int claim;
    if (!claim_name(absolute, &claim)) {
        pl_fail(error, "another perflaw is still recording %s; wait for it, or name another file with -o",
                path);
        return NULL;
    }
    PlWriter *writer = g_new0(PlWriter, 1);
    writer->claim = claim;
    writer->path = g_steal_pointer(&absolute);
    writer->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    writer->threads = g_hash_table_new(NULL, NULL);
    writer->facts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    writer->skipped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    create_file(writer, path);
    if (!pl_writer_commit(writer, TRUE, error))
        g_clear_pointer(&writer, pl_writer_free);
    return writer;
}

void pl_writer_free(PlWriter *writer)
{
    if (!writer)
        return;
    close_database(writer);
    if (writer->temporary)
        unlink(writer->temporary);
    if (writer->claim >= 0)
        close(writer->claim);
    g_hash_table_unref(writer->statements);
    g_hash_table_unref(writer->threads);
    g_hash_table_unref(writer->facts);
    g_hash_table_unref(writer->skipped);
    g_clear_error(&writer->failure);
    g_free(writer->temporary);
    g_free(writer->path);
    g_free(writer);
}

static void put_fact(gpointer key, gpointer value, gpointer writer)
{
    put(writer, "REPLACE INTO facts VALUES (?, ?)", "tt", key, value);
}

void pl_writer_put_fact(PlWriter *writer, const char *key, const char *value)
{
    g_hash_table_insert(writer->facts, g_strdup(key), g_strdup(value));
    put_fact((char *)key, (char *)value, writer);
}

void pl_writer_put_note(PlWriter *writer, const char *key, const char *text)
{
    put(writer, "INSERT INTO notes VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET text = excluded.text", "tt",
        key, text);
}

static void put_skipped(gpointer name, gpointer reason, gpointer writer)
{
    put(writer, "REPLACE INTO skipped VALUES (?, ?)", "tt", name, reason);
}

void pl_writer_put_skipped(PlWriter *writer, const char *name, const char *reason)
{
    g_hash_table_insert(writer->skipped, g_strdup(name), g_strdup(reason));
    put_skipped((char *)name, (char *)reason, writer);
}

void pl_writer_put_run(PlWriter *writer, guint32 id, guint64 start_ns, const PlRun *run)
{
    put(writer, PL_INSERT_RUN, "iiR", (gint64)id, start_ns, run);
}

void pl_writer_put_counts(PlWriter *writer, const PlStoredFunction *function)
{
    g_autofree guint8 *thresholds = g_malloc(PL_PACKED_SIZE(function->thresholds->len));
    size_t size = pl_pack((const double *)function->thresholds->data, function->thresholds->len, thresholds);
    put_row(writer, FUNCTIONS, "itttiiirrbi", function->id, function->name, function->location,
            function->left_out, function->calls, function->measured, (gint64)function->calls_is_lower_bound,
            function->total_ns, function->least_weight, thresholds, size, (gint64)function->code);
}

void pl_writer_add_run_total(PlWriter *writer, const PlRunTotal *total)
{
    put(writer,
        "INSERT INTO run_totals VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET calls = calls + excluded.calls, total_ns = total_ns + excluded.total_ns",
        "iiir", total->function, (gint64)total->run, total->calls, total->total_ns);
}

void pl_writer_add_run_instructions(PlWriter *writer, gint64 function, guint32 run, double instructions)
{
    put(writer,
        "INSERT INTO run_instructions VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET instructions = instructions + excluded.instructions",
        "iir", function, (gint64)run, instructions);
}

void pl_writer_put_loading(PlWriter *writer, gint64 function, PlLoading loading)
{
    put(writer,
        "REPLACE INTO loading SELECT ?1, ?2, ?3, ?4"
        " WHERE NOT EXISTS (SELECT 1 FROM loading WHERE function = ?1 AND loaded >= ?2)",
        "irrr", function, loading.loaded, loading.distinct, loading.reread);
}

void pl_writer_leave_out_runs(PlWriter *writer, guint32 first)
{
    put(writer, "UPDATE runs SET is_left_out = 1 WHERE id >= ?", "i", (gint64)first);
}

void pl_writer_put_columns(PlWriter *writer, const PlStoredFunction *function)
{
    for (gint64 position = 0; position < function->columns->len; position++) {
        PlStoredColumn *column = function->columns->pdata[position];
        if (!column->is_written)
            put_row(writer, COLUMNS, "iitiD", function->id, position, column->name, (gint64)column->was_read,
                    &column->descriptor);
        column->is_written = TRUE;
        for (; column->labels_written < column->labels->len; column->labels_written++)
            put_row(writer, LABELS, "iiit", function->id, position, (gint64)column->labels_written,
                    column->labels->pdata[column->labels_written]);
    }
}

void pl_writer_put_arc(PlWriter *writer, const PlStoredArc *arc)
{
    put_row(writer, ARCS, "itttiiriti", arc->id, arc->caller, arc->callee, arc->line, arc->calls,
            arc->measured, arc->total_ns, (gint64)arc->is_tail_call, arc->enclosing,
            (gint64)arc->shows_in_samples);
}

void pl_writer_put_samples(PlWriter *writer, const PlStacks *samples)
{
    put(writer,
        "REPLACE INTO facts VALUES ('sample_period_ns', ?), ('samples_lost', ?), ('sample_stride', ?), "
        "('samples_were_unasked', ?), ('samples_are_of_whole_program', ?)",
        "iiiii", (gint64)samples->period_ns, samples->lost, (gint64)samples->stride,
        (gint64)samples->were_unasked, (gint64)samples->are_of_whole_program);
    for (gint64 id = 0; id < samples->frames->len; id++) {
        const PlStackFrame *frame = samples->frames->pdata[id];
        put_row(writer, FRAMES, "iittiiit", id, frame->caller ? (gint64)frame->caller->index : -1,
                frame->function, frame->line, (gint64)frame->is_inlined, frame->samples, (gint64)frame->code,
                frame->library);
    }
    for (guint i = 0; i < samples->by_run->len; i++) {
        const PlRunSamples *part = &g_array_index(samples->by_run, PlRunSamples, i);
        put(writer,
            "INSERT INTO run_samples VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
            " SET samples = samples + excluded.samples",
            "iii", (gint64)part->frame->index, (gint64)part->run, part->samples);
    }
}

static gint64 thread_id(PlWriter *writer, const PlCallStart *start)
{
    gpointer key = GSIZE_TO_POINTER((gsize)start->run << 32 | start->tid), id;
    if (!g_hash_table_lookup_extended(writer->threads, key, NULL, &id)) {
        id = GSIZE_TO_POINTER(g_hash_table_size(writer->threads));
        g_hash_table_insert(writer->threads, key, id);
        put(writer, "INSERT INTO threads VALUES (?, ?, ?)", "iii", (gint64)id, (gint64)start->run,
            (gint64)start->tid);
    }
    return (gint64)id;
}

void pl_writer_put_call(PlWriter *writer, gint64 function, guint64 slot, const PlStoredCall *call)
{
    if (call) {
        put_row(writer, CALLS, "iiiiibii", function, slot, call->start.ns, (gint64)call->weight,
                (gint64)call->is_outlier, call->values, call->size, thread_id(writer, &call->start),
                call->start.index);
    } else {
        flush_rows(writer, CALLS);
        put(writer, "DELETE FROM calls WHERE function = ? AND slot = ?", "ii", function, slot);
    }
}

gboolean pl_writer_commit(PlWriter *writer, gboolean must, GError **error)
{
    for (BulkTable table = 0; table < BULK_TABLES; table++)
        flush_rows(writer, table);
    if (!writer->failure && !sqlite3_get_autocommit(writer->database)) {
        sqlite3_busy_timeout(writer->database, must ? PATIENCE_MS : 0);
        int result = sqlite3_exec(writer->database, "COMMIT", NULL, NULL, NULL);
        sqlite3_busy_timeout(writer->database, 0);
        check(writer, result == SQLITE_BUSY && !must ? SQLITE_OK : result);
    }
    if (!writer->failure)
        return TRUE;
    close_database(writer); /* This rolls back, and lets readers in. */
    g_propagate_error(error, g_error_copy(writer->failure));
    return FALSE;
}

/* The journal of a recorder that was killed goes with its file, and would corrupt any other. */
static void keep_earlier_profile(const char *path)
{
    g_autofree char *old = g_strconcat(path, ".old", NULL), *journal = g_strconcat(path, "-journal", NULL),
                    *old_journal = g_strconcat(old, "-journal", NULL);
    if (pl_writer_made(path) && rename(path, old) == 0 && rename(journal, old_journal) != 0)
        unlink(old_journal);
    unlink(journal);
}

gboolean pl_writer_publish(PlWriter *writer, GError **error)
{
    if (!pl_writer_commit(writer, TRUE, error))
        return FALSE;
    close_database(writer);
    keep_earlier_profile(writer->path);
    if (rename(writer->temporary, writer->path) != 0) {
        pl_fail(&writer->failure, "cannot write %s: %s; name another file with -o", writer->path,
                g_strerror(errno));
    } else {
        g_clear_pointer(&writer->temporary, g_free);
        writer->is_published = TRUE;
        open_database(writer, writer->path);
    }
    return pl_writer_commit(writer, TRUE, error);
}

gboolean pl_writer_is_published(const PlWriter *writer)
{
    return writer->is_published;
}

gboolean pl_writer_close_as(PlWriter *writer, const char *path, GError **error)
{
    const char *file = writer->is_published ? writer->path : writer->temporary;
    gboolean is_whole = pl_writer_commit(writer, TRUE, error);
    close_database(writer);
    if (is_whole && rename(file, path) != 0)
        is_whole = pl_fail(error, "cannot write %s: %s", path, g_strerror(errno));
    if (!is_whole && file) {
        g_autofree char *journal = g_strconcat(file, "-journal", NULL);
        unlink(file);
        unlink(journal);
    }
    g_clear_pointer(&writer->temporary, g_free);
    writer->is_published = FALSE;
    return is_whole;
}

void pl_writer_reopen(PlWriter *writer)
{
    g_clear_error(&writer->failure);
    g_hash_table_remove_all(writer->threads);
    create_file(writer, writer->path);
    g_hash_table_foreach(writer->facts, put_fact, writer);
    g_hash_table_foreach(writer->skipped, put_skipped, writer);
}
