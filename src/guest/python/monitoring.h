/* SPDX-License-Identifier: MIT
 * monitoring.h: hears of calls from 3.12 on, through sys.monitoring (PEP 669). A function that is not
 * selected, or is retired, has its events switched off and then costs nothing. */
#pragma once

/** Returns NULL, or why it cannot be done. */
const char *pl_py_monitoring_start(void);
