/* SPDX-License-Identifier: MIT */
#include "agent/session.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

/* A stopped recorder must not hold the program for ever, but reading a huge binary takes a while. */
enum { PATIENCE_STEP_MS = 100, PATIENCE_STEPS = 1200 };

PlSession *pl_session;
PlSettings pl_settings;
PlSandbox pl_sandbox;

static uint64_t read_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (**text - '0');
    *text += **text == ':';
    return number;
}

bool pl_session_join(const char *name)
{
    uint64_t segment = read_number(&name), token = read_number(&name);
    struct shmid_ds facts;
    facts.shm_segsz = 0;
    if (pl_syscall(SYS_shmctl, segment, IPC_STAT, &facts) || facts.shm_segsz <= sizeof(PlSession))
        return false;
    long memory = pl_syscall(SYS_shmat, segment);
    if (pl_failed(memory))
        return false;

    /* Slabs are mapped as they are needed, to leave the program its address space. */
    pl_session = (PlSession *)memory;
    pl_syscall(SYS_munmap, pl_session + 1, facts.shm_segsz - sizeof(PlSession));
    if (pl_session->token != token + PL_SESSION_LAYOUT || !pl_session_is_live()) {
        pl_syscall(SYS_munmap, pl_session, sizeof(PlSession));
        return false;
    }
    pl_settings.every = pl_session->every;
    pl_settings.meters =
        pl_session->metrics & (PL_METRIC_BIT(PL_METRIC_COUNT) - 1) & ~PL_METRIC_BIT(PL_METRIC_TIME);
    for (uint32_t meters = pl_settings.meters; meters; meters &= meters - 1)
        pl_settings.meter_count++;
    pl_settings.times_every_call = pl_settings.every == 1 && !pl_settings.meters;
    pl_syscall(SYS_mprotect, pl_session->arena, PL_ARENA_SIZE, PROT_READ);
    pl_syscall(SYS_madvise, pl_session, sizeof(PlSession), MADV_DONTDUMP);
    return true;
}

void pl_session_lose(PlLoss loss)
{
    __atomic_fetch_add(&pl_session->losses[loss], 1, __ATOMIC_RELAXED);
}

void pl_session_wake_recorder(void)
{
    __atomic_fetch_add(&pl_session->doorbell, 1, __ATOMIC_SEQ_CST);
    if (!pl_sandbox)
        pl_syscall(SYS_futex, &pl_session->doorbell, FUTEX_WAKE, 1);
}

static uint32_t own_name(void)
{
    struct stat namespace;
    namespace.st_ino = 0;
    pl_syscall(SYS_stat, "/proc/self/ns/pid", &namespace);
    if (namespace.st_ino != pl_session->pid_namespace || pl_in_borrowed_memory())
        return PL_OWNER_UNKNOWN;
    return pl_syscall(SYS_getpid);
}

static bool write_path(char *to, const char *path)
{
    long used = 0;
    if (!*path) {
        used = pl_syscall(SYS_readlink, "/proc/self/exe", to, PL_MAX_PATH - 1);
    } else if (*path != '/') {
        used = pl_syscall(SYS_getcwd, to, PL_MAX_PATH);
        if (used > 0)
            to[used - 1] = '/';
    }
    size_t size = pl_length(path) + 1;
    if (used < 0 || used + size > PL_MAX_PATH)
        return false;
    pl_copy(to + used, path, size);
    return true;
}

static PlRequest *take_request(void)
{
    for (unsigned step = 0; step < PATIENCE_STEPS && pl_session_is_live(); step++) {
        for (PlRequest *request = pl_session->requests; request < pl_session->requests + PL_REQUESTS;
             request++) {
            uint32_t state = PL_REQUEST_FREE;
            if (pl_claim(&request->state, &state, PL_REQUEST_WRITING))
                return request;
        }
        pl_wait(&pl_session->requests[0].state, PL_REQUEST_ASKED, PATIENCE_STEP_MS);
    }
    return NULL;
}

/* Frees @request, unless the recorder may still answer it. */
static uint32_t await_answer(PlRequest *request)
{
    request->answer = 0;
    pl_store(&request->state, PL_REQUEST_ASKED);
    pl_session_wake_recorder();
    for (unsigned step = 0; pl_load(&request->state) == PL_REQUEST_ASKED; step++) {
        if (step == PATIENCE_STEPS || !pl_session_is_live())
            return 0;
        pl_wait(&request->state, PL_REQUEST_ASKED, PATIENCE_STEP_MS);
    }
    uint32_t answer = request->answer;
    pl_store(&request->state, PL_REQUEST_FREE);
    return answer;
}

const PlPlan *pl_session_ask(const char *path, uint64_t dynamic)
{
    PlRequest *request = take_request();
    if (!request)
        return NULL;
    if (!write_path(request->path, path)) {
        pl_store(&request->state, PL_REQUEST_FREE);
        return NULL;
    }
    request->name = 0;
    request->dynamic = dynamic;
    request->is_program = !*path;
    request->pid = *path ? PL_OWNER_UNKNOWN : own_name();
    uint32_t answer = await_answer(request);
    return answer && answer < PL_ARENA_SIZE ? (const PlPlan *)(pl_session->arena + answer) : NULL;
}

uint32_t pl_session_ask_site(uint32_t name, PlNamedKind kind, const char *location)
{
    PlRequest *request = take_request();
    if (!request)
        return 0;
    size_t size = pl_length(location) + 1;
    pl_copy(request->path, location, size < PL_MAX_PATH ? size : PL_MAX_PATH);
    request->name = name;
    request->kind = kind;
    return await_answer(request);
}

static PlSlab *map_slab(uint32_t index)
{
    /* A size of 0 makes mremap map the segment again, which works whatever rights the process has dropped. */
    size_t before = sizeof(PlSession) + index * sizeof(PlSlab);
    long memory = pl_syscall(SYS_mremap, pl_session, 0, before + sizeof(PlSlab), MREMAP_MAYMOVE);
    if (pl_failed(memory))
        return NULL;
    pl_syscall(SYS_munmap, memory, before);
    return (PlSlab *)(memory + before);
}

PlSlab *pl_session_take_slab(void)
{
    for (uint32_t i = 0; i < pl_session->slab_count && i < PL_MAX_SLABS; i++) {
        uint32_t *owner = &pl_session->slab_owners[i], none = 0;
        if (pl_load(owner) || !pl_claim(owner, &none, own_name()))
            continue;
        PlSlab *slab = map_slab(i);
        if (!slab)
            pl_store(owner, 0);
        return slab;
    }
    return NULL;
}
