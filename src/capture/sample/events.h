/* events.h: the kernel's samples, and its side-band records of processes and their code, through
 * perf_event_open(2). */
#pragma once

#include "capture/x86_64/abi.h"

#include <sys/types.h>

enum {
    /* Just off a millisecond, so as not to keep step with the program's own timers. */
    PL_SAMPLE_PERIOD_NS = 1003000,
    PL_SAMPLE_STACK_BYTES = 63 << 10, /* A record holds under 64 KiB. */
};

typedef struct {
    guint64 registers[PL_DWARF_REGISTERS];
    const guint8 *stack; /**< A copy, from the stack pointer up to the first page that is not in memory. */
    size_t stack_size;
} PlSample;

/** Executable memory. */
typedef struct {
    guint64 start, size, file_offset;
    const char *path;   /**< Or "[vdso]", "//anon" and the like. */
    const char *source; /**< Where the file can be read; NULL for @path. */
} PlMapping;

typedef struct {
    enum {
        PL_EVENT_SAMPLE,
        PL_EVENT_MAPPING,
        PL_EVENT_FORK,
        PL_EVENT_EXEC,
        PL_EVENT_EXIT,
        PL_EVENT_LOST
    } kind;
    guint32 pid;
    union {
        PlSample sample;
        PlMapping mapping;
        guint32 parent; /**< The same as @pid for a new thread. */
        guint64 lost;
    };
} PlEvent;

typedef struct PlEvents PlEvents;

PlEvents *pl_events_open(GError **error);
void pl_events_free(PlEvents *events); /**< Accepts NULL. */

/** Samples the thread @tid too, and those that it starts. One that has exited is no failure. */
gboolean pl_events_follow(PlEvents *events, pid_t tid, GError **error);

/** Starts or stops the samples, in all processes. One that executes a program starts them again for itself.
 */
void pl_events_run_clock(PlEvents *events, gboolean runs);

/** Sleeps until a ring is half full, or for @microseconds. FALSE if the descriptor @other can be read. */
gboolean pl_events_wait(PlEvents *events, int other, gint64 microseconds);

/** Hands the waiting events to @take, in order of time. What they point to lasts only for that call. Calls
 * @begin first, when it is settled which events those are. */
void pl_events_drain(PlEvents *events, void (*begin)(gpointer data),
                     void (*take)(const PlEvent *event, gpointer data), gpointer data);
