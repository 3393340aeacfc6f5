/* file_limits.h: the newest version of law files, and the most that one may hold. */
#pragma once

enum {
    PL_LAW_FILE_VERSION =
        3, /**< 2 added the `yardstick` line, and 3 added min(n, m), 2^n, `untestable` and totals. */
    PL_LAW_FILE_MAX_BYTES = 16 << 20,
    PL_LAW_FILE_MAX_CASES = 256,   /**< In one law. */
    PL_LAW_FILE_MAX_FEATURES = 64, /**< In the conditions of one case, and in one list of ranges seen. */
    PL_LAW_FILE_MAX_TERMS = 32,    /**< In one formula, multiplied out. */
    PL_LAW_FILE_MAX_NESTING = 16,
};
