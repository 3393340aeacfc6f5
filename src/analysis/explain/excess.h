/* excess.h: sets two runs side by side. An arc's excess is its new time less what the same calls
 * would have cost in the old run, allowing for the machine's speed and for other inputs. */
#pragma once

#include "analysis/explain/explanation.h"
#include "analysis/explain/shift.h"

enum {
    PL_LEAST_MEDIAN_CALLS = 30, /* for a stable median */
    PL_SPREADING_ROUNDS = 32,
};
/** What has less than this share of the time of the function asked about is ignored. */
#define PL_LEAST_SHARE 0.03

/* What is known of a function of the new run. */
typedef struct {
    PlNode *old;
    PlShift shift;
    double inputs;          /* the factor in its cost that other inputs account for */
    double flow_in;         /* the time that enters it from its callers */
    double claims[2];       /* those callers' claims to a rise in its time, and to a fall */
    double passed_on;       /* the excess of its callees */
    double under;           /* the part of its excess that comes through the function asked about */
    double distance;        /* from that function: -log of the part that comes along the best path */
    const PlEdge *best_arc; /* the last arc of that path */
} PlNodePair;

typedef struct {
    PlProfiled old, new;
    PlNodePair *pairs;
    GPtrArray *nodes; /* the function asked about, then those under it */
    PlMachine machine;
    double sign; /* -1 when a gain is to be explained */
} PlComparison;

/** @comparison must have its two runs. Clear it even on failure. */
gboolean pl_comparison_init(PlComparison *comparison, PlNode *function, void (*progress)(guint, guint),
                            GError **error);
void pl_comparison_clear(PlComparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlComparison, pl_comparison_clear)

/** The old run's namesake of @edge, or NULL. */
const PlEdge *pl_old_edge(const PlComparison *comparison, const PlEdge *edge);

/** The time of one call along @edge, now and then; 0 if it is not known. */
double pl_mean_ns(const PlEdge *edge);
double pl_old_mean_ns(const PlComparison *comparison, const PlEdge *edge);

/** New over old, of the mean time of the measured calls. @node must have a namesake in the old run. NAN
 * unless both were probed. */
double pl_mean_ratio(const PlComparison *comparison, const PlNode *node);

double pl_excess(const PlComparison *comparison, const PlEdge *edge);
double pl_excess_of(const PlComparison *comparison, const GPtrArray *edges);
