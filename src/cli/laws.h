/* laws.h: infers laws and prints them after the findings, for `infer` and `run`. */
#pragma once

#include "analysis/findings/ledger.h"

#include <stdio.h>

/** --json, --top and the other options that pl_cli_print_laws() obeys. */
extern const GOptionEntry pl_law_options[];

/** Infers laws from @all (PlCalls *), costliest function first, and prints them on @out after the findings of
 * @ledger. @metrics limits which (NULL for all). Text shows only the top functions, and no others are
 * inferred unless @want_all. Returns the laws, which the caller frees. Fails if there can be none, unless
 * findings are all that is wanted. */
GPtrArray *pl_cli_print_laws(FILE *out, const GPtrArray *all, const PlLedger *ledger, char *const *metrics,
                             gboolean want_all, GError **error);

/** Infers every law, in the same order, and prints only progress. */
GPtrArray *pl_cli_infer_laws(const GPtrArray *all, char *const *metrics, GError **error);

/** The progress line of any inference. */
void pl_cli_show_inference(guint done, guint total);
