/* plot.h: a small scatter plot in Braille characters, of cost against the feature that matters most. */
#pragma once

#include "data/law/law.h"
#include "data/profile/calls.h"

/** The numeric feature along which @law's predictions change most, or NULL. */
const PlColumn *pl_main_feature(const PlLaw *law, const PlCalls *calls);

/** Appends the plot, if @law has such a feature. With @colour, each case has its own. */
void pl_plot_law(GString *text, const PlLaw *law, const PlCalls *calls, gboolean colour);
