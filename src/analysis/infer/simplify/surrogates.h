/* surrogates.h: words the conditions of a law in fewer or more telling features (surrogate splits). No call
 * changes its case. */
#pragma once

#include "analysis/infer/search/leaf.h"

/** A search takes whichever of several equal cuts it meets first, often a flag that only follows from a kind.
 */
void pl_use_surrogates(GPtrArray *leaves);
