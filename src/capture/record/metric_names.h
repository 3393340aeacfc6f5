/* metric_names.h: the names of the metrics that the agent measures. */
#pragma once

#include "guest/wire/metric.h"

#include <glib.h>

const char *pl_metric_name(PlMetric metric);
/** Finds @name in any letter case. */
gboolean pl_metric_find(const char *name, PlMetric *metric);
