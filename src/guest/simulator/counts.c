#include "guest/simulator/counts.h"

PlRunningCounts pl_counts;
