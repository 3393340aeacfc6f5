/* slabs.h: reads the threads' slabs, and frees those of processes that have gone. */
#pragma once

#include "capture/record/recording.h"

/** Takes in the finished calls, and tells the agents how crowded the processors are. */
void pl_slabs_drain(PlRecording *recording);

/** Brings the counts of all arcs, sites and functions up to date. */
void pl_slabs_sum_counters(PlRecording *recording);

/** Has sparsely measured arcs choose their rate anew, in case their calls have become rare and slow. */
void pl_slabs_poke(PlRecording *recording);

/** Stores what the threads that live on have done in their runs so far. Returns the set of those runs'
 * numbers. */
GHashTable *pl_slabs_close_interval(PlRecording *recording);

/** Frees the slabs that the process @pid had before it executed another program. */
void pl_slabs_release_process(PlRecording *recording, guint32 pid);

/** Frees the slabs of all processes that have ended. */
void pl_slabs_release_ended(PlRecording *recording);
