/* abbreviate.h: leaves scopes, template arguments and parameters out of a demangled C++ or Rust name. */
#pragma once

#include <glib.h>

/** What an abbreviation keeps. The types that it keeps lose their own scopes. */
typedef struct {
    guint scopes;    /**< named parts, from the right, the function's own included */
    guint arguments; /**< of each template, from the left */
    guint nesting;   /**< levels of template arguments within those, and within parameters */
    gboolean parameters;
} PlNameDetail;

/** A name split at its scopes. It borrows the name. */
typedef struct PlSplitName PlSplitName;

/** NULL if @name does not read as a function's, as a command line or a benchmark's title does not. */
PlSplitName *pl_split_name_new(const char *name);
void pl_split_name_free(PlSplitName *name); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlSplitName, pl_split_name_free)

/** With @mark before any suffix, such as ".part". The caller frees it. */
char *pl_abbreviate(const PlSplitName *name, PlNameDetail detail, const char *mark);
