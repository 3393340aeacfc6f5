/* compiler.h: runs the user's compiler, on the originals or on copies. See guest/wire/copies.h. */
#pragma once

#include "capture/instrument/command.h"

#include <sys/stat.h>

/** A temporary folder of copies. */
typedef struct PlCopies PlCopies;

PlCopies *pl_copies_new(GError **error);
void pl_copies_free(PlCopies *copies); /**< Removes the folder. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCopies, pl_copies_free)

/** Has the compiler read @text in place of the file at @original. */
gboolean pl_copies_put(PlCopies *copies, const char *original, const char *text, gssize length,
                       GError **error);

/** Runs @words on the copies, or on the originals if @copies is NULL. Sets @diagnostics to what they print on
 * standard error. Their standard output goes to @output, or is left as it is if that is NULL. Fails unless
 * they succeed. */
gboolean pl_copies_compile(const PlCopies *copies, char **words, char **output, char **diagnostics,
                           GError **error);

/** How the compiler sees one source. */
typedef struct {
    char **options;        /**< With these, libclang sees it alike. */
    gboolean has_cxx11;    /**< It is C++11 or later. */
    gboolean reads_copies; /**< FALSE for a compiler that is linked statically. */
} PlSourceDialect;

/** Asks the compiler about the word at @source. The caller frees the options. */
gboolean pl_copies_ask_dialect(PlCopies *copies, const PlCompileCommand *command, guint source,
                               PlSourceDialect *dialect, GError **error);
