/* csv.h: writes calls as the table that `infer` reads. */
#pragma once

#include "profile/calls.h"

#include <stdio.h>

/** One row for each call in @all (PlCalls *), and one column for each metric and feature of any of them. */
void pl_export_csv(FILE *out, const GPtrArray *all);
