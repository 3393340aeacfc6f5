/* rewriting.h: the instrumented copies of the sources of one command, and of their headers.
 *
 * A source's copy is a prologue, the declarations of all entry functions, its own text, and the definitions
 * of those that it calls. A header has one copy for all the sources. */
#pragma once

#include "capture/instrument/compiler.h"
#include "capture/instrument/options.h"

typedef struct PlRewriting PlRewriting;

/** @options are borrowed. */
PlRewriting *pl_rewriting_new(const PlInstrumentOptions *options);
void pl_rewriting_free(PlRewriting *rewriting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlRewriting, pl_rewriting_free)

/** Parses the source at @path, and marks what matches in it. Fails if libclang cannot make sense of it. */
gboolean pl_rewriting_add_source(PlRewriting *rewriting, const char *path, const PlSourceDialect *dialect,
                                 GError **error);

gboolean pl_rewriting_has_regions(const PlRewriting *rewriting);

gboolean pl_rewriting_write(PlRewriting *rewriting, PlCopies *copies, GError **error);
