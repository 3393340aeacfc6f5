/* SPDX-License-Identifier: MIT */
#include "guest/agent/execs.h"

#include "guest/agent/environment.h"
#include "guest/agent/runs.h"
#include "guest/agent/session.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

enum { MOST_STACK_WORDS = 512, PROGRAMS_OWN_BYTES = 64 << 20 };

typedef long (*Exec)(void *, void *, void *, void *, void *);

/* An agent that is loaded but cannot join would leave its variables for the program to see. */
static PlExecObstacle find_obstacle(void)
{
    if (pl_sandbox)
        return PL_EXEC_IN_SANDBOX;
    struct shmid_ds segment;
    segment.shm_perm.uid = segment.shm_segsz = 0;
    long result = pl_syscall(SYS_shmctl, pl_settings.segment, IPC_STAT, &segment),
         user = pl_syscall(SYS_geteuid);
    if (result && result != -EACCES)
        return PL_EXEC_WITHOUT_SEGMENT;
    /* Any capability that let us see the segment is about to be dropped. */
    if (result || (user && user != segment.shm_perm.uid) || user != pl_syscall(SYS_getuid))
        return PL_EXEC_AS_OTHER_USER;
    if (pl_syscall(SYS_access, pl_session->agent_path, R_OK))
        return PL_EXEC_WITHOUT_AGENT_FILE;
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    pl_syscall(SYS_getrlimit, RLIMIT_AS, &limit);
    return limit.rlim_cur < segment.shm_segsz + PROGRAMS_OWN_BYTES ? PL_EXEC_WITHOUT_ADDRESS_SPACE
                                                                   : PL_EXEC_UNHINDERED;
}

static void write_path(PlExec *notice, const char *path)
{
    /* A path that the kernel will refuse with EFAULT must not be read. */
    bool is_readable = path && (pl_sandbox || pl_syscall(SYS_access, path, F_OK) != -EFAULT);
    size_t size = is_readable && *path ? pl_length(path) + 1 : 0;
    notice->path[0] = '\0';
    if (size && (pl_sandbox || !pl_write_absolute_path(notice->path, sizeof notice->path, path)))
        pl_copy(notice->path, path, size < sizeof notice->path ? size : sizeof notice->path);
}

/* NULL if there is no room. */
static PlExec *post(const char *path, PlExecObstacle obstacle)
{
    uint32_t pid = pl_sandbox ? 0 : pl_syscall(SYS_getpid);
    uint32_t owner = pid && pl_session_shares_pids() ? pid : PL_OWNER_UNKNOWN;
    for (PlExec *notice = pl_session->execs; notice < pl_session->execs + PL_EXECS; notice++) {
        uint32_t none = 0;
        if (pl_load(&notice->owner) || !pl_claim(&notice->owner, &none, owner))
            continue;
        notice->pid = pid;
        notice->obstacle = obstacle;
        write_path(notice, path);
        pl_store(&notice->posted_at, pl_session->tick);
        return notice;
    }
    return NULL;
}

/* Whoever clears the time may free the notice, and the recorder does so too. */
static void take_down(PlExec *notice)
{
    if (__atomic_exchange_n(&notice->posted_at, 0, __ATOMIC_ACQ_REL))
        pl_store(&notice->owner, 0);
}

static long call(void (*original)(void), void **arguments)
{
    pl_run_end(PL_RUN_REPLACED);
    long result = ((Exec)original)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
    pl_run_go_on();
    return result;
}

static long call_with_agent(void (*original)(void), void **arguments, unsigned position)
{
    char *const *environment = arguments[position];
    size_t words = pl_environment_room(environment);
    /* Memory mapped by a child of vfork would stay with its parent, so prefer the stack. */
    bool on_stack = words <= MOST_STACK_WORDS;
    char *stack[on_stack ? words : 1];
    char **room = on_stack ? stack : pl_map(0, words * sizeof *room);
    if (room) {
        pl_environment_extend(environment, room);
        arguments[position] = room;
    }
    long result = call(original, arguments);
    arguments[position] = NULL;
    if (!on_stack && room)
        pl_syscall(SYS_munmap, room, words * sizeof *room);
    return result;
}

long pl_exec(void (*original)(void), void *arguments[PL_EXEC_ARGUMENTS], unsigned position, const char *path)
{
    if (!pl_session_is_live() || !pl_environment_lacks_agent(arguments[position]))
        return call(original, arguments);
    PlExecObstacle obstacle = find_obstacle();
    PlExec *notice = post(path, obstacle);
    uint64_t *unnamed = obstacle && !notice ? &pl_session->losses[PL_LOSS_EXEC] : NULL;
    if (unnamed)
        __atomic_fetch_add(unnamed, 1, __ATOMIC_RELAXED);
    long result = obstacle ? call(original, arguments) : call_with_agent(original, arguments, position);
    if (notice)
        take_down(notice);
    if (unnamed)
        __atomic_fetch_sub(unnamed, 1, __ATOMIC_RELAXED);
    return result;
}

void pl_exec_arrive(void)
{
    uint32_t pid = pl_syscall(SYS_getpid);
    for (PlExec *notice = pl_session->execs; notice < pl_session->execs + PL_EXECS; notice++) {
        if (pl_load(&notice->posted_at) && notice->pid == pid && !notice->obstacle) {
            take_down(notice);
            return;
        }
    }
}
