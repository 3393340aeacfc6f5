/* agent_image.h: maps the agent into a stopped process, as the dynamic loader would, or finds it there. */
#pragma once

#include "capture/attach/stop.h"
#include "capture/attach/x86_64/remote_call.h"
#include "capture/inspect/binary.h"
#include "guest/wire/resident.h"

/* The names of the memfds, as /proc/PID/maps shows them after "/memfd:". */
#define PL_AGENT_MEMFD "perflaw-agent-"
#define PL_SESSION_MEMFD "perflaw-session"

typedef struct {
    PlBinary *binary;
    char *memfd_name; /**< It ends in the build-id. */
    guint64 resident; /**< The address of the PlResident in the file. */
} PlAgentImage;

/** An agent in a process. */
typedef struct {
    PlRange span;
    guint64 resident_address;
    PlResident resident; /**< A copy. */
} PlMappedAgent;

gboolean pl_agent_image_open(PlAgentImage *image, GError **error);
void pl_agent_image_clear(PlAgentImage *image);

/** Whether @range is mapped from a memfd whose name starts with @name. */
gboolean pl_is_memfd(const PlMemoryRange *range, const char *name);

/** FALSE if none of @ranges holds a whole copy of @image. */
gboolean pl_agent_image_find(const PlAgentImage *image, const PlProcess *process, const GArray *ranges,
                             PlMappedAgent *agent);

/** @libc_lookups, by PlLookup, are the addresses of libc's own functions. */
gboolean pl_agent_image_map(const PlAgentImage *image, const PlStop *stop, const PlCaller *caller,
                            const guint64 *libc_lookups, PlMappedAgent *agent, GError **error);

/** Gives the thread-local variables of all threads their first values. */
void pl_agent_image_reset_threads(const PlAgentImage *image, const PlStop *stop, const PlMappedAgent *agent);

/** Has the process make an empty memfd called @name, which only its own user may open. Returns our descriptor
 * for it, or -1, and sets @theirs. */
int pl_memfd_make(const PlCaller *caller, const char *name, int *theirs, GError **error);

/** Says that the process could not do @what, for the negated errno in @result. Returns FALSE. */
gboolean pl_remote_fail(const PlCaller *caller, const char *what, gint64 result, GError **error);
