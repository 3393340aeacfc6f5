/* region_marker.h: finds the trace that perflaw.h leaves in a binary. */
#pragma once

#include "capture/inspect/binary.h"

/** The section that the agent is to fill. It is empty if @binary was built without the header. */
PlRange pl_region_marker_section(const PlBinary *binary);
