/* metric.h: the names and units of the metrics that perflaw knows. */
#pragma once

#include "guest/wire/metric.h"

#include <glib.h>

const char *pl_metric_name(PlMetric metric);
/** "ns", "B", or "" for a count. */
const char *pl_metric_unit(PlMetric metric);
/** Finds @name in any letter case. @metric may be NULL. */
gboolean pl_metric_find(const char *name, PlMetric *metric);

/** @name for a feature: with "arg." before it if a table would take it for a metric, a function or a weight.
 */
char *pl_feature_name_apart(const char *name);
