/* SPDX-License-Identifier: MIT */
#include "guest/agent/session.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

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

bool pl_session_enter(uint64_t token)
{
    if (pl_session->token != token + PL_SESSION_LAYOUT || !pl_session_is_live())
        return false;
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
    if (!pl_session_enter(token)) {
        pl_syscall(SYS_munmap, pl_session, sizeof(PlSession));
        return false;
    }
    pl_settings.segment = segment;
    return true;
}

void pl_session_lose(PlLoss loss)
{
    __atomic_fetch_add(&pl_session->losses[loss], 1, __ATOMIC_RELAXED);
}

void pl_session_count_without_arc(uint32_t site, PlLoss loss)
{
    __atomic_fetch_add(&pl_session->sites[site].calls, 1, __ATOMIC_RELAXED);
    pl_session_lose(loss);
}

void pl_session_wake_recorder(void)
{
    __atomic_fetch_add(&pl_session->doorbell, 1, __ATOMIC_SEQ_CST);
    if (!pl_sandbox)
        pl_syscall(SYS_futex, &pl_session->doorbell, FUTEX_WAKE, 1);
}

void pl_session_log(PlCodeEntry code_entry)
{
    if (!pl_session->wants_code_log)
        return;
    uint64_t position = __atomic_fetch_add(&pl_session->code_log.count, 1, __ATOMIC_RELAXED);
    PlCodeEntry *entry = &pl_session->code_log.ring[position % PL_CODE_LOG];
    *entry = code_entry;
    pl_store(&entry->number, position + 1);
}

bool pl_session_shares_pids(void)
{
    struct stat namespace;
    namespace.st_ino = 0;
    pl_syscall(SYS_stat, "/proc/self/ns/pid", &namespace);
    return namespace.st_ino == pl_session->pid_namespace;
}

uint32_t pl_session_own_pid(void)
{
    return pl_session_shares_pids() && !pl_in_borrowed_memory() ? pl_syscall(SYS_getpid) : PL_OWNER_UNKNOWN;
}

static PlSlab *map_slab(uint32_t index)
{
    /* A size of 0 makes mremap map the segment again, which works whatever rights the process has dropped. */
    size_t before = sizeof(PlSession) + index * sizeof(PlSlab);
    long memory = pl_syscall(SYS_mremap, pl_session, 0, before + sizeof(PlSlab), MREMAP_MAYMOVE);
    if (pl_failed(memory))
        return NULL;
    pl_syscall(SYS_munmap, memory, before);
    if (pl_session->has_many_probes && index < PL_RESIDENT_SLABS)
        pl_syscall(SYS_madvise, memory + before, PL_COUNTING_BYTES, MADV_POPULATE_WRITE);
    PlSlab *slab = (PlSlab *)(memory + before);
    slab->run = pl_settings.run;
    return slab;
}

PlSlab *pl_session_take_slab(uint32_t pid, uint32_t **owner)
{
    for (uint32_t i = 0; i < pl_session->slab_count && i < PL_MAX_SLABS; i++) {
        uint32_t none = 0;
        *owner = &pl_session->slab_owners[i];
        uint32_t reached = i;
        if (pl_load(&pl_session->slabs_reached) == i)
            pl_claim(&pl_session->slabs_reached, &reached, i + 1);
        if (pl_load(*owner) || !pl_claim(*owner, &none, pid))
            continue;
        PlSlab *slab = map_slab(i);
        if (!slab)
            pl_store(*owner, 0);
        return slab;
    }
    return NULL;
}
