/* allowances.h: what the calls behind a law show about its flaws and about the machine. A later check allows
 * for both. */
#pragma once

#include "analysis/check/contract_test.h"

/** Adds offsets and a swing to @contract, the test's own, and marks it if it cannot be tested, from the calls
 * that its law was inferred from. */
void pl_find_allowances(const PlContractTest *test, PlContract *contract);
