/* SPDX-License-Identifier: MIT
 * announcements.h: takes a site without waiting for the recorder; see guest/wire/announcements.h. */
#pragma once

#include "guest/agent/session.h"

/** A new site for the text @name, which is defined at @location. 0 if the recorder must be asked. */
uint32_t pl_announce_site(uint32_t name, const char *location);
