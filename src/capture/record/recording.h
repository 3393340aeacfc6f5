/* recording.h: the state of one recording, which the parts of the recorder share. */
#pragma once

#include "capture/inspect/compile.h"
#include "capture/languages/languages.h"
#include "capture/record/calibration.h"
#include "capture/record/options.h"
#include "capture/record/recorded_function.h"
#include "capture/record/shared_memory.h"
#include "guest/wire/plan.h"

/** How a feature gets into its function's row. */
typedef struct {
    guint column; /**< G_MAXUINT if it has none. */
    PlInteger integer;
} PlFeatureSlot;

/** A program or library that some process has loaded. */
typedef struct {
    PlBinary *binary;
    guint32 plan; /**< its offset in the arena */
    guint probe_count;
} PlObject;

/** The recorder's side of a PlSite. */
typedef struct {
    guint32 index;
    PlRecordedFunction *recorded; /**< NULL for a calibration site. */
    PlBinary *binary; /**< NULL for that too, and for a named site, whose function has only a name. */
    const PlFunction *function;
    PlFeaturePlan *plan;  /**< NULL until its features are compiled. */
    PlFeatureSlot *slots; /**< One for each feature of the plan. */
    GHashTable *callee_columns;
    gboolean is_count_only, is_called;
    gboolean is_script;      /**< an interpreted function, and not a region or a probe */
    guint64 calls, measured; /**< As of the last summing of counters. */
    guint64 recent_calls,
        earlier_calls; /**< Those since the budgets were last shared out, and those before. */
    guint64
        restarts; /**< How often one of its arcs had to be set up again, for a further process or thread. */
    double total_ns;
    double timed, octaves,
        squared_octaves; /**< Sums over the measured calls of 1, log2(ns) and its square. */
} PlProbeSite;

/** Sums over measured calls. */
typedef struct {
    double weight, weighted_ns;
    guint64 closed_calls; /**< All those, measured or not, of the intervals before; see rotation.h. */
} PlWeightedTime;

/** The recorder's side of a PlSlab. */
typedef struct {
    GPtrArray *arcs; /**< In the slab's order; NULL until it is used. */
    GArray *times;   /**< PlWeightedTime of each of those, in this slab alone. */
    gint64 active_until;
} PlSlabView;

typedef struct PlNamed PlNamed;

typedef struct {
    const PlRecordOptions *options;
    guint32 metrics; /**< Those of the options that this machine has. */
    PlShared shared;
    PlWriter *writer;
    PlCalibration calibration;
    GPtrArray *patterns;     /**< PlPattern * */
    GArray *wanted_features; /**< PlWantedFeature */
    GPtrArray *objects;      /**< PlObject *; its id is its index plus one. */
    GHashTable *objects_by_file;
    GPtrArray *sites;        /**< PlProbeSite * */
    GPtrArray *called_sites; /**< Those that have an arc. */
    GPtrArray *functions;    /**< PlRecordedFunction * */
    GHashTable *functions_by_name;
    GPtrArray *arcs; /**< See arcs.h. */
    GHashTable *arcs_by_place;
    struct PlRuns *runs; /**< See runs.h. */
    guint32 run_count;
    guint64 library_bytes;                           /**< See libraries.h. */
    struct PlSampler *sampler;                       /**< NULL unless samples are being taken. */
    PlSlabView *slabs;                               /**< One for each slab there can be. */
    GHashTable *notes;                               /**< Text by key. */
    GPtrArray *skipped;                              /**< "name: reason" */
    PlNamed *named;                                  /**< See named_sites.h. */
    const PlLanguage *languages[PL_EXTENSION_COUNT]; /**< Those whose extensions were to be loaded. */
    guint processors;                                /**< Those that the command may run on. */
    gint64 started;                                  /**< When the command did, in microseconds. */
    struct PlRotation *rotation;                     /**< NULL unless it rotates; see rotation.h. */
    gint64 closed_us;       /**< The time since `started` that belongs to earlier profiles. */
    guint64 closed_thinned; /**< The same of the thinned calls. */
    gint64 load_due;
    guint late_plans, late_reads; /**< given by the feature budget */
    gint64 budgeted_at, planned_at;
    guint most_threads;     /**< that had a slab at one time */
    GHashTable *unrecorded; /**< See execs.h. */
    gboolean is_broad;      /**< So many functions are probed that only the costly get features. */
    guint own_sites;        /**< Under the simulator: those that are not of a library's code. */
    gboolean has_blocks;
    guint64 samples; /**< See hot_spots.h. */
    guint64 calls, malformed;
    guint64 thinned, past_thinned; /**< See PlSlab; the second is for slabs since released. */
} PlRecording;

/** Stores a note in the profile, in place of any with that @key. The user is shown the first with each key.
 */
void pl_recording_note(PlRecording *recording, const char *key, const char *format, ...) G_GNUC_PRINTF(3, 4);

void pl_recording_progress(const PlRecording *recording, const char *format, ...) G_GNUC_PRINTF(2, 3);

/** The key of the file at @path in `objects_by_file`. */
char *pl_recording_file_key(const char *path);

/** The object at @path if some process has loaded it, and otherwise NULL. */
PlObject *pl_recording_object(const PlRecording *recording, const char *path);

/** The binary that holds @location, or NULL. */
PlBinary *pl_recording_binary(const PlRecording *recording, guint64 location);
