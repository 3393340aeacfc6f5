/* pprof_stream.h: writes a gzipped pprof profile part by part.
 *
 * Protocol buffers that follow one another read as one, with their lists joined. So each string, function,
 * location and sample goes out as a profile of its own, and only the tables of ids stay in memory. */
#pragma once

#include "data/profile/stacks.h"
#include "pprof.pb-c.h"

#include <stdio.h>

/** Every location lies in the mapping with this id. */
enum { PL_PPROF_MAPPING = 1 };

typedef struct PlPprofStream PlPprofStream;

PlPprofStream *pl_pprof_stream_new(FILE *out);
/** Ends the compressed stream, and frees @stream. */
void pl_pprof_stream_close(PlPprofStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlPprofStream, pl_pprof_stream_close)

void pl_pprof_put(PlPprofStream *stream, const Pprof__Profile *part);

/** The index of @text, which is written if it is new. */
guint pl_pprof_string(PlPprofStream *stream, const char *text);

/** The ids (uint64_t) of the locations of the stack that ends in @frame, innermost first. Those that are new
 * are written. */
GArray *pl_pprof_stack(PlPprofStream *stream, const PlStackFrame *frame);
