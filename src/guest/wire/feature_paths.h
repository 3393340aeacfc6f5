/* SPDX-License-Identifier: MIT
 * feature_paths.h: how far the extensions search an argument for features, and how they spell the names. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum { PL_MOST_OBJECTS_DEEP = 2, PL_MOST_OBJECTS = 16, PL_FEATURE_PATH_SIZE = 120 };

/** False if the three parts do not fit in PL_FEATURE_PATH_SIZE bytes. */
static inline bool pl_join_path(char *path, const char *first, const char *second, const char *third)
{
    bool fits = strlen(first) + strlen(second) + strlen(third) < PL_FEATURE_PATH_SIZE;
    if (fits)
        stpcpy(stpcpy(stpcpy(path, first), second), third);
    return fits;
}
