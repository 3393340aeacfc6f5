/* shape.h: shapes: `is O(g)` breaks when cost / g has risen by more than the tolerance and is still rising at
 * the largest inputs. One step, as at a cache cliff, is a constant factor and passes. */
#pragma once

#include "analysis/check/contract_test.h"

void pl_check_shape(PlContractTest *test, const PlBatch *batch);
