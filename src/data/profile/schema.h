/* schema.h: the tables of a profile, and the rows that more than one part writes or reads.
 * docs/formats.md describes them. */
#pragma once

#include "data/profile/contents.h"
#include "data/profile/run.h"

#include <sqlite3.h>

enum { PL_PROFILE_VERSION = 2, PL_PROFILE_APPLICATION_ID = 0x70666c77 /* "pflw" */ };

/** The statements that create every table in @schema, which is "main" or "temp". */
char *pl_schema_create(const char *schema);

#define PL_INSERT_COLUMN "REPLACE INTO columns VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
#define PL_DESCRIPTOR_FIELDS                                                                                 \
    "role, quantity, unit, is_noisy, follows_speed, resolution, is_per_run, is_known_at_end, origin"

/** Binds PL_DESCRIPTOR_FIELDS, from parameter @first on. */
void pl_schema_bind_descriptor(sqlite3_stmt *statement, int first, const PlDescriptor *descriptor);
/** Reads them, from cell @first on. FALSE if they make no sense. */
gboolean pl_schema_read_descriptor(sqlite3_stmt *row, int first, PlDescriptor *descriptor);

#define PL_INSERT_RUN "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
#define PL_RUN_FIELDS                                                                                        \
    "program, path, build_id, argv, labels, features, host, started_us, wall_ns, cpu_ns, status, "           \
    "is_left_out, is_command"

/** The same for PL_RUN_FIELDS. The second gives NULL if they make no sense. */
void pl_schema_bind_run(sqlite3_stmt *statement, int first, const PlRun *run);
PlRun *pl_schema_read_run(sqlite3_stmt *row, int first);

/** Binds copies of @values, from the parameter @first on. @types has a letter for each: text, integer
 * (gint64), real, or blob (a pointer and a size_t). The last may be D for a descriptor or R for a run, which
 * take several cells; the texts of those two are not copied. */
void pl_schema_bind(sqlite3_stmt *statement, int first, const char *types, va_list values);

/** How many cells @types, which has no run, take. */
int pl_schema_cells(const char *types);

PlCodeKind pl_schema_read_code(sqlite3_stmt *row, int column);

/** The condition on a row of `calls` that it counts. */
#define PL_CALL_COUNTS                                                                                       \
    "thread NOT IN (SELECT threads.id FROM threads JOIN runs ON run = runs.id WHERE is_left_out)"
