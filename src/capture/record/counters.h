/* counters.h: what the kernel offers of the processor's counters. */
#pragma once

#include "guest/wire/session.h"

#define PL_PMU_FOLDER "/sys/bus/event_source/devices"

/** Why an agent could not read them, or NULL. */
const char *pl_counters_obstacle(void);

/** Fills in the type of each kind of core's PMU in @folder. A processor that is not hybrid has none such. */
void pl_counters_list_pmus(const char *folder, uint32_t types[PL_MAX_CORE_KINDS]);
