/* paths.h: the paths through the call graph to what changed. */
#pragma once

#include "present/report/contents.h"

#include <jansson.h>

json_t *pl_html_path(const PlExplanation *explanation);

/** Adds the key "paths" to @data, with one for each of the costliest functions whose time changed. */
gboolean pl_html_add_paths(json_t *data, const PlReport *report, GError **error);
