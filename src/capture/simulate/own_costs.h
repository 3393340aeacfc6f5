/* own_costs.h: what each function did by itself in a simulated process: its instructions, and the bytes that
 * it loaded. Its calls into libraries count as its own. */
#pragma once

#include "capture/record/recording.h"
#include "guest/wire/simulation.h"

/** Stores those in the @totals of one slab, whose @arcs (PlArcSum *, or NULL) were made in @run. */
void pl_own_costs_store(PlRecording *recording, const PlExactTotals *totals, const GPtrArray *arcs,
                        guint32 run);
