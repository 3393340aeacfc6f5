/* process.h: a running process, as /proc shows it. The process may change all of it at any time, and write
 * anything into its memory. */
#pragma once

#include <glib.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    int memory; /**< Is bound to the program that ran when it was opened. */
    guint64 known_address;
} PlProcess;

/** A line of /proc/PID/maps. */
typedef struct {
    guint64 start, end, file_offset;
    gboolean is_code, is_deleted;
    char *path; /**< As the process knows it. Or "", "[stack]" and the like. */
} PlMemoryRange;

typedef struct {
    gint64 cpu_us, preemptions;
} PlProcessUsage;

/** Needs a debugger's rights. FALSE with errno set on failure. */
gboolean pl_process_open(PlProcess *process, pid_t pid);
void pl_process_close(PlProcess *process);

/** FALSE once it has exited or executed another program. */
gboolean pl_process_lives(const PlProcess *process);

/** These two get past a page's rights. FALSE unless all the bytes were moved. */
gboolean pl_process_read(const PlProcess *process, guint64 address, void *bytes, size_t size);
gboolean pl_process_write(const PlProcess *process, guint64 address, const void *bytes, size_t size);

/** The path of the file @name in the folder of a thread of process @pid that has not exited. */
char *pl_process_file(pid_t pid, const char *name);

/** What follows "@field:" in the status of thread @tid, or NULL. */
char *pl_process_status(pid_t tid, const char *field);
/** The same as a number, or 0. */
guint64 pl_process_status_number(pid_t tid, const char *field);
gboolean pl_process_thread_has_exited(pid_t tid);

/** The pid_t of each thread, the first one first. */
GArray *pl_process_threads(pid_t pid);
/** Appends the pid_t of each child to @pids. */
void pl_process_add_children(pid_t pid, GArray *pids);

/** PlMemoryRange, by rising address. */
GArray *pl_process_ranges(pid_t pid);
/** The one that holds @address, or NULL. */
const PlMemoryRange *pl_memory_range_at(const GArray *ranges, guint64 address);

/** The entry of that @type in its auxiliary vector, or 0. */
guint64 pl_process_auxiliary(pid_t pid, guint64 type);

/** Its command line; never empty. */
GStrv pl_process_command(pid_t pid);

/** Since it began. FALSE if it has gone. */
gboolean pl_process_usage(pid_t pid, PlProcessUsage *usage);

/** A path by which we can open what process @pid calls @path, or NULL. Links are followed within its root. */
char *pl_process_resolve(pid_t pid, const char *path);
/** What follows "/proc/PID/root" in a path that that has @resolved, or else all of it. */
const char *pl_process_within_root(const char *resolved);
