/* contents.h: what a profile says of its functions and arcs. The recorder writes these, and readers get them
 * back. */
#pragma once

#include "data/profile/descriptor.h"

/** Whose code a function is, and so whether the user is to look at it or at its caller. Profiles store these
 * numbers. */
typedef enum {
    PL_CODE_OWN,      /**< of a program, or of a probed library that has debug information */
    PL_CODE_EXPORTED, /**< of a probed library that has none */
    PL_CODE_FOREIGN,  /**< of any other library, or the program's way into it */
} PlCodeKind;

typedef struct {
    char *name;
    PlDescriptor descriptor;
    gboolean was_read;   /**< Some call had a value. */
    GPtrArray *labels;   /**< char *, by value. */
    gboolean is_written; /**< as it now is */
    guint labels_written;
} PlStoredColumn;

/** The bytes that a function loaded under the simulator, its library calls included, in the process where
 * they were most. All are 0 if not known. */
typedef struct {
    double loaded, distinct;
    double reread; /**< The distinct ones, other than constants, that it loaded a hundred times or more. */
} PlLoading;

typedef struct {
    gint64 id;
    char *name;
    char *location; /**< "file:line", or NULL. */
    char *left_out; /**< What the search for features had no room for, or NULL. */
    PlCodeKind code;
    guint64 calls, measured, stored;
    gboolean calls_is_lower_bound; /**< Its probe was removed, or could not be set in some process. */
    double total_ns;               /**< Over all its arcs, so a recursive call counts at each level. */
    double least_weight;           /**< What a sampled call stands for, at least. */
    PlLoading loading;
    GPtrArray *columns; /**< PlStoredColumn * */
    GArray *thresholds; /**< double */
} PlStoredFunction;

/** The calls from one place in the code to one function. */
typedef struct {
    gint64 id;
    char *caller; /**< NULL if not known. It need not be a probed function. */
    char *callee;
    char *line; /**< "file:line" of the call, or NULL. */
    guint64 calls, measured;
    double total_ns;       /**< Estimated from the measured calls; 0 if there are none. */
    gboolean is_tail_call; /**< The caller was inferred from the code, as the stack no longer showed it. */
    char *enclosing;       /**< A probed function that was under way during one of the calls, or NULL. */
    gboolean shows_in_samples; /**< The callee is on the stack for as long as its calls last. */
} PlStoredArc;

/** In place of a function's id: all the instructions of a simulated run. */
enum { PL_WHOLE_RUN = 0 };

/** A function's calls in one run. They are stored only if they took a noticeable part of it. */
typedef struct {
    gint64 function; /**< its id */
    guint32 run;     /**< Its id for a writer; for a reader, an index into PlProfile.runs. */
    guint64 calls;
    double total_ns; /**< A recursive call counts at each level. */
} PlRunTotal;

/** Calls name their thread, and through it their run, as that takes the least room. */
typedef struct {
    guint32 run; /**< An index into PlProfile.runs. */
    guint32 tid;
    gint64 run_start_ns; /**< Since the recording began. */
} PlStoredThread;

/** A function that was asked for but not probed. */
typedef struct {
    char *name, *reason;
} PlSkipped;

PlStoredFunction *pl_stored_function_new(gint64 id, const char *name);
void pl_stored_function_free(PlStoredFunction *function);
PlStoredColumn *pl_stored_function_add_column(PlStoredFunction *function, const char *name,
                                              const PlDescriptor *descriptor);

/** No two columns of a function may have the same key. */
char *pl_stored_column_key(const char *name, PlRole role);
