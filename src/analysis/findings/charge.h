/* charge.h: the rules by which one profile's time goes to the accounts of a ledger. */
#pragma once

#include "analysis/findings/ledger.h"
#include "analysis/graph/graph.h"

/** Adds the profile of @input, whose graph @samples have corrected. */
gboolean pl_ledger_charge(PlLedger *ledger, PlProfiled input, const PlStacks *samples, GError **error);
