/* SPDX-License-Identifier: MIT
 * texts.h: turns the program's strings into ids that the recorder can read back. */
#pragma once

#include "guest/agent/session.h"

/** The id of @text, or 0 if it is NULL or there is no room. Labels get only half of the room, so that a flood
 * of them cannot keep names out. */
uint32_t pl_text_id(const char *text, bool is_label);

/** The same for the name of a feature that comes after the one whose name has the id @previous. */
uint32_t pl_text_id_after(uint32_t previous, const char *name);
