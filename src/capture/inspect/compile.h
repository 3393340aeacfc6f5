/* compile.h: compiles what is known of one function into its feature plan. */
#pragma once

#include "capture/inspect/feature.h"
#include "capture/inspect/functions.h"

/** How many features the search takes for one function, unless told otherwise. */
enum { PL_FEATURE_BUDGET = 400 };

/** A feature that the user asks for. It need fit only some of the functions. */
typedef struct {
    const char *text;
    gboolean has_fitted;
    char *complaint; /**< Why it did not fit the first function; the caller frees it. */
} PlWantedFeature;

/** @wanted (PlWantedFeature) may be NULL. */
PlFeaturePlan *pl_features_compile(PlBinary *binary, const PlFunction *function, GArray *wanted,
                                   guint budget);
