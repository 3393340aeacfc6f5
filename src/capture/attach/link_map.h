/* link_map.h: the objects that a running process has loaded, and the files that they came from. */
#pragma once

#include "capture/attach/process.h"

/** The start of the dynamic loader's struct link_map. */
typedef struct {
    guint64 address; /**< of the struct itself */
    guint64 bias, dynamic;
} PlLink;

/** The PlLink in the list whose struct r_debug is at @state, the program's first. Unless the process is
 * stopped, some may be missing. */
GArray *pl_link_map_read(const PlProcess *process, guint64 state);

/** Waits, but not for long, until the loader has made that list and is not changing it. */
void pl_link_map_await(const PlProcess *process, guint64 state);

/** The first of the @ranges that are mapped from the file at @address, or NULL if that is no file. */
const PlMemoryRange *pl_link_map_file_at(const GArray *ranges, guint64 address);

/** A path by which the file that @first is mapped from can be read, even if it is in a container or has been
 * replaced. NULL if there is none. */
char *pl_link_map_source(const PlProcess *process, const PlMemoryRange *first);
