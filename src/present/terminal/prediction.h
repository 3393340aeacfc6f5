/* prediction.h: what a law says of one call, for people and for scripts. The caller frees each result. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

#include <jansson.h>

enum { PL_PREDICTION_JSON_VERSION = 1 };

typedef struct {
    const PlLaw *law;
    const PlCalls *call;  /**< One row, with the features given. Unless @unknown is set, a case covers it. */
    const GArray *levels; /**< double: the quantiles wanted. */
    const char *unknown;  /**< The feature whose largest value within @budget is wanted; NULL for the cost. */
    double budget;
} PlPrediction;

char *pl_prediction_text(const PlPrediction *prediction);
json_t *pl_prediction_json(const PlPrediction *prediction);

/** "p05", "p99.9" */
char *pl_level_name(double level);
