/* engine.h: a connection to ClickHouse's HTTP interface. One thread may use it at a time.
 *
 * Every request has a time limit, and fails if a shard is down. TLS is verified. Credentials come from the
 * environment or .netrc, and are in no message. */
#pragma once

#include "data/fleet/row_binary.h"
#include "data/fleet/url.h"

typedef struct PlEngine PlEngine;

/** What the last request came to. */
typedef enum {
    PL_ENGINE_ANSWERED,
    PL_ENGINE_REFUSED,
    PL_ENGINE_UNAVAILABLE, /**< It may work later. An insert may have been done, in whole or in part. */
    PL_ENGINE_NO_TABLE,
} PlEngineOutcome;

/** Connects only when it is first used. It borrows @url. */
PlEngine *pl_engine_new(const PlFleetUrl *url, GError **error);
void pl_engine_free(PlEngine *engine); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlEngine, pl_engine_free)

const PlFleetUrl *pl_engine_url(const PlEngine *engine);
PlEngineOutcome pl_engine_outcome(const PlEngine *engine);

/** Makes requests fail from @seconds on, the present one included. Any thread may call this. */
void pl_engine_give_up_after(PlEngine *engine, int seconds);

/** After the failed @attempt, counted from 0: whether to make another. If so, it has paused and cleared
 * @error. */
gboolean pl_engine_may_retry(PlEngine *engine, int attempt, GError **error);

/** Reads all the cells of one row. */
typedef void (*PlTakeAnswer)(PlAnswer *row, gpointer data);

/** Runs a query, with retries, and hands each row to @take. Its cells must be String, UInt64, Float64 or
 * arrays of those. Texts last until it returns. */
gboolean pl_engine_select(PlEngine *engine, PlTakeAnswer take, gpointer data, GError **error,
                          const char *format, ...) G_GNUC_PRINTF(5, 6);
/** The same for a query of one row of @count UInt64. Without a row they stay as they are. */
gboolean pl_engine_integers(PlEngine *engine, guint64 *integers, guint count, GError **error,
                            const char *format, ...) G_GNUC_PRINTF(5, 6);

/** Runs a statement that does no harm if it is repeated, with retries. The database need not exist. */
gboolean pl_engine_execute(PlEngine *engine, const char *sql, GError **error);

/** Sends @rows, in RowBinary, once. It returns when the shards have them. */
gboolean pl_engine_insert(PlEngine *engine, const char *table, const char *columns, const GString *rows,
                          GError **error);
