/* runs.h: follows each program that is executed from its start to its end. See guest/wire/runs.h. */
#pragma once

#include "capture/record/recording.h"

/** The first run is the command's, which is there even if it never loads the agent. */
enum { PL_COMMAND_RUN = 1 };

typedef struct PlRuns PlRuns;

PlRuns *pl_runs_begin_recording(void);
void pl_runs_free(PlRuns *runs);

/** Process @pid is about to execute @command. All runs from now on get @features (PlPair) too, which are
 * borrowed, and may be NULL. */
void pl_runs_begin_command(PlRecording *recording, guint32 pid, char **command, const GArray *features);

/** The wall time of the longest run since then. */
double pl_runs_longest_ns(const PlRecording *recording);

/** Answers @request, of the program at @path, with the number of a new run. */
guint32 pl_runs_begin(PlRecording *recording, const PlRequest *request, const char *path);

/** Ends the run of process @pid, and gives its @status to those that the process ran before. */
void pl_runs_end_process(PlRecording *recording, guint32 pid, int status);

/** Ends the runs that have exited or vanished; the @last time, all of them. */
void pl_runs_collect(PlRecording *recording, gboolean last);

/** @number if the open profile holds that run, and otherwise the command's. */
guint32 pl_runs_in_profile(const PlRecording *recording, guint32 number);

/** Stores the part of each open run that lies in the open interval of a rotated recording. */
void pl_runs_close_interval(PlRecording *recording);

/** Puts the open runs in the next profile. So it does with those that have ended but are in the set @running,
 * as their forked children go on. */
void pl_runs_begin_interval(PlRecording *recording, GHashTable *running);
