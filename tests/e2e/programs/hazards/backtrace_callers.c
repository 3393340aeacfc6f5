// Walks its own stack with backtrace() and expects to find its real callers there, in order.
// build: gcc -O2 -g -fno-pie -no-pie -rdynamic {src} -o {out} -ldl
// calls: handle_request=3 check_input=6 log_callers=3
// timed: handle_request:levels check_input
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#define KEEP __attribute__((noipa))

KEEP int log_callers(char *line)
{
    void *frames[32];
    int count = backtrace(frames, 32);
    for (int i = 0; i < count; i++) {
        Dl_info info, self;
        if (dladdr(frames[i], &info) && dladdr((void *)log_callers, &self) &&
            info.dli_fbase != self.dli_fbase)
            continue; // a frame of some library
        const char *name = dladdr(frames[i], &info) && info.dli_sname ? info.dli_sname : "?";
        strcat(strcat(line, " "), name);
        if (strcmp(name, "main") == 0)
            break;
    }
    return 0;
}

KEEP int check_input(char *line, int levels)
{
    volatile int below = levels > 0 ? check_input(line, levels - 1) : log_callers(line);
    return below + 1;
}

KEEP int handle_request(char *line, int levels)
{
    return check_input(line, levels) + 1;
}

int main(void)
{
    static const char *expected[] = {
        " log_callers check_input handle_request main",
        " log_callers check_input check_input handle_request main",
        " log_callers check_input check_input check_input handle_request main",
    };
    int wrong = 0;
    for (int levels = 0; levels < 3; levels++) {
        char line[4096] = "";
        int depth = handle_request(line, levels);
        printf("%d:%s\n", depth, line);
        wrong += strcmp(line, expected[levels]) != 0;
    }
    return wrong != 0;
}
