/* SPDX-License-Identifier: MIT
 * requests.h: asks the recorder, and waits for its answer. */
#pragma once

#include "guest/agent/session.h"

/** The answer to a request of a @kind that has a path and a number. 0 if there is none. */
uint32_t pl_request(PlRequestKind kind, const char *path, uint64_t number);

/** The plan of the object at @path, which is "" for the program. NULL if there is none. */
const PlPlan *pl_request_plan(const char *path, uint64_t dynamic);

/** The site called by the text @name, which is defined at @location. 0 if there is none. */
uint32_t pl_request_site(uint32_t name, PlNamedKind kind, const char *location);

/** The number of the run of the program at @path with @argv. 0 if there is none. */
uint32_t pl_request_run(const char *path, char *const *argv);
