/* explain.h: an explanation as `explain` prints it. */
#pragma once

#include "analysis/explain/explanation.h"

char *pl_explanation_text(const PlExplanation *explanation);

/** The sentence that describes step @index of the path, without the function's name, and the one that sums
 * up.
 */
char *pl_step_text(const PlExplanation *explanation, guint index);
char *pl_conclusion_text(const PlExplanation *explanation);
