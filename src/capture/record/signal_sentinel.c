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
    prctl(PR_SET_NAME, "signal-witness");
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

PlWitness pl_witness_start(void)
{
    g_autofree char *command_line = NULL;
    gsize size = 0;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (PlWitness){ 0 };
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
    return (PlWitness){ MAX(pid, 0), ends[0] };
}

void pl_witness_stop(PlWitness *witness)
{
    if (!witness->pid)
        return;
    close(witness->socket);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, __WCLONE);
    witness->pid = 0;
}

gboolean pl_witness_got(PlWitness *witness, int signal)
{
    char got = FALSE;
    if (witness->pid && (send(witness->socket, &signal, sizeof signal, MSG_NOSIGNAL) < 0 ||
                         TEMP_FAILURE_RETRY(recv(witness->socket, &got, sizeof got, 0)) != sizeof got))
        pl_witness_stop(witness);
    return got;
}
