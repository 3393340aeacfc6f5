/* SPDX-License-Identifier: MIT
 * agent.h: the agent that loaded this extension. Everything here runs with the GIL held. */
#pragma once

#include "guest/wire/extension.h"

extern PlAgent pl_agent;
