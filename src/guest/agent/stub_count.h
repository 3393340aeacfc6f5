/* SPDX-License-Identifier: MIT
 * stub_count.h: how many return addresses can be given a stub. A power of two; read by assembly too. */
#pragma once

#define PL_STUBS 32768
