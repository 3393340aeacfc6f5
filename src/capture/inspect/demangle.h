/* demangle.h: from symbols to the names in the source. */
#pragma once

#include <glib.h>

/** The length of @symbol without the suffixes that compilers give to clones and parts of a function. */
size_t pl_symbol_stem_length(const char *symbol);

/** Whether @symbol has the suffix ".@word". */
gboolean pl_symbol_has_suffix(const char *symbol, const char *word);

/** The qualified source name of @symbol, with its parameter types if @with_parameters. */
char *pl_symbol_source_name(const char *symbol, gboolean with_parameters);

/** Whether @symbol, whose source name is @name, is defined by Rust's standard library. */
gboolean pl_symbol_is_standard(const char *symbol, const char *name);

/** @name less all its template arguments. */
char *pl_name_without_templates(const char *name);

/** The name that a programmer writes to call @symbol, where glibc's headers put another in its place: sscanf
 * for
 * __isoc99_sscanf, read for __read_chk, and stat for stat64. Any other comes back as it is. */
char *pl_symbol_written_name(const char *symbol);

/** What the function may be called that an earlier release stored as @name, which left the symbols of Fortran
 * as they were, and the brackets of Rust's newer mangling. */
char *pl_name_respelt(const char *name);
