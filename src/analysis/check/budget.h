/* budget.h: budgets: for every call, or for a percentile. */
#pragma once

#include "analysis/check/contract_test.h"

void pl_check_budget(PlContractTest *test, const PlBatch *batch);
