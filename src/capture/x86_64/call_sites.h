/* call_sites.h: finds the direct calls of a function, and where their arguments came from. */
#pragma once

#include "capture/x86_64/image.h"

/** From the start of each function to a GArray of the addresses (uint64_t) of a few of its calls and tail
 * calls. Bytes that only look like one are among them. */
GHashTable *pl_call_sites_index(const PlImage *image);

/** The instructions that run straight into the call at @site in @caller. NULL if no instruction starts there.
 */
GArray *pl_call_site_approach(const PlImage *image, PlRange caller, uint64_t site);

/** The instruction that last set a register. */
typedef struct {
    enum { PL_DEFINED_OTHERWISE, PL_DEFINED_BY_COPY, PL_DEFINED_BY_LOAD } kind;
    uint64_t address;
    unsigned source; /**< DWARF's number for the register that it copies, or for the base of its load. */
    int64_t offset;
} PlDefinition;

/** For the register with DWARF's @number, as it is @before the instruction at that address in @approach. */
PlDefinition pl_call_site_definition(const GArray *approach, unsigned number, uint64_t before);
