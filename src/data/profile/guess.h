/* guess.h: describes a column of which only the name is known, as in a table, a law file or a profile of
 * format 1. This is the one place where a column's name is taken to mean something. */
#pragma once

#include "data/profile/descriptor.h"

/* The names under which the machine's state is recorded. */
#define PL_REFERENCE_LOOP "sys.yardstick_ns"
#define PL_THREADS "sys.threads"
#define PL_COMPILED "sys.compiled"
#define PL_CPU_MHZ "sys.cpu_mhz"
/* Those of a call's context. */
#define PL_CALL_INDEX "call.index"
#define PL_CALL_RESULT "call.result"
#define PL_CALL_BYTES_READ "call.bytes_read"
#define PL_CALL_TOUCHED "call.touched"
#define PL_FILES_SIZE "size(run.files)"
#define PL_STDIN_SIZE "size(run.stdin)"

/** A metric that perflaw records. */
typedef struct {
    const char *name, *unit;
    enum { PL_EXACT, PL_NOISY, PL_TIMED } noise;
} PlKnownMetric;

/** Finds @name in any letter case, or returns NULL. */
const PlKnownMetric *pl_known_metric(const char *name);

/** @unit is NULL for the metric's usual one. Any cost that is not known is noisy, unless it is in bytes. */
PlDescriptor pl_guess_metric(const char *name, const char *unit);
PlDescriptor pl_guess_feature(const char *name);

/** One that is known to be of a call's context, whatever its name. */
PlDescriptor pl_guess_context(const char *name);

/** The callee (which the caller frees) if @feature is `calls(callee)`, and otherwise NULL. */
char *pl_counted_callee(const char *feature);

/** A column that the recorder has in the @role, whatever that is. It has only the parts that a profile
 * stores. */
PlDescriptor pl_guess_recorded(const char *name, PlRole role);

/** Fills in those parts of @feature that always follow from its @name. */
void pl_read_feature_name(PlDescriptor *feature, const char *name);

/** @name for a feature: with "arg." before it if a table would take it for a metric, a function or a weight.
 */
char *pl_feature_name_apart(const char *name);
