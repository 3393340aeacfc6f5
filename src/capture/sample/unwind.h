/* unwind.h: from a sample's registers and stack to the calls that were under way, by DWARF's frame rules. */
#pragma once

#include "capture/sample/probe_map.h"

enum { PL_MOST_FRAMES = 1024 };

/** An instruction. Without a file, @address is one of the pseudo-frames below. */
typedef struct {
    const PlCodeFile *file;
    guint64 address;
} PlCodeAddress;

enum { PL_PSEUDO_UNKNOWN, PL_PSEUDO_PROBES, PL_PSEUDO_TRUNCATED };

/** Fills @frames, innermost first, and returns how many: at least one. The agent's frames are left out, but a
 * sample in its code starts with PL_PSEUDO_PROBES. */
guint pl_unwind(const PlAddressSpace *space, const PlProbeMap *probes, const PlSample *sample,
                PlCodeAddress frames[PL_MOST_FRAMES]);
