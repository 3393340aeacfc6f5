/* visits.h: the three things that are done to a process while it is stopped. Each is a PlStoppedWork. */
#pragma once

#include "capture/attach/agent_image.h"
#include "capture/attach/link_map.h"

/** An object that was loaded when the plans were made. */
typedef struct {
    PlLink link;
    char *path;   /**< As the process knows it. */
    char *source; /**< As we can read it, or NULL. */
    guint32 plan; /**< Its offset in the arena, or 0. */
} PlPlannedObject;

/** The data of all three. Addresses are the process's. */
typedef struct {
    PlAgentImage image;
    GArray *objects; /**< PlPlannedObject, the program's first. */
    guint64 loader_state, spare_code;
    guint64 libc_lookups[PL_LOOKUP_COUNT];
    PlSession *session;
    size_t session_size;
    guint32 run;
} PlVisit;

/** Maps the agent, or clears away what an earlier recorder has left, and has it map an empty session. The
 * result is our descriptor for that. */
PlWorkOutcome pl_visit_load(PlStop *stop, gconstpointer data, gint64 *result, GError **error);

/** Has the agent join the session, and puts the patches in. The result is how many objects had no plan, as
 * they were loaded too late. */
PlWorkOutcome pl_visit_patch(PlStop *stop, gconstpointer data, gint64 *result, GError **error);

/** Takes the patches out and the session away, unless that is live. The result is whether the code is as it
 * was, which it may be even if the work fails. Does for any process that holds the agent. */
PlWorkOutcome pl_visit_withdraw(PlStop *stop, gconstpointer data, gint64 *result, GError **error);

/** The id of the recorder whose session @agent is in, or 0 if that is gone. */
pid_t pl_visit_recorder(const PlProcess *process, const PlMappedAgent *agent);
