/* SPDX-License-Identifier: MIT
 * arguments.h: the features of a PHP call. They are read straight from the engine's memory, so no __get(),
 * count() or other code of the program runs, and nothing is allocated. */
#pragma once

#include "guest/wire/extension.h"

#include <php.h>

/** Gives the call @id the features of @frame, which has just been entered. */
void pl_php_read_arguments(const PlRegionApi *api, uint64_t id, zend_execute_data *frame);
