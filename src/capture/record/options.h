/* options.h: what the user asks of a recording, and the statuses with which one can fail. */
#pragma once

#include "capture/record/rotation_options.h"

enum { PL_STATUS_FAILED = 125, PL_STATUS_CANNOT_RUN = 126, PL_STATUS_NOT_FOUND = 127 };
#define PL_KEEP_ALL G_MAXUINT64

typedef enum {
    PL_SAMPLING_OFF,
    PL_SAMPLING_IF_ALLOWED, /**< as much as it takes to correct the probes' times */
    PL_SAMPLING_IN_FULL,
} PlSampling;

/** The commands of a sweep, which go into one profile. */
typedef struct {
    /** The next command, or NULL if there is none. Sets @features to those (PlPair) of its runs. Both are
     * borrowed until the next call. */
    char **(*next)(gpointer data, const GArray **features);
    /** That command has ended. Unless its @status is 0, its runs are left out. */
    void (*ended)(gpointer data, int status, double ns);
    gpointer data;
} PlCommandSource;

typedef struct {
    char **command;
    int pid;            /**< If not 0, this running process is recorded, and @command is ignored. */
    gint64 duration_us; /**< If not 0, the recording stops after this long, and the program runs on. */
    const PlCommandSource *sweep; /**< If not NULL, its commands are run, and @command only describes them. */
    const char *path;
    const PlRotationOptions *rotation; /**< NULL for one profile. */
    const char *const *patterns;       /**< NULL for the whole program. */
    const char *const
        *libraries; /**< Globs of libraries that count as part of the whole program. May be NULL. */
    const char *const *features; /**< Paths to read besides those that the search finds. May be NULL. */
    const char *const *labels;   /**< Each is KEY=VALUE, in UTF-8. May be NULL. */
    guint32 metrics;             /**< PL_METRIC_BIT of each. */
    guint32 every;               /**< Measure one call in this many; 0 adapts. */
    guint64 keep;                /**< Calls stored per function; 0 for the default. */
    gboolean exact_counts;       /**< Retire no probe of a whole program. */
    gboolean native;             /**< Load no extension, and record an interpreter as any other program. */
    gboolean careful;            /**< Read the program's memory through the kernel alone. */
    gboolean simulates;          /**< Run under the simulator, in place of the agent. */
    gboolean no_sizes;           /**< It is only to count. */
    PlSampling sampling;
    void (*warn)(const char *text);
    void (*progress)(const char *text);      /**< Gets NULL when the work is over. */
    void (*written_early)(const char *path); /**< A command runs on after @duration_us. May be NULL. */
    gboolean shows_calls;                    /**< Report progress while the program runs, too. */
} PlRecordOptions;
