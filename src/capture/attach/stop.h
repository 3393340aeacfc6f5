/* stop.h: does some work on a process while all its threads are stopped.
 *
 * The tracer is a short-lived copy of the recorder, in a session of its own. Whatever kills or suspends the
 * recorder, it finishes the work and lets the threads go. */
#pragma once

#include "capture/attach/x86_64/signal_frames.h"

typedef struct {
    const PlProcess *process;
    GArray *tracees;          /**< PlTracee */
    GArray *ranges;           /**< PlMemoryRange, as they were at first. */
    GArray *signal_frames;    /**< PlSignalFrame */
    GError *sandbox;          /**< Why no thread may be made to call anything, or NULL. */
    guint64 transfer_resumed; /**< The work sets this, as in PlResident, once it knows the agent. */
} PlStop;

#define PL_EACH_TRACEE(tracee, stop)                                                                         \
    for (PlTracee * (tracee) = (PlTracee *)(stop)->tracees->data;                                            \
         (tracee) < (PlTracee *)(stop)->tracees->data + (stop)->tracees->len; (tracee)++)

/** A work that is put off sets its error too, for when the last try has failed. */
typedef enum { PL_WORK_FAILED, PL_WORK_DONE, PL_WORK_PUT_OFF } PlWorkOutcome;

/** Runs in the tracer, which shares our descriptors but not our memory. It gives back only @result. */
typedef PlWorkOutcome (*PlWorkFunction)(PlStop *stop, gconstpointer data, gint64 *result, GError **error);

typedef struct {
    PlWorkFunction run;
    gconstpointer data;
    guint32 metrics; /**< Those that the agent is to record, which bear on its system calls. */
} PlStoppedWork;

/** What the stops have done to the process. Each adds to it. */
typedef struct {
    gint64 longest_us;
    gboolean has_interrupted; /**< A system call has failed with EINTR, as it could not be repeated... */
    long interrupted_call;    /**< ...and this was its number. */
} PlStopToll;

/** Stops @process for @work, and again while that is put off. The caller must have no other thread. */
gboolean pl_stop_for(const PlProcess *process, PlStoppedWork work, gint64 *result, PlStopToll *toll,
                     GError **error);

/** Whether some thread is at an address from @start up to @end. */
gboolean pl_stop_is_inside(const PlStop *stop, guint64 start, guint64 end);
/** Whether a signal handler may return to one; in @tracee, or in any thread if that is NULL. */
gboolean pl_stop_may_return_to(const PlStop *stop, const PlTracee *tracee, guint64 start, guint64 end);
