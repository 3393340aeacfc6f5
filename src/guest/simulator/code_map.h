/* code_map.h: which file is loaded where, and at which addresses the recorder wants calls counted. */
#pragma once

#include "guest/simulator/core.h"

/** The simulator's side of a PlSite. */
typedef struct {
    struct PlCountedArc *last_arc;  /**< that of its latest call, or NULL */
    uint64_t indexed_calls;         /**< those begun in this process */
    struct PlCountedArc *first_arc; /**< NULL until it is called. */
    uint16_t function;
    bool is_library, has_asked_for_features;
    bool is_passed_over; /**< It is a stub that leads to a function which is counted itself. */
    uint64_t bias;       /**< of its object */
} PlSimulatedSite;

extern PlSimulatedSite pl_simulated_sites[PL_MAX_SITES];

/** Asks the recorder about the file that the code at @address is from, unless that is known. Returns its
 * path, or NULL. */
const char *pl_code_map_learn(Addr address);

/** The site that starts at @address, or PL_NO_SITE. */
uint32_t pl_code_map_site_at(Addr address);

/** The location (see guest/wire/plan.h) of @address, or 0 if it is in no known object. */
uint64_t pl_code_map_locate(Addr address);

void pl_code_map_forget(Addr start, SizeT size);
