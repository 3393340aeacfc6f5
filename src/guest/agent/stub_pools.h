/* SPDX-License-Identifier: MIT
 * stub_pools.h: how many return addresses can be given a stub. Powers of two; read by assembly too. */
#pragma once

#define PL_STUBS 32768
#define PL_LIBUNWIND_STUBS 8192
