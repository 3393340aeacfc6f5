/* probe_map.h: what the agents' code at an address stands for, from their code log.
 *
 * Its entries are known by address alone, and the latest wins. Two processes clash only if they have the
 * agent at one address and fill the same stub differently, and then a few stacks end early. */
#pragma once

#include "capture/sample/address_space.h"
#include "guest/wire/session.h"

typedef struct PlProbeMap PlProbeMap;

PlProbeMap *pl_probe_map_new(const PlSession *session);
void pl_probe_map_free(PlProbeMap *map);

/** Takes in the new entries. Now and then forgets older ones that are in none of @spaces, a table of
 * PlAddressSpace. */
void pl_probe_map_update(PlProbeMap *map, GHashTable *spaces);

/** The return address of the stub that holds @pc, or 0. */
guint64 pl_probe_map_stub(const PlProbeMap *map, guint64 pc);

/** Whether @pc is in a trampoline. Sets @original to the program's instruction that it is a copy of, or to 0
 * where the call is being counted. */
gboolean pl_probe_map_trampoline(const PlProbeMap *map, guint64 pc, guint64 *original);
