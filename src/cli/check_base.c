#include "cli/check_base.h"

#include "analysis/check/rounds.h"
#include "cli/cli.h"
#include "cli/totals.h"

#include <math.h>

enum { MOST_SECONDS = 120 };

/* Adds a recording to @recordings, and makes @version their pool. */
static gboolean add_recording(PlLoadedVersion *version, GPtrArray *recordings, guint32 metrics,
                              PlCheckedProgram program)
{
    g_auto(PlLoadedVersion) latest = { 0 };
    if (!pl_cli_record_totals(&latest, metrics, program))
        return FALSE;
    g_ptr_array_add(recordings, g_steal_pointer(&latest.totals));
    pl_loaded_version_clear(version);
    *version =
        (PlLoadedVersion){ .contracts = pl_contract_array_new(), .totals = pl_cli_pool_totals(recordings) };
    return TRUE;
}

/* One build may have left files that the other finds, but the command is the same. */
static void make_inputs_alike(const PlLoadedVersion *old)
{
    for (guint i = 0; i < old->totals->len; i++)
        g_array_set_size(((PlTotals *)old->totals->pdata[i])->inputs, 0);
}

PlCheck *pl_cli_check_against_base(PlLoadedVersion *old, PlLoadedVersion *new, const char *base,
                                   PlCheckedProgram program, guint32 metrics, PlCheckOptions options)
{
    g_autoptr(GPtrArray) script = pl_sweep_script_new();
    program.sweep.script = script;
    g_autoptr(GPtrArray) olds = pl_cli_recordings_new(), news = pl_cli_recordings_new();
    g_autofree char **words =
        g_memdup2(program.command, (g_strv_length(program.command) + 1) * sizeof *words);
    PlCheckedProgram older = program;
    older.command = words;
    older.path = NULL;
    *words = (char *)base;
    gint64 deadline = g_get_monotonic_time() + (gint64)MOST_SECONDS * G_USEC_PER_SEC;
    for (guint round = 1;; round++) {
        /* The new build may be far slower, so it is the one to which a sweep is fitted. */
        if ((round % 2 && !add_recording(new, news, metrics, program)) ||
            !add_recording(old, olds, metrics, older) ||
            (!(round % 2) && !add_recording(new, news, metrics, program)))
            return NULL;
        make_inputs_alike(old);
        PlRounds rounds = pl_rounds_of(olds, news);
        options.speed_error = rounds.cautious_error;
        options.looks = PL_MOST_ROUNDS;
        g_autoptr(PlCheck) check = pl_check(pl_version_of(old), pl_version_of(new), options);
        if (pl_rounds_are_clear(rounds, check))
            return g_steal_pointer(&check);
        if (round == PL_MOST_ROUNDS || (round >= PL_LEAST_ROUNDS && g_get_monotonic_time() > deadline)) {
            pl_cli_say("after %u rounds, the new build takes %.2f to %.2f times as long; a quieter machine "
                       "or -m blocks would tell more",
                       round, exp(rounds.shift - 2 * rounds.speed_error),
                       exp(rounds.shift + 2 * rounds.speed_error));
            return g_steal_pointer(&check);
        }
    }
}
