/* SPDX-License-Identifier: MIT
 * session.h: the shared memory of one recording: this header, then the slabs.
 *
 * It is a System V segment, marked for removal from the start. That needs no descriptor and no file system,
 * cannot fill a disk, and vanishes with its last user. A process that is attached to may be in another
 * IPC namespace, so there it is a memfd. */
#pragma once

#include "guest/wire/announcements.h"
#include "guest/wire/code_log.h"
#include "guest/wire/contexts.h"
#include "guest/wire/execs.h"
#include "guest/wire/plan.h"
#include "guest/wire/runs.h"
#include "guest/wire/slab.h"
#include "guest/wire/texts.h"

#include <stddef.h>
#include <stdint.h>

#define PL_AGENT_FILE "libperflaw-agent.so"

/* Holds "SEGMENT:TOKEN", both in decimal. */
#define PL_SESSION_VARIABLE "PERFLAW_SESSION"

enum {
    PL_MAX_SITES = (1 << 16) - 2,
    PL_MAX_SLABS = 4096,
    PL_MAX_PATH = 4096,
    PL_REQUESTS = 32,
    PL_ARENA_SIZE = 48 << 20,
    PL_MAX_CORE_KINDS = 4,
};

/* Many probes touch every page of a slab's counters, from within the calls that are being timed. So in this
 * many slabs the agent maps those pages at once, and the recorder keeps them in memory for the next process.
 */
enum { PL_RESIDENT_SLABS = 16, PL_COUNTING_BYTES = offsetof(PlSlab, head) };

/* The agent measures functions of its own, so that the recorder can subtract what measuring adds: two in a
 * loop at the start, and the third now and then in place of one of the program's. */
enum { PL_SITE_EMPTY, PL_SITE_NESTING, PL_SITE_COLD, PL_FIRST_SITE };
enum { PL_CALIBRATION_ROUNDS = 48, PL_CALIBRATION_NESTED = 8 };

typedef enum {
    PL_LOSS_RING_FULL,
    PL_LOSS_TOO_DEEP,
    PL_LOSS_NO_STUB,
    PL_LOSS_INTERRUPTED,
    PL_LOSS_NO_SLAB,
    PL_LOSS_NO_ARC,
    PL_LOSS_NO_SPAN,
    PL_LOSS_NO_TEXT,
    PL_LOSS_ATTACHED,
    PL_LOSS_SANDBOX,
    PL_LOSS_LONG_READ,
    PL_LOSS_OBJECT,
    PL_LOSS_EXEC,
    PL_LOSS_UNANSWERED,
    PL_LOSS_MDWE,
    PL_LOSS_NO_NEW_CODE,
    PL_LOSS_NO_SHADOW,
    PL_LOSS_COUNT
} PlLoss;

/* One probed address of one object, in whichever process. */
typedef struct {
    uint64_t calls;              /* those that no arc could count */
    uint64_t claim;              /* see announcements.h */
    uint32_t reads;              /* arena offset of a PlReads, or 0 */
    int32_t first_calls;         /* still to be measured whatever they cost; then it counts on below 0 */
    uint16_t calls_per_doubling; /* to be measured after those, before weights may double again */
    uint16_t least_weight;       /* after the first calls, as all processes share the recorder's time */
    uint8_t retire;              /* The recorder asks for the patch to be removed... */
    uint8_t retired;             /* ...and some process has done so. */
    uint8_t refused;             /* Some process could not be patched here. */
} PlSite;

/* The owner of a slab or a request is a process id, or this where the recorder would know the process by
 * another. It is 0 for one that is free, and the recorder frees those of processes that have ended. */
#define PL_OWNER_UNKNOWN UINT32_MAX

typedef enum {
    PL_ASKS_FOR_PLAN, /* of the object at the path: its offset in the arena */
    PL_ASKS_FOR_SITE, /* of a name, which is defined at the path */
    PL_ASKS_FOR_RUN,  /* of the program at the path: its number */
    /* Only the simulator makes these. */
    PL_ASKS_FOR_FEATURES,    /* of the site with the number */
    PL_ASKS_TO_FOLLOW,       /* the program at the path, despite the PlExecObstacle: whether it may */
    PL_TELLS_OF_INSTRUCTION, /* that it cannot run, in the file at the path; the number has its first bytes */
} PlRequestKind;

typedef struct {
    uint32_t owner;
    uint32_t is_waiting; /* set by the owner when the request is whole, and cleared by the recorder */
    uint32_t kind;
    uint32_t answer; /* 0 if there is none */
    union {
        uint64_t
            number; /* For a plan, the dynamic section's address, to tell that the file is the one loaded. */
        struct {
            uint32_t name;      /* a text */
            uint32_t name_kind; /* PlNamedKind */
        };
        PlRunStart run;
    };
    char path[PL_MAX_PATH];
} PlRequest;

/* What is loaded into one kind of interpreter; see guest/wire/extension.h. */
typedef struct {
    char path[PL_MAX_PATH];
    char endings[PL_MAX_PATH];
    uint8_t loads_after, has_failed, has_patterns, keeps_probes;
    uint32_t refusal; /* a text that says why, or 0 */
} PlExtension;

typedef struct {
    uint64_t token; /* The variable's, plus PL_SESSION_LAYOUT, so that an agent of another build stays out. */
    uint64_t pid_namespace;
    uint32_t slab_count, slabs_reached; /* No slab from the second on has ever had an owner. */
    uint32_t metrics;                   /* PL_METRIC_BIT of each */
    uint32_t every;                     /* 0 adapts to the budget */
    uint8_t waits_for_room;             /* rather than drop a call when the ring is full */
    uint8_t careful;                    /* read the program's memory through the kernel alone */
    uint8_t totals_callees;
    uint8_t calibrated;
    uint8_t wants_code_log;
    uint8_t has_many_probes;
    uint16_t least_weight;    /* of the sites that have none of their own yet */
    uint32_t tick;            /* advances every few milliseconds */
    uint32_t threads_per_cpu; /* threads that have lately had calls measured, for each processor */
    /* A robust mutex that the recorder holds: the kernel clears its owner when the recorder dies. */
    uint32_t recorder_lock[16] __attribute__((aligned(8)));
    _Alignas(64) uint32_t doorbell;
    uint64_t losses[PL_LOSS_COUNT];
    char agent_path[PL_MAX_PATH];
    PlExtension extensions[PL_EXTENSION_COUNT];
    uint32_t pmu_types[PL_MAX_CORE_KINDS]; /* one for each kind of core of a hybrid processor, and then 0 */
    uint32_t fixed_sizes[PL_MAX_FIXED_SIZES]; /* see PL_HOOK_ALLOC_FIXED */
    uint32_t slab_owners[PL_MAX_SLABS];
    PlRequest requests[PL_REQUESTS];
    PlExec execs[PL_EXECS];
    PlRunEnd run_ends[PL_RUN_ENDS];
    PlCodeLog code_log;
    PlSite sites[PL_MAX_SITES];
    PlTexts texts;
    PlContexts contexts;
    _Alignas(4096) uint8_t arena[PL_ARENA_SIZE]; /* plans; only the recorder writes here */
    PlAnnouncements announcements;               /* past what attaching has to copy */
} PlSession;

#define PL_SESSION_LAYOUT (sizeof(PlSlab) << 32 | offsetof(PlSession, texts))
