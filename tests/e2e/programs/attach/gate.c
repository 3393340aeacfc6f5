/* Preloaded, holds a program back before main: it says so on stderr, and waits for the end of its input. */
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void wait_at_gate(void)
{
    char byte;
    unsetenv("LD_PRELOAD");
    if (write(STDERR_FILENO, "\n", 1) != 1 || read(STDIN_FILENO, &byte, 1) != 0)
        abort();
}
