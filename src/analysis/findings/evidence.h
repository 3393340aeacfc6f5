/* evidence.h: what the probes know of the costly accounts: where their functions are, how often each caller
 * called, their totals in each run, and whether their calls have a trend. */
#pragma once

#include "analysis/findings/ledger.h"
#include "analysis/graph/graph.h"

/** @ledger has been charged with @input alone. */
gboolean pl_ledger_add_evidence(PlLedger *ledger, PlProfiled input, GError **error);
