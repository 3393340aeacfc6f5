/* SPDX-License-Identifier: MIT
 * session.h: the agent's side of the shared memory. */
#pragma once

#include "guest/agent/system.h"
#include "guest/wire/plan.h"
#include "guest/wire/session.h"

#include <linux/futex.h>

/* What the program has forbidden itself, and so us. */
typedef enum { PL_NO_SANDBOX, PL_NO_SYSTEM_CALLS, PL_NO_CLOCK } PlSandbox;

/* The session's fixed settings, at hand and out of the program's reach. */
typedef struct {
    uint64_t segment;
    uint32_t run; /* its number, or 0 */
    uint32_t every;
    uint32_t meters, meter_count; /* the metrics other than time, as bits */
    bool times_every_call;        /* and has no other metric */
    bool is_attached;             /* see guest/wire/resident.h */
} PlSettings;

#pragma GCC visibility push(hidden)
extern PlSession *pl_session;
extern PlSettings pl_settings;
extern PlSandbox pl_sandbox;
#pragma GCC visibility pop

/** Joins the recording that @name, the value of PL_SESSION_VARIABLE, stands for. */
bool pl_session_join(const char *name);

/** Joins the one that is mapped at pl_session, if it is live and has that @token. */
bool pl_session_enter(uint64_t token);

static inline bool pl_session_is_live(void)
{
    return __atomic_load_n(&pl_session->recorder_lock[0], __ATOMIC_RELAXED) & FUTEX_TID_MASK;
}

PL_RARE void pl_session_lose(PlLoss loss);
/** Counts a call of @site that no arc could, for the reason @loss. */
PL_RARE void pl_session_count_without_arc(uint32_t site, PlLoss loss);
PL_RARE void pl_session_wake_recorder(void);

/** Adds @code_entry to the log, if samples are being taken. */
PL_RARE void pl_session_log(PlCodeEntry code_entry);

/** Whether the recorder knows processes by the same ids as this one does. */
bool pl_session_shares_pids(void);

/** The id by which the recorder knows this process, or PL_OWNER_UNKNOWN. */
uint32_t pl_session_own_pid(void);

/** Takes a free slab for process @pid and maps it. NULL if there is none. Sets @owner to where @pid is kept.
 */
PlSlab *pl_session_take_slab(uint32_t pid, uint32_t **owner);
