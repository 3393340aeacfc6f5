/* symbolise.h: names the functions, inlined ones too, and the source lines of unwound stacks. */
#pragma once

#include "profile/stacks.h"
#include "sample/unwind.h"

/** Adds to @stacks the samples in @counts, a table from a GBytes of PlSpot to a number. */
void pl_symbolise(GHashTable *counts, PlStacks *stacks);
