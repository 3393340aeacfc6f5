#include "capture/simulate/questions.h"

#include "capture/record/execs.h"
#include "capture/record/sites.h"
#include "capture/simulate/valgrind.h"
#include "capture/x86_64/elf_codes.h"
#include "capture/x86_64/instruction.h"

static void give_features(PlRecording *recording, guint64 index)
{
    PlProbeSite *site = index < recording->sites->len ? recording->sites->pdata[index] : NULL;
    if (site && site->binary && !site->plan)
        pl_sites_give_features(recording, site);
}

static gboolean may_follow(PlRecording *recording, const char *path, PlExecObstacle obstacle)
{
    const char *cause = obstacle ? pl_execs_obstacle_text(obstacle) : pl_valgrind_obstacle(path);
    if (cause)
        pl_execs_add_unrecorded(recording, path, cause, TRUE);
    return !cause;
}

static void note_instruction(PlRecording *recording, const char *path, guint64 first_bytes)
{
    g_autofree char *kind = pl_instruction_describe(first_bytes);
    g_autofree char *name =
        g_str_equal(path, "/") ? g_strdup("generated code") : g_filename_display_basename(path);
    if (kind)
        pl_recording_note(recording, "instruction",
                          "Valgrind cannot run the instruction %s in %s, so the program got SIGILL there; "
                          "build it for an older "
                          "processor, as with -march=" PL_SIMULATED_PROCESSOR ", or leave out --simulate",
                          kind, name);
}

guint32 pl_simulator_answer(PlRecording *recording, const PlRequest *request, const char *path)
{
    if (request->kind == PL_ASKS_TO_FOLLOW)
        return may_follow(recording, path, request->number % PL_EXEC_OBSTACLES);
    if (request->kind == PL_ASKS_FOR_FEATURES)
        give_features(recording, request->number);
    else if (request->kind == PL_TELLS_OF_INSTRUCTION)
        note_instruction(recording, path, request->number);
    return 0;
}
