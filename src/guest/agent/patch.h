/* SPDX-License-Identifier: MIT
 * patch.h: writes and removes patches. */
#pragma once

#include "guest/agent/session.h"

#pragma GCC visibility push(hidden)
/** See PlResident. */
extern uint32_t pl_patchers;
#pragma GCC visibility pop

/** Applies @plan, but for its retired probes, to the object loaded at @bias, in which no thread may be
 * running yet. Returns its area, or NULL if it has none. */
char *pl_patch_object(const PlPlan *plan, uint64_t bias);

/** Only makes the area, for the recorder to write the patches. */
char *pl_patch_prepare(const PlPlan *plan, uint64_t bias);

bool pl_patch_has_hook(PlHook hook);
bool pl_patch_has_probes(void);

/** Gives @probe's function its own first bytes back or, where other patches lie among them, leads its calls
 * past the counting. Other threads may be running it. */
PL_RARE void pl_patch_remove(const PlProbe *probe);
