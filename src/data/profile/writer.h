/* writer.h: writes a profile as the recording goes.
 *
 * It starts under a temporary name, so that an earlier profile lives until this one is published. After any
 * failure, such as a full disk, the file keeps what was last committed and further writes do nothing. */
#pragma once

#include "data/profile/stacks.h"

typedef struct PlWriter PlWriter;

/** Fails if @path cannot be written, holds something other than a profile, or is being written by another. */
PlWriter *pl_writer_new(const char *path, GError **error);
/** Removes the file unless it was published. Accepts NULL. */
void pl_writer_free(PlWriter *writer);

/* Each of these replaces what has the same key, id or name. */
void pl_writer_put_fact(PlWriter *writer, const char *key, const char *value);
void pl_writer_put_note(PlWriter *writer, const char *key, const char *text);
void pl_writer_put_skipped(PlWriter *writer, const char *name, const char *reason);
/** @start_ns counts from the start of the recording. */
void pl_writer_put_run(PlWriter *writer, guint32 id, guint64 start_ns, const PlRun *run);
void pl_writer_put_counts(PlWriter *writer, const PlStoredFunction *function);
void pl_writer_put_columns(PlWriter *writer, const PlStoredFunction *function);
void pl_writer_put_arc(PlWriter *writer, const PlStoredArc *arc);
void pl_writer_put_samples(PlWriter *writer, const PlStacks *samples);

/** Adds to what the function has in that run already, as from other threads. */
void pl_writer_add_run_total(PlWriter *writer, const PlRunTotal *total);
/** The same for a simulated run's @instructions in the @function's own code and its library calls. */
void pl_writer_add_run_instructions(PlWriter *writer, gint64 function, guint32 run, double instructions);
/** Replaces what the @function has only if more was loaded. */
void pl_writer_put_loading(PlWriter *writer, gint64 function, PlLoading loading);
/** Marks the runs from id @first on. */
void pl_writer_leave_out_runs(PlWriter *writer, guint32 first);

/** Where and when a call began. See PlProvenance. */
typedef struct {
    guint32 run; /**< the id of one that has been put */
    guint32 tid;
    guint64 ns; /**< since the recording began */
    guint64 index;
} PlCallStart;

typedef struct {
    PlCallStart start;
    guint32 weight;      /**< the calls that it was measured for */
    gboolean is_outlier; /**< It is kept for its values, and not by chance. */
    size_t size;
    guint8 values[]; /**< packed */
} PlStoredCall;

/** A NULL @call empties the slot. */
void pl_writer_put_call(PlWriter *writer, gint64 function, guint64 slot, const PlStoredCall *call);

/** Makes the writes so far permanent. Unless @must, puts that off while someone is reading. */
gboolean pl_writer_commit(PlWriter *writer, gboolean must, GError **error);

/** Commits, and gives the file its real name. An earlier profile gets ".old" added to its own. */
gboolean pl_writer_publish(PlWriter *writer, GError **error);
gboolean pl_writer_is_published(const PlWriter *writer);

/** Commits, and leaves the file at @path. On failure it removes the file. */
gboolean pl_writer_close_as(PlWriter *writer, const char *path, GError **error);

/** After that, starts another file with the same facts and skipped functions. Commits report any failure. */
void pl_writer_reopen(PlWriter *writer);

/** Whether the file at @path is a profile, by its header alone. */
gboolean pl_writer_made(const char *path);
