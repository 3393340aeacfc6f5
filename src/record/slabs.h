/* slabs.h: reads the threads' slabs, and frees those of processes that have gone. */
#pragma once

#include "record/recording.h"

/** Takes in the finished calls. */
void pl_slabs_drain(PlRecording *recording);

/** Brings the counts of all arcs, sites and functions up to date. */
void pl_slabs_census(PlRecording *recording);

/** Has sparsely measured arcs choose their pace anew, in case their calls have become rare and slow. */
void pl_slabs_poke(PlRecording *recording);

/** Frees the slabs of the process @pid; with 0, those of all that have ended. */
void pl_slabs_release(PlRecording *recording, guint32 pid);
