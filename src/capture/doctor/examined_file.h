/* examined_file.h: which techniques suit one program, library or script. It is read, and never run. */
#pragma once

#include "capture/inspect/binary.h"
#include "capture/languages/languages.h"

/** Whether a technique can be used, and what there is to say about that. */
typedef struct {
    gboolean works;
    char *detail; /**< May be NULL. */
} PlSuitability;

/** The file that the user asked about. */
typedef struct {
    char *path;
    PlBinary *binary; /**< It, or the interpreter that runs it. */
    gboolean is_script;
    char *obstacle; /**< Why the agent cannot be loaded into it, or NULL. */
} PlExaminedFile;

/** @name is a path, or a command on PATH. */
PlExaminedFile *pl_examined_file_open(const char *name, GError **error);
void pl_examined_file_free(PlExaminedFile *examined); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlExaminedFile, pl_examined_file_free)

PlSuitability pl_examine_patching(const PlExaminedFile *examined);
PlSuitability pl_examine_regions(const PlExaminedFile *examined);
PlSuitability pl_examine_source(const PlExaminedFile *examined);
PlSuitability pl_examine_blocks(const PlExaminedFile *examined);
PlSuitability pl_examine_interpreter(const PlExaminedFile *examined, const PlLanguage *language);
PlSuitability pl_examine_sampling(const PlExaminedFile *examined);
PlSuitability pl_examine_simulation(const PlExaminedFile *examined);
PlSuitability pl_examine_counters(const PlExaminedFile *examined);
