/* findings.h: the first screen of `run` and `infer`: what is slow, and whether it will get worse. */
#pragma once

#include "analysis/findings/findings.h"
#include "present/terminal/law.h"

enum { PL_MOST_FINDINGS_SHOWN = 5 };

/** Whether a finding gets more than its headline, and so has a use for its law. */
gboolean pl_finding_is_told_in_full(const GArray *findings, guint index);

/** Appends @findings, which are of @ledger. @laws has the laws of time (PlLaw *) by function. */
void pl_terminal_findings(GString *text, const PlLedger *ledger, const GArray *findings, GHashTable *laws,
                          PlTerminalStyle style);
/** Only the lines after the last finding: what the other functions hold, and how to learn the growth. */
void pl_terminal_findings_ending(GString *text, const PlLedger *ledger, const GArray *findings);
