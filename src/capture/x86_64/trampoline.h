/* trampoline.h: turns targets and their detours into the plan that the agent applies. */
#pragma once

#include "capture/x86_64/detour.h"

/** The plan for the @targets that were not refused. @header gives all but the counts and the unwind table. */
GBytes *pl_trampolines_plan(const PlImage *image, const GArray *targets, PlPlan header);
