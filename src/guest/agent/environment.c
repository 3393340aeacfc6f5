/* SPDX-License-Identifier: MIT */
#include "guest/agent/environment.h"

#include "guest/agent/session.h"

#include <elf.h>

#define PRELOAD "LD_PRELOAD="
#define SESSION PL_SESSION_VARIABLE "="

/* A copy, since programs that set their title overwrite the original strings. */
static char session_entry[sizeof SESSION + 48];

static size_t count_entries(char *const *environment)
{
    size_t count = 0;
    while (environment && environment[count])
        count++;
    return count;
}

/* The last of several entries is the one that the loader obeys. */
static const char *last_value(char *const *environment, const char *prefix)
{
    const char *value = NULL;
    for (size_t i = count_entries(environment); !value && i-- > 0;)
        value = pl_after(environment[i], prefix);
    return value;
}

const char *pl_environment_session(char *const *environment)
{
    return last_value(environment, SESSION);
}

void pl_environment_hide(char **environment)
{
    size_t count = count_entries(environment);
    if (count < 2 || !pl_after(environment[count - 2], PRELOAD) ||
        !pl_after(environment[count - 1], SESSION) ||
        pl_length(environment[count - 1]) >= sizeof session_entry)
        return;
    pl_copy(session_entry, environment[count - 1], pl_length(environment[count - 1]));
    /* Some runtimes find the auxiliary vector by walking off the end: give them an entry to skip. */
    environment[count - 2] = NULL;
    environment[count - 1] = (char *)AT_IGNORE;
}

bool pl_environment_lacks_agent(char *const *environment)
{
    return *session_entry && !pl_environment_session(environment);
}

size_t pl_environment_room(char *const *environment)
{
    const char *theirs = last_value(environment, PRELOAD);
    size_t text = sizeof PRELOAD + (theirs ? pl_length(theirs) : 0) + 1 + pl_length(pl_session->agent_path);
    return count_entries(environment) + 3 + text / sizeof(char *) + 1;
}

static char *append(char *end, const char *text)
{
    size_t length = pl_length(text);
    pl_copy(end, text, length + 1);
    return end + length;
}

void pl_environment_extend(char *const *environment, char **room)
{
    size_t count = count_entries(environment);
    pl_copy(room, environment, count * sizeof *room);
    room[count] = (char *)(room + count + 3);
    room[count + 1] = session_entry;
    room[count + 2] = NULL;

    const char *theirs = last_value(environment, PRELOAD);
    char *end = append(room[count], PRELOAD);
    if (theirs)
        end = append(append(end, theirs), ":");
    append(end, pl_session->agent_path);
}
