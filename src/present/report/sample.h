/* sample.h: the calls that a page has room for. */
#pragma once

#include "data/profile/calls.h"

/** A weighted sample of the @calls that have a value for @metric, packed into about @bytes. It always has
 * some calls, among them the costliest, and the features named in @needed (const char *). Other features come
 * as room allows. The caller frees the text. */
char *pl_html_sample(const PlCalls *calls, const PlColumn *metric, const GPtrArray *needed, size_t bytes);
