/* unwind.h: from a sample's registers and stack to the calls that were under way, by DWARF's frame rules. */
#pragma once

#include "capture/sample/probe_map.h"

enum { PL_MOST_FRAMES = 1024 };

/** An instruction. Without a file, @address is one of the marks below. */
typedef struct {
    const PlCodeFile *file;
    guint64 address;
} PlSpot;

enum { PL_SPOT_UNKNOWN, PL_SPOT_PROBES, PL_SPOT_TRUNCATED };

/** Fills @spots, innermost first, and returns how many: at least one. The agent's frames are left out, but a
 * sample in its code starts with PL_SPOT_PROBES. */
guint pl_unwind(const PlSpace *space, const PlProbeMap *probes, const PlSample *sample,
                PlSpot spots[PL_MOST_FRAMES]);
