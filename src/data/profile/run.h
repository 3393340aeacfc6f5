/* run.h: one execution of a program, from exec to exit. A table or a benchmark file is a run too.
 *
 * The functions of one input share its runs, so a run is counted by reference. */
#pragma once

#include <glib.h>
#include <jansson.h>

enum { PL_STATUS_UNKNOWN = -1 };

/** A key and its text: a label, or a feature of a whole run. */
typedef struct {
    char *key, *value;
} PlPair;

typedef struct {
    char *program;          /**< Its file name, without the folder. */
    char *path;             /**< Of the program or the table, or NULL. */
    char *build_id;         /**< In hexadecimal, or NULL. */
    GPtrArray *argv;        /**< char *; empty if not known. */
    GArray *labels;         /**< PlPair */
    GArray *features;       /**< PlPair */
    char *host;             /**< or NULL */
    gint64 started_us;      /**< Since 1970; 0 if not known. */
    double wall_ns, cpu_ns; /**< NAN if not known. */
    double instructions;    /**< If it was simulated; otherwise 0. */
    int status;             /**< As a shell gives it, or PL_STATUS_UNKNOWN. */
    gboolean is_left_out;   /**< It belongs to a command of a sweep that failed, so its calls do not count. */
    gboolean is_command;    /**< perflaw started it, and not another run. */
    gboolean is_partial;    /**< Only a stretch of it may have been recorded, so its job is like no other. */
} PlRun;

/** A run of which nothing else is known. */
PlRun *pl_run_new(const char *program);
/** The same for the program that @argv names. That ends in NULL, and may be empty or NULL. */
PlRun *pl_run_of_command(const char *const *argv);
PlRun *pl_run_ref(PlRun *run);
void pl_run_unref(PlRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlRun, pl_run_unref)

/** An empty array that holds a reference to each run put in it. */
GPtrArray *pl_runs_new(void);

/** An empty array of PlPair. */
GArray *pl_pairs_new(void);
/** The value of @key, or NULL. */
const char *pl_pairs_get(const GArray *pairs, const char *key);
/** Copies both strings into @pairs, in place of any value that @key had. */
void pl_pairs_set(GArray *pairs, const char *key, const char *value);
/** A new object of texts. */
json_t *pl_pairs_json(const GArray *pairs);

/** The @count @words as one would type them to a shell, in valid UTF-8. */
char *pl_command_line(const char *const *words, guint count);
