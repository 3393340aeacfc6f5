/* law_names.h: finds the functions that the short names in a law file stand for. */
#pragma once

#include <glib.h>

/** Gives each of @contracts (PlContract *) that has a short name the full one, from @names (char *). If
 * several fit, it says which and leaves the contract as it is. Then it notes their names, to be shown. */
void pl_cli_expand_law_names(const GPtrArray *contracts, const GPtrArray *names);

/** The same, with the names of @functions (PlCalls *). */
void pl_cli_expand_law_names_from_calls(const GPtrArray *contracts, const GPtrArray *functions);
