#include "capture/record/shared_memory.h"

#include "base/error.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ARENA_ALIGNMENT = 64, LEAST_SLABS = 4, ADDRESS_SPACE_SHARE = 4, COMMIT_SHARE = 8 };

static size_t size_for(guint slab_count)
{
    return sizeof(PlSession) + slab_count * sizeof(PlSlab);
}

static void *attach_new(guint slab_count, int *id)
{
    *id = shmget(IPC_PRIVATE, size_for(slab_count), IPC_CREAT | SHM_NORESERVE | S_IRUSR | S_IWUSR);
    if (*id < 0)
        return NULL;
    void *memory = shmat(*id, NULL, 0);
    int cause = errno;
    shmctl(*id, IPC_RMID, NULL);
    errno = cause;
    return memory == (void *)-1 ? NULL : memory;
}

static void hold_lock(PlSession *session)
{
    G_STATIC_ASSERT(sizeof(pthread_mutex_t) <= sizeof session->recorder_lock);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init((pthread_mutex_t *)session->recorder_lock, &attributes);
    pthread_mutex_lock((pthread_mutex_t *)session->recorder_lock);
}

static guint64 bytes_after(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? g_ascii_strtoull(found + strlen(label), NULL, 10) << 10 : 0;
}

/* With vm.overcommit_memory=2 the whole segment is charged at once, touched or not, and the program needs
 * what is left. */
static guint64 uncommitted_bytes(void)
{
    g_autofree char *mode = NULL, *memory = NULL;
    if (!g_file_get_contents("/proc/sys/vm/overcommit_memory", &mode, NULL, NULL) || *mode != '2' ||
        !g_file_get_contents("/proc/meminfo", &memory, NULL, NULL))
        return G_MAXUINT64;
    guint64 limit = bytes_after(memory, "CommitLimit:");
    return limit - MIN(limit, bytes_after(memory, "Committed_AS:"));
}

gboolean pl_shared_create(PlShared *shared, GError **error)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    getrlimit(RLIMIT_AS, &limit);
    int id = -1;
    *shared = (PlShared){ .slab_count = PL_MAX_SLABS, .arena_used = ARENA_ALIGNMENT };
    guint64 room = MIN(limit.rlim_cur / ADDRESS_SPACE_SHARE, uncommitted_bytes() / COMMIT_SHARE);
    while (shared->slab_count > LEAST_SLABS && size_for(shared->slab_count) > room)
        shared->slab_count--;
    while (!(shared->session = attach_new(shared->slab_count, &id)) && shared->slab_count > LEAST_SLABS)
        shared->slab_count /= 2;
    if (!shared->session)
        return pl_fail(error,
                       "cannot make %zu MB of shared memory: %s; raise kernel.shmmax, `ulimit -v` or, with "
                       "vm.overcommit_memory=2, vm.overcommit_ratio",
                       size_for(shared->slab_count) >> 20, g_strerror(errno));

    PlSession *session = shared->session;
    struct stat namespace = { .st_ino = 1 };
    stat("/proc/self/ns/pid", &namespace);
    session->pid_namespace = namespace.st_ino;
    session->token = (guint64)g_random_int() << 32 | g_random_int();
    session->slab_count = shared->slab_count;
    session->tick = 1;
    shared->name = g_strdup_printf("%d:%" G_GUINT64_FORMAT, id, session->token - PL_SESSION_LAYOUT);
    hold_lock(session);
    return TRUE;
}

void pl_shared_end(PlShared *shared)
{
    if (!shared->session || shared->has_ended)
        return;
    shared->has_ended = TRUE;
    pthread_mutex_unlock((pthread_mutex_t *)shared->session->recorder_lock);
    for (PlRequest *request = shared->session->requests; request < shared->session->requests + PL_REQUESTS;
         request++)
        if (__atomic_load_n(&request->is_waiting, __ATOMIC_ACQUIRE))
            pl_shared_answer(request, 0);
}

void pl_shared_clear(PlShared *shared)
{
    pl_shared_end(shared);
    if (shared->session)
        munmap(shared->session, pl_shared_size(shared));
    g_free(shared->name);
}

size_t pl_shared_size(const PlShared *shared)
{
    return size_for(shared->slab_count);
}

static gboolean copy_used_pages(const PlShared *shared, int descriptor)
{
    size_t page = getpagesize();
    g_autofree void *zeros = g_malloc0(page);
    for (size_t offset = 0; offset < offsetof(PlSession, arena) + shared->arena_used; offset += page) {
        const char *bytes = (const char *)shared->session + offset;
        if (memcmp(bytes, zeros, page) != 0 &&
            pwrite(descriptor, bytes, page, (off_t)offset) != (ssize_t)page)
            return FALSE;
    }
    return TRUE;
}

/* A copy of the lock would stay held for ever if we died before it was mapped. */
gboolean pl_shared_move(PlShared *shared, int descriptor, GError **error)
{
    pthread_mutex_unlock((pthread_mutex_t *)shared->session->recorder_lock);
    shared->has_ended = TRUE;
    if (!copy_used_pages(shared, descriptor) ||
        mmap(shared->session, pl_shared_size(shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
             descriptor, 0) == MAP_FAILED)
        return pl_fail(error, "cannot share memory with it: %s", g_strerror(errno));
    hold_lock(shared->session);
    shared->has_ended = FALSE;
    return TRUE;
}

guint32 pl_shared_publish(PlShared *shared, const void *bytes, size_t size)
{
    size_t offset = shared->arena_used;
    if (size > PL_ARENA_SIZE - offset)
        return 0;
    memcpy(shared->session->arena + offset, bytes, size);
    shared->arena_used += (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    return offset;
}

void pl_shared_wait(PlShared *shared, guint32 seen, unsigned milliseconds)
{
    struct timespec limit = { .tv_nsec = milliseconds * 1000000L };
    syscall(SYS_futex, &shared->session->doorbell, FUTEX_WAIT, seen, &limit);
}

void pl_shared_answer(PlRequest *request, guint32 offset)
{
    request->answer = offset;
    __atomic_store_n(&request->is_waiting, FALSE, __ATOMIC_RELEASE);
    syscall(SYS_futex, &request->is_waiting, FUTEX_WAKE, G_MAXINT);
}

gboolean pl_shared_owner_has_ended(guint32 owner)
{
    return owner && owner <= G_MAXINT32 && kill(owner, 0) != 0 && errno == ESRCH;
}

void pl_shared_free_abandoned_requests(PlShared *shared)
{
    for (guint i = 0; i < PL_REQUESTS; i++) {
        PlRequest *request = &shared->session->requests[i];
        guint32 owner = __atomic_load_n(&request->owner, __ATOMIC_ACQUIRE);
        /* In this order, or the next owner could get the answer to a question asked in between. */
        if (pl_shared_owner_has_ended(owner) && !__atomic_load_n(&request->is_waiting, __ATOMIC_ACQUIRE))
            __atomic_compare_exchange_n(&request->owner, &owner, 0, FALSE, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE);
    }
}
