/* Starts many processes at once; with "killed", after as many that it kills as they start. Its parent is the recorder,
 * which it stops for a while, as reading a huge binary would. */
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILDREN = 80, STALL_US = 500000 };

__attribute__((noipa)) long work(long n)
{
    return n + 1;
}

static void start_while_stalled(char *self, char *mode, int count, int signal)
{
    pid_t children[CHILDREN];
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < count; i++)
        if (posix_spawn(&children[i], self, NULL, NULL, (char *[]){ self, mode, NULL }, NULL) != 0)
            count = i;
    usleep(STALL_US);
    for (int i = 0; i < count; i++)
        kill(children[i], signal);
    kill(getppid(), SIGCONT);
    while (wait(NULL) > 0)
        continue;
}

int main(int count, char **words)
{
    if (count == 2 && strcmp(words[1], "killed") == 0)
        start_while_stalled(words[0], "idle", CHILDREN, SIGKILL);
    if (count == 2 && strcmp(words[1], "idle") == 0)
        return 0;
    if (count == 2 && strcmp(words[1], "child") == 0)
        return work(0) != 1;
    start_while_stalled(words[0], "child", CHILDREN, 0);
    return 0;
}
