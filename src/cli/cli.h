/* cli.h: what the commands share. Only this folder prints or exits. */
#pragma once

#include <glib.h>

#define PL_DEFAULT_PROFILE "calls.perflaw"

enum { PL_EXIT_OK = 0, PL_EXIT_BROKEN = 1, PL_EXIT_FAILED = 2 };

#define PL_RECORDING_STATUSES                                                                                \
    "N The program's own status, or 128 plus the signal that killed it.\n"                                   \
    "125 perflaw failed, as when no function matches.\n"                                                     \
    "126 The program could not be run.\n"                                                                    \
    "127 The program was not found."

/** --help, the manual page and the shell completions are all made from this. An option's value is completed
 * by its name there: "a|b" as those words, METRIC as the metrics. */
typedef struct {
    const char *name;
    const char *summary;
    const char *operands;             /**< For --help, as in "LAWS INPUT...". */
    const char *description;          /**< For the manual: a paragraph a line, with `code` in backquotes. */
    const char *examples;             /**< Lines of shell, each after a comment. */
    const char *statuses;             /**< Lines of "STATUS MEANING", or NULL for plain 0 and 2. */
    const GOptionEntry *options;      /**< Parsed before @run is called. May be NULL. */
    const GOptionEntry *more_options; /**< A set shared with other commands. May be NULL. */
    const GOptionEntry *last_options; /**< For a command that shares two sets. May be NULL. */
    int usage_status;                 /**< The exit status for bad options, if not PL_EXIT_FAILED. */
    /** @operands are the words before "--", and @program those after it or NULL. Returns the exit status. */
    int (*run)(char **operands, char **program);
} PlCommand;

/** Prints "perflaw: MESSAGE" on stderr. */
void pl_cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/** Prints @error and returns PL_EXIT_FAILED. */
int pl_cli_fail(const GError *error);

/** The one operand of a command that reads a profile, or the default. Prints an error and returns NULL if
 * there are more. */
const char *pl_cli_profile_operand(char **operands, char **program);

/** Shows a line on stderr, in place of the last one, if that is a terminal. */
void pl_cli_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void pl_cli_progress_end(void);

/** Reads the value of --top; `all` is G_MAXUINT. */
gboolean pl_cli_parse_top(const char *text, guint *top, GError **error);
