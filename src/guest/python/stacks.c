/* SPDX-License-Identifier: MIT */
#include "guest/python/stacks.h"

#include "guest/python/agent.h"

/* A recursion can be a million frames deep, so each search has a bound. */
enum { MOST_FRAMES_TO_CALLER = 16, MOST_FRAMES = 4 * PL_MOST_CONTEXT_DEPTH };

uint32_t pl_py_nearest_site(const PlPyFrame *frame)
{
    uint32_t site = 0;
    for (unsigned i = 0; frame && !site && i < MOST_FRAMES_TO_CALLER; i++, frame = pl_py_outer_frame(frame))
        site = pl_py_known_site(pl_py_frame_code(frame));
    return site;
}

/* Only the frames that can be reached from the current one are sure to be alive. @frame is not among them
 * once it has returned to the frame hook, and the current one is then its caller. */
static const PlPyFrame *frames_around(const PlPyFrame *frame)
{
    const PlPyFrame *current = pl_py_current_frame(PyThreadState_Get()), *each = current;
    for (unsigned i = 0; each && i < MOST_FRAMES; i++, each = pl_py_outer_frame(each))
        if (each == frame)
            return pl_py_outer_frame(each);
    return current;
}

uint64_t pl_py_sample(uint32_t site, const PlPyFrame *frame)
{
    if (!pl_agent.sample)
        return UINT64_MAX;
    uint32_t sites[PL_MOST_CONTEXT_DEPTH + 1] = { site }, depth = site != 0;
    frame = frame ? frames_around(frame) : NULL;
    for (unsigned i = 0; frame && depth <= PL_MOST_CONTEXT_DEPTH; i++, frame = pl_py_outer_frame(frame)) {
        sites[depth] = i < MOST_FRAMES ? pl_py_known_site(pl_py_frame_code(frame)) : PL_SITE_TRUNCATED;
        depth += sites[depth] != 0;
        if (i == MOST_FRAMES)
            break;
    }
    return pl_agent.sample(sites, depth);
}
