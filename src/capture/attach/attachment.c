#include "capture/attach/attachment.h"

#include "base/error.h"
#include "capture/attach/rights.h"
#include "capture/attach/seccomp.h"
#include "capture/attach/survey.h"
#include "capture/record/runs.h"
#include "capture/sample/sampler.h"
#include "capture/x86_64/clock.h"

#include <string.h>
#include <unistd.h>

enum { LEAVING_TRIES = 2 };

struct PlAttachment {
    PlProcess process;
    GStrv command;
    PlVisit visit;
    PlStopToll toll;
    gboolean has_entered;
};

static gboolean check_agents(const PlAttachment *attachment, GError **error)
{
    const PlProcess *process = &attachment->process;
    const PlAgentImage *image = &attachment->visit.image;
    g_autoptr(GArray) ranges = pl_process_ranges(process->pid);
    for (guint i = 0; i < ranges->len; i++) {
        const PlMemoryRange *range = &g_array_index(ranges, PlMemoryRange, i);
        if (range->is_code && g_str_has_suffix(range->path, "/" PL_AGENT_FILE))
            return pl_fail(
                error, "it was started under perflaw, and still has that agent's patches; start it again");
        if (pl_is_memfd(range, PL_AGENT_MEMFD) && !pl_is_memfd(range, image->memfd_name))
            return pl_fail(error,
                           "another build of perflaw has been attached to it, and that agent stays; use the "
                           "same build, or start the program again");
    }
    PlMappedAgent agent;
    pid_t recorder =
        pl_agent_image_find(image, process, ranges, &agent) ? pl_visit_recorder(process, &agent) : 0;
    return !recorder ||
           pl_fail(error, "perflaw is recording it already, as process %d; end that first", recorder);
}

static gboolean check_sandboxes(pid_t pid, GError **error)
{
    g_autoptr(GArray) tids = pl_process_threads(pid);
    for (guint i = 0; i < tids->len; i++)
        if (!pl_seccomp_check_readable(g_array_index(tids, pid_t, i), error))
            return FALSE;
    return TRUE;
}

static gboolean open_process(PlAttachment *attachment, pid_t id, GError **error)
{
    pid_t pid = (pid_t)pl_process_status_number(id, "Tgid");
    if (!pid)
        return pl_fail(error, "there is no such process; `pgrep -a NAME` lists ids");
    if (pid == getpid())
        return pl_fail(error, "that is perflaw itself");
    if (pl_process_status_number(pid, "Kthread"))
        return pl_fail(error, "it is a thread of the kernel");
    if (!pl_process_open(&attachment->process, pid) || !pl_process_lives(&attachment->process) ||
        pl_trace_rights_of(pid).tracer)
        return pl_trace_rights_fail(pid, error);
    attachment->command = pl_process_command(pid);
    return pl_agent_image_open(&attachment->visit.image, error) && check_agents(attachment, error) &&
           check_sandboxes(pid, error);
}

PlAttachment *pl_attachment_open(pid_t pid, GError **error)
{
    PlAttachment *attachment = g_new0(PlAttachment, 1);
    if (!open_process(attachment, pid, error))
        g_clear_pointer(&attachment, pl_attachment_free);
    return attachment;
}

void pl_attachment_free(PlAttachment *attachment)
{
    if (!attachment)
        return;
    pl_process_close(&attachment->process);
    g_strfreev(attachment->command);
    pl_agent_image_clear(&attachment->visit.image);
    g_clear_pointer(&attachment->visit.objects, g_array_unref);
    g_free(attachment);
}

pid_t pl_attachment_pid(const PlAttachment *attachment)
{
    return attachment->process.pid;
}

char **pl_attachment_command(const PlAttachment *attachment)
{
    return attachment->command;
}

gboolean pl_attachment_lives(const PlAttachment *attachment)
{
    return pl_process_lives(&attachment->process);
}

char *pl_attachment_survey(PlAttachment *attachment, PlRecording *recording)
{
    g_autoptr(GArray) children = g_array_new(FALSE, FALSE, sizeof(pid_t));
    pl_process_add_children(attachment->process.pid, children);
    if (children->len)
        pl_recording_note(
            recording, "children",
            "the children that the process has already, such as %d, are not recorded; attach to one of "
            "those if they do the work",
            g_array_index(children, pid_t, 0));
    return pl_survey(recording, &attachment->process, &attachment->visit);
}

/* The program's file as the process knows it. */
static char *program_path(const PlAttachment *attachment)
{
    const GArray *objects = attachment->visit.objects;
    g_autofree char *link = pl_process_file(attachment->process.pid, "exe");
    return objects->len ? g_strdup(g_array_index(objects, PlPlannedObject, 0).path)
                        : g_file_read_link(link, NULL);
}

/* It makes the request that an agent makes at a program's start. */
void pl_attachment_begin_run(PlAttachment *attachment, PlRecording *recording)
{
    g_autofree PlRequest *request = g_new0(PlRequest, 1);
    PlRunStart *start = &request->run;
    request->owner = attachment->process.pid;
    start->start = pl_clock_ticks();
    start->count = g_strv_length(attachment->command);
    for (char **word = attachment->command; *word && start->size + strlen(*word) < sizeof start->arguments;
         word++)
        start->size +=
            g_strlcpy(start->arguments + start->size, *word, sizeof start->arguments - start->size) + 1;
    const GArray *objects = attachment->visit.objects;
    const PlPlannedObject *program = (const PlPlannedObject *)objects->data;
    g_autofree char *path =
        objects->len && program->plan ? g_strdup(program->source) : program_path(attachment);
    pl_runs_begin_command(recording, request->owner, attachment->command, NULL);
    attachment->visit.run = pl_runs_begin(recording, request, path ? path : "");
    recording->shared.session->run_ends[attachment->visit.run % PL_RUN_ENDS].wants_traffic = FALSE;
}

static gboolean visit(PlAttachment *attachment, const PlProcess *process, const PlRecording *recording,
                      PlWorkFunction run, gint64 *result, GError **error)
{
    PlStoppedWork work = { run, &attachment->visit, recording->metrics };
    return pl_stop_for(process, work, result, &attachment->toll, error);
}

gboolean pl_attachment_enter(PlAttachment *attachment, PlRecording *recording, GError **error)
{
    PlShared *shared = &recording->shared;
    attachment->visit.session = shared->session;
    attachment->visit.session_size = pl_shared_size(shared);
    gint64 file, unplanned;
    if (!visit(attachment, &attachment->process, recording, pl_visit_load, &file, error))
        return FALSE;
    attachment->has_entered = TRUE;
    gboolean is_moved = pl_shared_move(shared, (int)file, error);
    close((int)file);
    if (!is_moved || !visit(attachment, &attachment->process, recording, pl_visit_patch, &unplanned, error))
        return FALSE;
    if (unplanned)
        pl_recording_note(recording, "late",
                          "a library is not probed, as it was loaded while perflaw attached");
    return TRUE;
}

gboolean pl_attachment_sample(const PlAttachment *attachment, const PlRecording *recording, GError **error)
{
    const PlProcess *process = &attachment->process;
    g_autoptr(GArray) tids = pl_process_threads(process->pid);
    g_autofree char *program = program_path(attachment);
    if (!pl_sampler_follow(recording->sampler, process->pid, tids, program ? program : "", error))
        return FALSE;
    g_autoptr(GArray) ranges = pl_process_ranges(process->pid);
    for (guint i = 0; i < ranges->len; i++) {
        const PlMemoryRange *range = &g_array_index(ranges, PlMemoryRange, i);
        if (!range->is_code)
            continue;
        const PlMemoryRange *file = pl_link_map_file_at(ranges, range->start);
        g_autofree char *source = file ? pl_link_map_source(process, file) : NULL;
        PlMapping mapping = { range->start, range->end - range->start, range->file_offset, range->path,
                              source ? source : "" };
        if (pl_is_memfd(range, PL_AGENT_MEMFD))
            mapping.path = mapping.source = attachment->visit.image.binary->path;
        pl_sampler_add_mapping(recording->sampler, &mapping);
    }
    return TRUE;
}

static gboolean holds_ended_session(const PlAttachment *attachment, const PlProcess *process)
{
    g_autoptr(GArray) ranges = pl_process_ranges(process->pid);
    PlMappedAgent agent;
    for (guint i = 0; i < ranges->len; i++)
        if (pl_is_memfd(&g_array_index(ranges, PlMemoryRange, i), PL_SESSION_MEMFD))
            return process->memory < 0 ||
                   (pl_agent_image_find(&attachment->visit.image, process, ranges, &agent) &&
                    !pl_visit_recorder(process, &agent));
    return FALSE;
}

static void withdraw_from(PlAttachment *attachment, const PlProcess *process, PlRecording *recording)
{
    g_autoptr(GError) error = NULL;
    gint64 is_restored = FALSE;
    for (guint tries = 0; tries < LEAVING_TRIES && !is_restored; tries++) {
        g_clear_error(&error);
        if (!holds_ended_session(attachment, process) ||
            visit(attachment, process, recording, pl_visit_withdraw, &is_restored, &error))
            return;
    }
    if (!pl_process_lives(process))
        return;
    g_autofree char *key = g_strdup_printf("left %d", process->pid);
    pl_recording_note(
        recording, key, "process %d runs on with %s, until perflaw is attached to it again: %s", process->pid,
        is_restored ? "its own code, but holds perflaw's shared memory" : "probes that only count",
        error->message);
}

/* A child that has left the family is known only by its slabs. */
static void add_slab_owners(const PlShared *shared, GArray *pids)
{
    for (guint i = 0; i < shared->slab_count; i++) {
        pid_t owner = (pid_t)__atomic_load_n(&shared->session->slab_owners[i], __ATOMIC_RELAXED);
        if (owner > 0)
            g_array_append_val(pids, owner);
    }
}

/* A parent comes before its children are listed, so that it can fork no more patched ones. */
static void withdraw_from_family(PlAttachment *attachment, PlRecording *recording)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_append_val(pids, attachment->process.pid);
    add_slab_owners(&recording->shared, pids);
    g_hash_table_add(seen, GINT_TO_POINTER(getpid()));
    for (guint i = 0; i < pids->len; i++) {
        pid_t pid = g_array_index(pids, pid_t, i);
        if (!g_hash_table_add(seen, GINT_TO_POINTER(pid)))
            continue;
        PlProcess child = { 0 };
        if (i)
            pl_process_open(&child, pid);
        withdraw_from(attachment, i ? &child : &attachment->process, recording);
        pl_process_close(&child);
        pl_process_add_children(pid, pids);
    }
}

void pl_attachment_leave(PlAttachment *attachment, PlRecording *recording)
{
    pl_shared_end(&recording->shared);
    if (attachment->has_entered)
        withdraw_from_family(attachment, recording);
    const PlStopToll *toll = &attachment->toll;
    g_autofree char *longest = g_strdup_printf("%.6f", (double)toll->longest_us / G_USEC_PER_SEC);
    pl_writer_put_fact(recording->writer, "longest_pause_seconds", longest);
    if (toll->has_interrupted)
        pl_recording_note(
            recording, "interrupted",
            "stopping the process made its system call number %ld fail with EINTR, as that one cannot "
            "safely be repeated",
            toll->interrupted_call);
}
