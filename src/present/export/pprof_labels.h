/* pprof_labels.h: turns the features of one function's calls into the labels of pprof's samples.
 *
 * The format repeats every label in every sample, and a function may have hundreds of features. Of so many,
 * those that never vary are given once, in a comment. */
#pragma once

#include "present/export/pprof_stream.h"

typedef struct PlPprofLabels PlPprofLabels;

/** Chooses the features of @calls, and writes the comment. Borrows both arguments. */
PlPprofLabels *pl_pprof_labels_new(PlPprofStream *stream, const PlCalls *calls);
void pl_pprof_labels_free(PlPprofLabels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlPprofLabels, pl_pprof_labels_free)

/** Gives @sample the labels of @row. They last until the next call. */
void pl_pprof_labels_attach(PlPprofLabels *labels, size_t row, Pprof__Sample *sample);
