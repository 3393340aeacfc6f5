/* pattern.h: what -f takes: a source name, a mangled name or a glob, then perhaps "@" and a library's glob.
 */
#pragma once

#include "capture/inspect/binary.h"

typedef struct {
    char *text;    /**< as typed */
    char *name;    /**< before the "@" */
    char *library; /**< after it, or NULL */
    gboolean is_glob;
    gboolean is_for_programs_only;
    gboolean has_matched; /**< set by pl_functions_match() */
} PlPattern;

/** An array that owns a PlPattern for each of @texts. */
GPtrArray *pl_patterns_new(const char *const *texts);

gboolean pl_pattern_covers(const PlPattern *pattern, const PlBinary *binary);

/** Whether it matches @name or, if @in_any_scope, what follows any "::" in it. */
gboolean pl_pattern_matches(const PlPattern *pattern, const char *name, gboolean in_any_scope);

/** The same for the other ways of writing @name, if it is that of a Rust trait's method. */
gboolean pl_pattern_matches_rust_path(const PlPattern *pattern, const char *name, gboolean in_any_scope);

/** A word that every matching symbol holds, mangled or not; "" if none is known. */
char *pl_pattern_needle(const PlPattern *pattern);
