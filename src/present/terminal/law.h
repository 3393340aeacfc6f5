/* law.h: a law as `infer` and `run` show it. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

#define PL_BOLD "\033[1m"
#define PL_PLAIN "\033[0m"

typedef struct {
    gboolean plot;
    gboolean intervals; /**< List each coefficient's 95% interval. */
    gboolean colour;
} PlTerminalStyle;

/** Appends @law to @text. @calls are those that it was inferred from; if NULL, there is no plot. */
void pl_terminal_law(GString *text, const PlLaw *law, const PlCalls *calls, PlTerminalStyle style);

/** The same in one line, for a law that explains nothing. */
void pl_terminal_law_title(GString *text, const PlLaw *law, const PlCalls *calls, PlTerminalStyle style);

/** The cost of all the calls that @calls stands for. */
double pl_total_cost(const PlCalls *calls, const PlColumn *metric);
