/* predict_call.h: `predict` for one call. */
#pragma once

#include <glib.h>

typedef struct {
    const GArray *levels; /**< double: the quantiles wanted. */
    const char *budget;   /**< As typed; NULL to predict the cost. */
    gboolean json;
} PlPredictOptions;

/** Prints what each of @laws (PlLaw *) says about @inputs, words such as n=1000, or else why it cannot.
 * Returns FALSE, perhaps with no @error, if none had an answer. */
gboolean pl_cli_predict_call(const GPtrArray *laws, char **inputs, PlPredictOptions options, GError **error);
