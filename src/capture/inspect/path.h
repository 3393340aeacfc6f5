/* path.h: features that the user names with --feature.
 *
 *   feature = "len(" path ")" | "sum(" path ")" | "type(" path ")" | "distance(" path "," path ")" | path
 *   path    = "*" path | "(" TYPE "*" ")" path | start { "." NAME | "->" NAME | "[" NUMBER "]" }
 *   start   = PARAMETER | "::" GLOBAL | "(" path ")" */
#pragma once

#include "capture/inspect/value.h"

/** Adds the feature that @text describes, under that name. */
gboolean pl_path_add(PlPlanBuilder *builder, const GArray *parameters, const char *text, GError **error);
