/* profile.h: reads a profile, the SQLite file that one recording leaves. */
#pragma once

#include "data/profile/calls.h"
#include "data/profile/contents.h"

/** What a profile that is merged from a fleet's knows beyond its runs, which are only a sample. A run that is
 * not of that sample, but has a stored call, has no cost and no arguments. */
typedef struct {
    guint64 fingerprint; /**< Equal only for the same profiles. */
    guint64 profiles, hosts, runs, commands;
    double cpu_ns, command_ns; /**< Of all the runs, and the wall time of all the commands. */
    double run_weight;         /**< The runs that one of the sample stands for. */
    json_t *programs;          /**< The number of runs that ended, by program. */
    json_t *labels;            /**< The number of profiles, by label and then value; only the commonest. */
} PlFleetSums;

/** A snapshot, even of a profile that is still being recorded. */
typedef struct {
    char *path;
    GHashTable *facts;    /**< Text by key: "command", "started", "state", "seconds", "status", "metrics". */
    GPtrArray *notes;     /**< char *: what was lost, and what may mislead. */
    GPtrArray *skipped;   /**< PlSkipped * */
    GPtrArray *functions; /**< PlStoredFunction *, costliest first. */
    GPtrArray *arcs;      /**< PlStoredArc * */
    GPtrArray *runs;      /**< PlRun *, in the order that they began. */
    GArray *threads;      /**< PlStoredThread, by id. */
    GHashTable *runs_by_id; /**< For pl_profile_run_index(). */
    struct PlDatabase *database;
    PlFleetSums *fleet; /**< NULL for a file. */
} PlProfile;

/** Whether the file at @path starts like a profile, and so is no table. */
gboolean pl_profile_sniff(const char *path);

PlProfile *pl_profile_open(const char *path, GError **error);
/** Takes @database, which has a profile's tables. Messages call it @name. */
PlProfile *pl_profile_of_database(struct PlDatabase *database, const char *name, GError **error);
/** Each reference is freed. */
PlProfile *pl_profile_ref(PlProfile *profile);
void pl_profile_free(PlProfile *profile); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlProfile, pl_profile_free)

/** Whether it was recorded with no function named. */
gboolean pl_profile_is_of_whole_program(const PlProfile *profile);

/** Whether the simulator made it, so that its costs are instructions and no times. */
gboolean pl_profile_is_simulated(const PlProfile *profile);

/** The runs that each one with a cost stands for. */
static inline double pl_profile_run_weight(const PlProfile *profile)
{
    return profile->fleet ? profile->fleet->run_weight : 1;
}

/** The place in PlProfile.runs of the run with that @id, or -1. */
int pl_profile_run_index(const PlProfile *profile, gint64 id);

/** The PlRunTotal of @function, which the caller frees. */
GArray *pl_profile_run_totals(PlProfile *profile, const PlStoredFunction *function, GError **error);

/** The same in a simulated profile, by the @function's id, but of its own code and its library calls alone.
 */
GArray *pl_profile_run_instructions(PlProfile *profile, gint64 function, GError **error);

/** The stored calls of @function. Unless @context is NULL, it gets the same rows with the other columns as
 * its features: the caller, and the calls and time of each direct callee. Their roles tell them apart. Totals
 * are missing in calls whose callees were not totalled. */
PlCalls *pl_profile_calls(PlProfile *profile, const PlStoredFunction *function, PlCalls **context,
                          GError **error);

/** The stored calls (PlCalls *) of each function that was called, costliest function first, with the features
 * of their context. After them come the runs of each program; see context.h. */
GPtrArray *pl_profile_load_calls(const char *path, GError **error);
GPtrArray *pl_profile_all_calls(PlProfile *profile, GError **error);
