#include "capture/record/child.h"

#include "base/error.h"
#include "capture/inspect/binary.h"
#include "capture/record/installed.h"
#include "capture/record/options.h"
#include "guest/wire/session.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SIGNAL_STATUS = 128 };

char *pl_child_agent_path(GError **error)
{
    return pl_preloadable_file(PL_AGENT_FILE, error);
}

gboolean pl_child_gains_rights(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
                                        (getuid() && getxattr(path, "security.capability", NULL, 0) > 0));
}

char *pl_child_obstacle(const char *command, gboolean *is_foreign)
{
    g_autofree char *path = g_find_program_in_path(command);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    *is_foreign = FALSE;
    if (path && pl_child_gains_rights(path))
        return g_strdup_printf("%s is setuid or otherwise privileged, so the loader will not let perflaw in; "
                               "record a plain copy of it, or run perflaw as its owner",
                               command);
    if (!file || g_mapped_file_get_length(file) < SELFMAG ||
        memcmp(g_mapped_file_get_contents(file), ELFMAG, SELFMAG) != 0)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(PlBinary) binary = pl_binary_open_bare(path, &error);
    *is_foreign = !binary;
    if (!binary)
        return g_strdup(error->message);
    if (!binary->has_interpreter && binary->is_program)
        return g_strdup_printf("%s is statically linked, so it cannot load perflaw's agent; link it without "
                               "-static, or use --simulate",
                               command);
    return NULL;
}

/* The agent expects its two variables last, and leaves any LD_PRELOAD of the user's where it is. */
GStrv pl_child_environment(const char *agent_path, const char *session)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const char *theirs = g_getenv("LD_PRELOAD");
    g_autofree char *preload =
        g_strconcat("LD_PRELOAD=", theirs ? theirs : "", theirs ? ":" : "", agent_path, NULL);
    g_autofree char *name = g_strconcat(PL_SESSION_VARIABLE "=", session, NULL);
    g_strv_builder_addv(builder, (const char **)environ);
    g_strv_builder_add_many(builder, preload, name, NULL);
    return g_strv_builder_end(builder);
}

const struct rlimit *pl_child_allow_many_files(void)
{
    static struct rlimit inherited;
    if (!inherited.rlim_max && getrlimit(RLIMIT_NOFILE, &inherited) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ inherited.rlim_max, inherited.rlim_max });
    return &inherited;
}

gboolean pl_child_fail_to_run(PlChild *child, const char *command, int cause, GError **error)
{
    child->status = cause == ENOENT ? PL_STATUS_NOT_FOUND : PL_STATUS_CANNOT_RUN;
    if (cause != ENOENT)
        return pl_fail(error, "cannot run %s: %s; name an executable file", command, g_strerror(cause));
    if (!strchr(command, '/') && g_file_test(command, G_FILE_TEST_IS_REGULAR))
        return pl_fail(error, "%s: command not found; did you mean ./%s?", command, command);
    return pl_fail(error, "%s: command not found; check its name and PATH", command);
}

gboolean pl_child_start(PlChild *child, char **command, char **environment, GError **error)
{
    const struct rlimit *files = pl_child_allow_many_files();
    int report[2], cause = 0;
    *child = (PlChild){ .status = PL_STATUS_FAILED, .has_descendants = TRUE };
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* Daemons become our children, so we hear of their end. */
    if (pipe2(report, O_CLOEXEC) != 0 || (child->pid = fork()) < 0)
        return pl_fail(error, "cannot start %s: %s", command[0], g_strerror(errno));
    if (child->pid == 0) {
        pl_signals_return();
        setrlimit(RLIMIT_NOFILE, files);
        execvpe(command[0], command, environment);
        cause = errno;
        _exit(write(report[1], &cause, sizeof cause) > 0 ? PL_STATUS_CANNOT_RUN : PL_STATUS_FAILED);
    }
    close(report[1]);
    gboolean has_failed = read(report[0], &cause, sizeof cause) > 0;
    close(report[0]);
    if (!has_failed) {
        /* No sooner, or it would vouch for a signal that came before the command existed. */
        child->relay.sentinel = pl_sentinel_start();
        return TRUE;
    }

    waitpid(child->pid, NULL, 0);
    return pl_child_fail_to_run(child, command[0], cause, error);
}

/* The second number, as the kernel's sched-stats.rst says. It is gone once the process is reaped. */
gint64 pl_child_queued_ns(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/schedstat", pid), *text = NULL;
    const char *second = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    return second ? g_ascii_strtoll(second, NULL, 10) : 0;
}

gboolean pl_child_poll(PlChild *child)
{
    siginfo_t ended;
    while ((child->has_descendants = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0) &&
           ended.si_pid) {
        if (ended.si_pid == child->pid) {
            child->has_ended = TRUE;
            child->status = ended.si_status + (ended.si_code == CLD_EXITED ? 0 : SIGNAL_STATUS);
            child->queued_ns = pl_child_queued_ns(child->pid);
        }
        waitpid(ended.si_pid, NULL, 0);
    }
    pl_signals_relay(&child->relay, child->has_ended ? 0 : child->pid);
    /* Ctrl-C never makes us leave first: the shell would take the terminal from a program that handles it. */
    if (child->relay.sent_interruptions > 1 && !child->has_ended) {
        child->status = SIGNAL_STATUS + SIGINT;
        return FALSE;
    }
    return child->has_descendants && !(child->has_ended && child->relay.interruptions);
}

void pl_child_clear(PlChild *child)
{
    pl_sentinel_stop(&child->relay.sentinel);
}
