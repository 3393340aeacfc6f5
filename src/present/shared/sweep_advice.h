/* sweep_advice.h: the command that would show how a program's cost grows, worked out from one of its runs. */
#pragma once

#include "analysis/findings/ledger.h"

/** A sentence, a line feed and a command that starts with two spaces. The caller frees it. */
char *pl_sweep_advice(const PlLedger *ledger, const PlRun *run);
