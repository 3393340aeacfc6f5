/* SPDX-License-Identifier: MIT
 * Reports Python's calls to the agent. The agent loads this file itself once the interpreter is initialised,
 * so it is no module, and needs nothing in the program's path or environment. */
#include "guest/python/agent.h"
#include "guest/python/allocations.h"
#include "guest/python/calls.h"
#include "guest/python/frame_hook.h"
#include "guest/python/generators.h"
#include "guest/python/monitoring.h"
#include "guest/wire/metric.h"

PlAgent pl_agent;

__attribute__((visibility("default"))) const char *perflaw_extension_start(const PlAgent *given)
{
    if (given->version != PL_EXTENSION_VERSION)
        return "perflaw-python.so is from another build; build perflaw again";
    const char *refusal = pl_py_layout_choose();
    if (refusal || !Py_IsInitialized())
        return refusal;
    pl_agent = *given;
    if (!pl_py_functions_start() || !pl_py_calls_start())
        return "this Python has no room for another tool's data; turn a debugger or a profiler off";
    if ((refusal = pl_py.minor_version == 11 ? pl_py_frame_hook_start() : pl_py_monitoring_start()))
        return refusal;
    pl_py_generators_start();
    if (pl_agent.metrics & PL_METRIC_BIT(PL_METRIC_ALLOC))
        pl_py_allocations_start();
    return NULL;
}
