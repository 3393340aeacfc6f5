/* pool.h: joins the calls of several inputs. Each row keeps its weight, so an input counts for as many
 * calls as it stands for. */
#pragma once

#include "data/profile/calls.h"

/** Takes the PlCalls of all @inputs (each a GPtrArray from pl_calls_array_new(), left empty), and returns one
 * for each function. A column that an input lacks is missing in its rows.
 * Every input must have its runs. The result shares all of them, input by input. */
GPtrArray *pl_pool_inputs(const GPtrArray *inputs, GError **error);
