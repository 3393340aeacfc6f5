/* command.h: what the words of a gcc or clang command mean. */
#pragma once

#include <glib.h>

typedef struct {
    char **words;    /**< With response files expanded. */
    GArray *sources; /**< guint: the places of the C and C++ files that it compiles. None if it only
                        preprocesses. */
} PlCompileCommand;

PlCompileCommand *pl_compile_command_new(char **words);
void pl_compile_command_free(PlCompileCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlCompileCommand, pl_compile_command_free)

/** A command that prints the macros and the search path that the word at @source would be compiled with. It
 * reads @stand_in in place of that, and writes no file. */
char **pl_compile_command_inquiry(const PlCompileCommand *command, guint source, const char *stand_in);

/** Adds the options that bear on parsing, and that libclang knows. */
void pl_compile_command_add_parsing_options(const PlCompileCommand *command, GStrvBuilder *options);
