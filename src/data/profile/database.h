/* database.h: reads rows from a profile's SQLite file, which may be damaged in any way. */
#pragma once

#include <glib.h>
#include <sqlite3.h>

typedef struct PlDatabase PlDatabase;

/** Whether the file at @path starts like an SQLite database. */
gboolean pl_database_sniff(const char *path);

/** Begins a transaction, so that all reads see one state of the file. */
PlDatabase *pl_database_open(const char *path, GError **error);
/** An empty one in memory, which messages call @name. */
PlDatabase *pl_database_new_temporary(const char *name);
void pl_database_free(PlDatabase *database); /**< Accepts NULL. */

/** Lets go of the file and reads on from a temporary copy, if there is room for one. */
void pl_database_switch_to_copy(PlDatabase *database);

/** The prepared statement of @sql, which @database keeps; NULL if it has a fault. */
sqlite3_stmt *pl_database_statement(PlDatabase *database, const char *sql);

/** Takes one row. Returns FALSE if it makes no sense. */
typedef gboolean (*PlTakeRow)(sqlite3_stmt *row, gpointer data);

/** Runs @sql, with @argument for its parameter if it has one, and hands each row to @take. */
gboolean pl_query(PlDatabase *database, const char *sql, gint64 argument, PlTakeRow take, gpointer data,
                  GError **error);
/** The integer in the first cell of @sql's result. */
gboolean pl_query_number(PlDatabase *database, const char *sql, gint64 *number, GError **error);
/** Runs any number of statements, and ignores their results. */
gboolean pl_query_script(PlDatabase *database, const char *sql, GError **error);

/** A copy of a cell's text, as valid UTF-8. NULL if the cell is. */
char *pl_query_text(sqlite3_stmt *row, int column);

/** A cell as a count: never negative. */
guint64 pl_query_count(sqlite3_stmt *row, int column);
/** A cell as a finite amount: never negative. */
double pl_query_amount(sqlite3_stmt *row, int column);
