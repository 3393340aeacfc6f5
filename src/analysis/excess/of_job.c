#include "analysis/excess/of_job.h"

#include "data/law/file_limits.h"
#include "data/profile/context.h"

#include <math.h>
#include <string.h>

/* Paths are left out, as they change with the checkout or the temporary folder. A stretch of a run is
 * told by its start, since the same server has other work to do in each. */
static guint32 digest_of(const PlRun *run)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (guint i = 1; i < run->argv->len; i++)
        if (!strchr(run->argv->pdata[i], '/'))
            g_checksum_update(sum, run->argv->pdata[i], (gssize)strlen(run->argv->pdata[i]) + 1);
    if (run->is_partial)
        g_checksum_update(sum, (const guchar *)&run->started_us, sizeof run->started_us);
    g_autofree char *start = g_strndup(g_checksum_get_string(sum), 2 * sizeof(guint32));
    return (guint32)g_ascii_strtoull(start, NULL, 16);
}

static void add_input(PlTotals *totals, const PlColumn *feature, size_t rows)
{
    guint count = 0;
    for (size_t row = 0; row < rows; row++) {
        double value = feature->values[row];
        if (isnan(value))
            continue;
        PlJobInput *input = pl_totals_input(totals, feature->name);
        input->low = fmin(input->low, value);
        input->high = fmax(input->high, value);
        input->mean += (value - input->mean) / ++count;
    }
}

PlTotals *pl_totals_of_job(GPtrArray *runs, const char *metric, const PlDescriptor *descriptor)
{
    g_autoptr(GPtrArray) commands = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i++) {
        PlRun *run = runs->pdata[i];
        /* Format 1 has one run, for the whole recording. */
        if ((run->is_command || !i) && !run->is_left_out)
            g_ptr_array_add(commands, run);
    }
    g_autofree char *program = commands->len ? pl_program_function(commands->pdata[0]) : g_strdup("[]");
    PlTotals *totals = pl_totals_new(program, metric, descriptor);
    totals->commands = MAX(commands->len, 1);
    g_autoptr(GHashTable) digests = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < commands->len; i++) {
        guint32 digest = digest_of(commands->pdata[i]);
        totals->is_partial |= ((const PlRun *)commands->pdata[i])->is_partial;
        totals->arguments += g_hash_table_add(digests, GUINT_TO_POINTER(digest)) ? digest : 0;
    }
    g_autoptr(PlCalls) table = pl_runs_table(commands);
    for (guint i = 0; i < MIN(table->features->len, PL_LAW_FILE_MAX_FEATURES); i++)
        if (!((const PlColumn *)table->features->pdata[i])->labels)
            add_input(totals, table->features->pdata[i], table->rows);
    return totals;
}
