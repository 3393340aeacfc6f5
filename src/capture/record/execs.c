#include "capture/record/execs.h"

#include "capture/record/child.h"

enum { FAILING_TICKS = 100, MOST_SHOWN = 8 };

static const char *const obstacles[PL_EXEC_OBSTACLES] = {
    [PL_EXEC_UNHINDERED] =
        "it ended, or ran on, without loading perflaw's agent; it must be linked dynamically with "
        "glibc 2.35 or later",
    [PL_EXEC_IN_SANDBOX] = "it was started under a seccomp filter; run it without its sandbox",
    [PL_EXEC_AS_OTHER_USER] =
        "it runs as another user, who may not use this recording's memory; run perflaw as that "
        "user",
    [PL_EXEC_WITHOUT_AGENT_FILE] =
        "perflaw's agent cannot be read where it runs, as after chroot; run perflaw in there",
    [PL_EXEC_WITHOUT_SEGMENT] = "it runs in another IPC namespace; run perflaw in there",
    [PL_EXEC_WITHOUT_ADDRESS_SPACE] =
        "its `ulimit -v` is lower than perflaw's own; set the limit before perflaw starts",
};

const char *pl_execs_obstacle_text(PlExecObstacle obstacle)
{
    return obstacles[obstacle];
}

void pl_execs_add_unrecorded(PlRecording *recording, const char *path, const char *cause,
                             gboolean with_children)
{
    g_autofree char *name = *path ? g_filename_display_name(path) : g_strdup("a program");
    char *text = g_strdup_printf("%s was not recorded%s: %s", name,
                                 with_children ? ", nor what it started" : "", cause);
    gsize count = GPOINTER_TO_SIZE(g_hash_table_lookup(recording->unrecorded, text));
    g_hash_table_insert(recording->unrecorded, text, GSIZE_TO_POINTER(count + 1));
}

static void collect(PlRecording *recording, const PlExec *notice)
{
    g_autofree char *path = g_strndup(notice->path, sizeof notice->path);
    guint obstacle = notice->obstacle % PL_EXEC_OBSTACLES;
    gboolean is_foreign;
    g_autofree char *own =
        !obstacle && g_path_is_absolute(path) ? pl_child_obstacle(path, &is_foreign) : NULL;
    pl_execs_add_unrecorded(recording, path, own ? own : obstacles[obstacle], obstacle != PL_EXEC_UNHINDERED);
}

void pl_execs_collect(PlRecording *recording, gboolean last)
{
    PlSession *session = recording->shared.session;
    for (PlExec *notice = session->execs; notice < session->execs + PL_EXECS; notice++) {
        guint32 posted_at = __atomic_load_n(&notice->posted_at, __ATOMIC_ACQUIRE);
        /* With an obstacle, only a failure of the exec would take it down, and that comes at once. */
        if (!posted_at ||
            !(last || (notice->obstacle && session->tick - posted_at > FAILING_TICKS) ||
              pl_shared_owner_has_ended(notice->owner)) ||
            !__atomic_compare_exchange_n(&notice->posted_at, &posted_at, 0, FALSE, __ATOMIC_ACQ_REL,
                                         __ATOMIC_ACQUIRE))
            continue;
        collect(recording, notice);
        __atomic_store_n(&notice->owner, 0, __ATOMIC_RELEASE);
    }
}

void pl_execs_report(PlRecording *recording)
{
    g_autoptr(GList) texts =
        g_list_sort(g_hash_table_get_keys(recording->unrecorded), (GCompareFunc)g_strcmp0);
    guint count = 0;
    for (const GList *each = texts; each; each = each->next) {
        gsize times = GPOINTER_TO_SIZE(g_hash_table_lookup(recording->unrecorded, each->data));
        g_autofree char *text =
            times > 1 ? g_strdup_printf("%s (%zu times)", (char *)each->data, times) : g_strdup(each->data);
        if (count++ < MOST_SHOWN)
            pl_recording_note(recording, each->data, "%s", text);
        else
            pl_writer_put_note(recording->writer, each->data, text);
    }
    if (count > MOST_SHOWN)
        pl_recording_note(recording, "unrecorded",
                          "%u more programs were not recorded; `perflaw info` names them",
                          count - MOST_SHOWN);
}
