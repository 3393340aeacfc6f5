/* shared_memory.h: the recorder's side of the shared memory. The program can write all over it, so the
 * recorder keeps its own copy of what it decided, and checks all that it reads. */
#pragma once

#include "guest/wire/session.h"

#include <glib.h>

typedef struct {
    PlSession *session;
    char *name; /**< The value of PL_SESSION_VARIABLE. */
    guint slab_count;
    size_t arena_used;
    gboolean has_ended;
} PlShared;

gboolean pl_shared_create(PlShared *shared, GError **error);
/** Tells the agents to stop measuring. What they have written can still be read. */
void pl_shared_end(PlShared *shared);
void pl_shared_clear(PlShared *shared);

size_t pl_shared_size(const PlShared *shared);

/** Moves it, before any agent has joined, into the empty file @descriptor of that size. Its address stays. */
gboolean pl_shared_move(PlShared *shared, int descriptor, GError **error);

/** Only the slabs before this one can have an owner. */
static inline guint pl_shared_slabs_reached(const PlShared *shared)
{
    return MIN(__atomic_load_n(&shared->session->slabs_reached, __ATOMIC_ACQUIRE), shared->slab_count);
}

static inline PlSlab *pl_shared_slab(const PlShared *shared, guint index)
{
    return (PlSlab *)(shared->session + 1) + index;
}

/** Copies @bytes into the arena and returns their offset, or 0 if it is full. */
guint32 pl_shared_publish(PlShared *shared, const void *bytes, size_t size);

/** Sleeps until the doorbell has moved on from @seen, a signal comes, or @milliseconds have passed. */
void pl_shared_wait(PlShared *shared, guint32 seen, unsigned milliseconds);

void pl_shared_answer(PlRequest *request, guint32 offset);

/** Whether @owner, of a slab or a request, is a process that is known to be gone. */
gboolean pl_shared_owner_has_ended(guint32 owner);

/** Frees the requests of processes that were killed as they waited. */
void pl_shared_free_abandoned_requests(PlShared *shared);
