#include "capture/attach/visits.h"

#include "base/error.h"
#include "capture/attach/patches.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static guint64 read_word(const PlProcess *process, const void *address, size_t size)
{
    guint64 word = 0;
    pl_process_read(process, (guint64)address, &word, size);
    return word;
}

static guint64 session_address(const PlProcess *process, const PlMappedAgent *agent)
{
    return read_word(process, agent->resident.session, sizeof(guint64));
}

static guint64 read_session(const PlProcess *process, const PlMappedAgent *agent, size_t offset, size_t size)
{
    guint64 session = session_address(process, agent);
    return session ? read_word(process, (const void *)(session + offset), size) : 0;
}

pid_t pl_visit_recorder(const PlProcess *process, const PlMappedAgent *agent)
{
    return (pid_t)(read_session(process, agent, offsetof(PlSession, recorder_lock), sizeof(guint32)) &
                   FUTEX_TID_MASK);
}

static gboolean find_agent(PlStop *stop, const PlVisit *visit, PlMappedAgent *agent)
{
    if (!pl_agent_image_find(&visit->image, stop->process, stop->ranges, agent))
        return FALSE;
    stop->transfer_resumed = (guint64)agent->resident.transfer_resumed;
    return TRUE;
}

static PlWorkOutcome put_off(GError **error)
{
    pl_fail(error, "one of its threads does not leave the agent, as it is stopped or in a signal handler; "
                   "try again later");
    return PL_WORK_PUT_OFF;
}

/* Any thread will do, since the agent takes no lock. One that is waiting anyway loses least. */
static PlWorkOutcome borrow_thread(const PlStop *stop, guint64 code, PlCaller *caller, GError **error)
{
    *caller = (PlCaller){ .process = stop->process,
                          .code = code,
                          .keeps_code = pl_stop_may_return_to(stop, NULL, code, code + PL_CALLER_BYTES) };
    PL_EACH_TRACEE (tracee, stop)
        if (pl_tracee_pc(tracee) && (!caller->tracee || pl_tracee_system_call(caller->tracee) < 0))
            caller->tracee = tracee;
    if (stop->sandbox)
        return pl_fail(error, "%s", stop->sandbox->message);
    if (!caller->tracee || !pl_remote_can_use(stop->process, code))
        return pl_fail(error, "another tool has changed its code; start the program under perflaw instead");
    return pl_stop_is_inside(stop, code, code + PL_CALLER_BYTES) ? put_off(error) : PL_WORK_DONE;
}

static gint64 call_agent(const PlCaller *caller, const PlMappedAgent *agent, const void *function,
                         const guint64 arguments[PL_REMOTE_ARGUMENTS])
{
    return pl_remote_call(caller, (guint64)function, (guint64)agent->resident.stack_top, arguments);
}

/* The code that finishes a transfer touches none of the agent's state, and may wait for ever. */
static gboolean runs_agent(const PlStop *stop, const PlMappedAgent *agent)
{
    return pl_stop_is_inside(stop, agent->span.start, (guint64)agent->resident.transfer_resumed) ||
           pl_stop_is_inside(stop, (guint64)agent->resident.transfer_end, agent->span.end);
}

/* A signal frame may be dead, and a thread's mark may be stale. Only both together show work that will go on.
 */
static gboolean is_at_work(const PlStop *stop, const PlMappedAgent *agent)
{
    PL_EACH_TRACEE (tracee, stop) {
        const void *mark = (const void *)(pl_tracee_thread_pointer(tracee) + agent->resident.busy_mark);
        if (agent->resident.busy_mark &&
            pl_stop_may_return_to(stop, tracee, agent->span.start, agent->span.end) &&
            read_word(stop->process, mark, sizeof(guint64)))
            return TRUE;
    }
    return runs_agent(stop, agent);
}

static gboolean is_patching(const PlStop *stop, const PlMappedAgent *agent)
{
    return read_word(stop->process, agent->resident.patchers, sizeof *agent->resident.patchers) &&
           (runs_agent(stop, agent) || pl_stop_may_return_to(stop, NULL, agent->span.start, agent->span.end));
}

static gboolean any_points_into(const guint64 *registers, const PlMemoryRange *range)
{
    for (guint i = 0; i < PL_GENERAL_REGISTERS; i++)
        if (registers[i] >= range->start && registers[i] < range->end)
            return TRUE;
    return FALSE;
}

/* A signal handler may have interrupted a trampoline as it was about to count. The agent's own code uses a
 * slab only while it is at work. */
static gboolean is_pointed_into(const PlStop *stop, const PlMappedAgent *agent, const PlMemoryRange *slab)
{
    for (guint i = 0; i < stop->signal_frames->len; i++) {
        const PlSignalFrame *frame = &g_array_index(stop->signal_frames, PlSignalFrame, i);
        if (!pl_range_has(agent->span, frame->pc) && any_points_into(frame->registers, slab))
            return TRUE;
    }
    PL_EACH_TRACEE (tracee, stop)
        if (any_points_into(pl_tracee_general_registers(tracee), slab))
            return TRUE;
    return FALSE;
}

/* A slab that must stay goes at some later time. */
static void unmap_slabs(const PlStop *stop, const PlCaller *caller, const PlMappedAgent *agent)
{
    guint64 session = session_address(stop->process, agent);
    for (guint i = 0; i < stop->ranges->len; i++) {
        const PlMemoryRange *range = &g_array_index(stop->ranges, PlMemoryRange, i);
        PlMemoryRange slab = { .start = range->start, .end = range->end };
        if (slab.start - session < sizeof(PlSession)) /* The kernel joins it to a first slab that follows. */
            slab.start = session + sizeof(PlSession);
        if (pl_is_memfd(range, PL_SESSION_MEMFD) && slab.start < slab.end &&
            !is_pointed_into(stop, agent, &slab))
            pl_remote_system_call(caller, SYS_munmap, PL_ARGUMENTS(slab.start, slab.end - slab.start));
    }
}

static PlWorkOutcome withdraw(PlStop *stop, const PlVisit *visit, const PlMappedAgent *agent,
                              gint64 *is_restored, GError **error)
{
    if (is_patching(stop, agent))
        return put_off(error);
    gboolean is_in_trampoline = pl_patches_take_out(stop, agent);
    *is_restored = TRUE;
    if (is_in_trampoline || is_at_work(stop, agent))
        return put_off(error);
    PlCaller caller;
    PlWorkOutcome outcome = borrow_thread(stop, agent->resident.spare_code, &caller, error);
    if (outcome != PL_WORK_DONE)
        return outcome;
    /* From here on no thread can reach its slab, even if we die and it runs. */
    pl_agent_image_reset_threads(&visit->image, stop, agent);
    gint64 result = call_agent(&caller, agent, agent->resident.release, PL_ARGUMENTS(0));
    if (result < 0)
        return pl_remote_fail(&caller, "unmap the shared memory", result, error);
    unmap_slabs(stop, &caller, agent);
    return PL_WORK_DONE;
}

PlWorkOutcome pl_visit_withdraw(PlStop *stop, gconstpointer data, gint64 *result, GError **error)
{
    const PlVisit *visit = data;
    PlMappedAgent agent;
    if (!find_agent(stop, visit, &agent) || pl_visit_recorder(stop->process, &agent))
        return PL_WORK_DONE;
    return withdraw(stop, visit, &agent, result, error);
}

/* The seals keep the process from cutting the file short under the recorder. */
static gboolean share_memory(const PlVisit *visit, const PlCaller *caller, const PlMappedAgent *agent,
                             gint64 *descriptor, GError **error)
{
    int theirs, ours = pl_memfd_make(caller, PL_SESSION_MEMFD, &theirs, error);
    if (ours < 0)
        return FALSE;
    gint64 result = -1;
    if (ftruncate(ours, (off_t)visit->session_size) != 0 ||
        fcntl(ours, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        pl_fail(error, "cannot size the shared memory: %s; lift `ulimit -f`", g_strerror(errno));
        pl_remote_system_call(caller, SYS_close, PL_ARGUMENTS(theirs));
    } else if ((result = call_agent(caller, agent, agent->resident.map_session, PL_ARGUMENTS(theirs))) < 0) {
        pl_remote_fail(caller, "map the shared memory", result, error);
    }
    if (result < 0)
        close(ours);
    *descriptor = ours;
    return result >= 0;
}

PlWorkOutcome pl_visit_load(PlStop *stop, gconstpointer data, gint64 *result, GError **error)
{
    const PlVisit *visit = data;
    PlMappedAgent agent;
    PlCaller caller;
    gboolean is_there = find_agent(stop, visit, &agent);
    if (is_there && pl_visit_recorder(stop->process, &agent))
        return pl_fail(error, "another perflaw has just attached to it");
    PlWorkOutcome outcome = is_there ? withdraw(stop, visit, &agent, result, error) : PL_WORK_DONE;
    if (outcome == PL_WORK_DONE)
        outcome = borrow_thread(stop, visit->spare_code, &caller, error);
    if (outcome != PL_WORK_DONE)
        return outcome;
    if (!is_there && !pl_agent_image_map(&visit->image, stop, &caller, visit->libc_lookups, &agent, error))
        return PL_WORK_FAILED;
    stop->transfer_resumed = (guint64)agent.resident.transfer_resumed;
    return share_memory(visit, &caller, &agent, result, error);
}

static const PlPlannedObject *planned_as(const PlVisit *visit, const PlLink *link, const char *path)
{
    for (guint i = 0; i < visit->objects->len; i++) {
        const PlPlannedObject *object = &g_array_index(visit->objects, PlPlannedObject, i);
        if (object->link.bias == link->bias && object->link.dynamic == link->dynamic &&
            g_str_equal(object->path, path))
            return object;
    }
    return NULL;
}

/* Those without a plan are entered too, or the agent would take them for new, and patch them as they run. */
static gboolean enter_objects(const PlStop *stop, const PlVisit *visit, const PlMappedAgent *agent,
                              gint64 *unplanned)
{
    g_autoptr(GArray) links = pl_link_map_read(stop->process, visit->loader_state);
    g_autofree PlLoadedObject *objects = g_new0(PlLoadedObject, links->len);
    guint64 arena = session_address(stop->process, agent) + offsetof(PlSession, arena);
    for (guint i = 0; i < links->len; i++) {
        const PlLink *link = &g_array_index(links, PlLink, i);
        const PlMemoryRange *file = pl_link_map_file_at(stop->ranges, link->dynamic);
        const PlPlannedObject *planned = file ? planned_as(visit, link, file->path) : NULL;
        *unplanned += file && !planned;
        objects[i] =
            (PlLoadedObject){ .map = (struct link_map *)link->address,
                              .plan =
                                  planned && planned->plan ? (const PlPlan *)(arena + planned->plan) : NULL,
                              .bias = link->bias };
    }
    return pl_process_write(stop->process, (guint64)agent->resident.objects, objects,
                            links->len * sizeof *objects) &&
           pl_process_write(stop->process, (guint64)agent->resident.object_count, &links->len,
                            sizeof(guint32));
}

PlWorkOutcome pl_visit_patch(PlStop *stop, gconstpointer data, gint64 *result, GError **error)
{
    const PlVisit *visit = data;
    PlMappedAgent agent;
    PlCaller caller;
    guint64 token = visit->session->token;
    if (!find_agent(stop, visit, &agent) ||
        read_session(stop->process, &agent, offsetof(PlSession, token), sizeof token) != token)
        return pl_fail(error, "another perflaw has just attached to it");
    PlWorkOutcome outcome =
        is_at_work(stop, &agent) ? put_off(error) : borrow_thread(stop, visit->spare_code, &caller, error);
    if (outcome != PL_WORK_DONE)
        return outcome;
    gint64 joined = enter_objects(stop, visit, &agent, result)
                        ? call_agent(&caller, &agent, agent.resident.join,
                                     PL_ARGUMENTS(token - PL_SESSION_LAYOUT, visit->run, visit->loader_state))
                        : -EIO;
    if (joined == -ETIME)
        return pl_fail(
            error, "it has turned its clock off with PR_SET_TSC; start the program under perflaw instead");
    if (joined == -ESTALE)
        return pl_fail(error, "the agent does not fit this perflaw; build or install it again");
    if (joined < 0)
        return pl_remote_fail(&caller, "start the agent", joined, error);
    pl_patches_put_in(stop, &agent, visit->session);
    return PL_WORK_DONE;
}
