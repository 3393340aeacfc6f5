#include "capture/record/signal_sentinel.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2 };

/* The recorder may have threads, so this makes only system calls. */
G_NORETURN static void testify(int socket, size_t command_line_size)
{
    /* `pkill perflaw` must not look like a signal to the group. */
    prctl(PR_SET_NAME, "signal-sentinel");
    memset(program_invocation_name, 0, command_line_size);
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    for (int number; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        char got = (char)(sigtimedwait(&asked, NULL, &(struct timespec){ 0 }) == number);
        send(STDIN_FILENO, &got, sizeof got, MSG_NOSIGNAL);
    }
    _exit(0);
}

PlSentinel pl_sentinel_start(void)
{
    g_autofree char *command_line = NULL;
    gsize size = 0;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (PlSentinel){ 0 };
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = PATIENCE_SECONDS },
               sizeof(struct timeval));
    g_file_get_contents("/proc/self/cmdline", &command_line, &size, NULL);

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    /* As fork, but with no signal at its end, which is what hides it from waitpid(). */
    pid_t pid = (pid_t)syscall(SYS_clone, 0L, NULL, NULL, NULL, 0L);
    if (pid == 0)
        testify(ends[1], size);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    return (PlSentinel){ MAX(pid, 0), ends[0] };
}

void pl_sentinel_stop(PlSentinel *sentinel)
{
    if (!sentinel->pid)
        return;
    close(sentinel->socket);
    kill(sentinel->pid, SIGKILL);
    waitpid(sentinel->pid, NULL, __WCLONE);
    sentinel->pid = 0;
}

gboolean pl_sentinel_got(PlSentinel *sentinel, int signal)
{
    char got = FALSE;
    if (sentinel->pid && (send(sentinel->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0 ||
                          TEMP_FAILURE_RETRY(recv(sentinel->socket, &got, sizeof got, 0)) != sizeof got))
        pl_sentinel_stop(sentinel);
    return got;
}
