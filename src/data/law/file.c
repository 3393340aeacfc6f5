#include "data/law/file.h"

#include "base/error.h"
#include "base/save.h"
#include "base/text.h"
#include "data/law/file_text.h"
#include "data/law/totals_text.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

PlLawFile *pl_law_file_load(const char *path, GError **error)
{
    /* One byte more than the limit shows a larger file for what it is, without reading all of it. */
    g_autofree char *text = g_malloc(PL_LAW_FILE_MAX_BYTES + 1);
    FILE *stream = fopen(path, "re");
    size_t length = stream ? fread(text, 1, PL_LAW_FILE_MAX_BYTES + 1, stream) : 0;
    int cause = !stream || ferror(stream) ? errno : 0;
    if (stream)
        fclose(stream);
    if (!cause)
        return pl_law_file_parse(path, text, length, error);
    pl_fail(error, "cannot read the law file %s: %s", path, g_strerror(cause));
    return NULL;
}

static void append_inferred(GString *text, const PlContract *contract, const PlContract *predecessor)
{
    /* Comments on lines inside the old law move above the new one. */
    g_auto(GStrv) lines = g_strsplit(predecessor ? predecessor->source : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (*g_strchug(*line) == '#')
            g_string_append_printf(text, "%s\n", *line);
    }
    g_autofree char *law = pl_contract_text(contract);
    g_string_append(text, law);
}

static gboolean has_min_or_exponential(const PlFormula *formula)
{
    for (guint i = 0; i < formula->terms->len; i++) {
        const PlTerm *term = &g_array_index(formula->terms, PlTerm, i);
        for (guint j = 0; j < term->factor_count; j++) {
            if (term->factors[j].other || term->factors[j].base)
                return TRUE;
        }
    }
    return FALSE;
}

/* The oldest version that can state @contract, so that older releases read all that they can. */
static int version_needed(const PlContract *contract)
{
    const PlLaw *law = contract->law;
    gboolean has_new_factors = FALSE;
    for (guint i = 0; i < law->cases->len; i++) {
        const GPtrArray *components = ((const PlCase *)law->cases->pdata[i])->components;
        for (guint j = 0; j < components->len; j++) {
            const PlComponent *component = components->pdata[j];
            has_new_factors |= has_min_or_exponential(&component->formula);
            for (guint k = 0; k < component->ties->len; k++)
                has_new_factors |= has_min_or_exponential(&g_array_index(component->ties, PlTie, k).rival);
        }
    }
    return has_new_factors || contract->is_untestable ? 3 : isfinite(law->reference_loop) ? 2 : 1;
}

static int file_version(const GPtrArray *inferred, const PlLawFile *old)
{
    int version = 1;
    for (guint i = 0; i < inferred->len; i++)
        version = MAX(version, version_needed(inferred->pdata[i]));
    for (guint i = 0; old && i < old->contracts->len; i++)
        version = MAX(version, version_needed(old->contracts->pdata[i]));
    return version;
}

char *pl_law_file_text(const GPtrArray *inferred, const GPtrArray *totals, const PlLawFile *old)
{
    GString *text = g_string_new(old ? old->head : NULL);
    g_string_append_printf(text, "version %d\n", totals && totals->len ? 3 : file_version(inferred, old));
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL),
                          successors = pl_contracts_by_subject(inferred);
    gboolean after_bound = FALSE;
    for (guint i = 0; old && i < old->contracts->len; i++) {
        const PlContract *contract = old->contracts->pdata[i];
        const PlLaw *law = contract->law;
        gboolean bound = contract->kind != PL_CONTRACT_LAW;
        const PlContract *successor = bound ? NULL : g_hash_table_lookup(successors, law);
        if (!successor && law->calls && !contract->comments)
            continue;
        if (!(bound && after_bound) || contract->comments)
            g_string_append_c(text, '\n');
        after_bound = bound;
        g_string_append(text, contract->comments ? contract->comments : "");
        if (successor) {
            append_inferred(text, successor, contract);
            g_hash_table_add(written, (gpointer)successor);
        } else if (!law->calls) {
            g_string_append(text, contract->source);
        }
    }
    for (guint i = 0; i < inferred->len; i++) {
        if (!g_hash_table_contains(written, inferred->pdata[i]))
            append_inferred(g_string_append_c(text, '\n'), inferred->pdata[i], NULL);
    }
    for (guint i = 0; totals && i < totals->len; i++)
        pl_put(text, "\n", pl_totals_text(totals->pdata[i]));
    if (old && old->tail)
        g_string_append_printf(text, "\n%s", old->tail);
    return g_string_free(text, FALSE);
}

gboolean pl_law_file_save(const char *path, const GPtrArray *inferred, const GPtrArray *totals,
                          guint *dropped, GError **error)
{
    g_autoptr(PlLawFile) old = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !pl_is_stream(path) &&
        !(old = pl_law_file_load(path, error))) {
        g_prefix_error(error, "will not replace a file that does not read as laws; mend or remove it, or "
                              "name another\n");
        return FALSE;
    }
    g_autofree char *text = pl_law_file_text(inferred, totals, old);
    g_autoptr(PlLawFile) proof = pl_law_file_parse(path, text, strlen(text), error);
    if (!proof) {
        g_prefix_error(error, "these laws do not fit in a law file; choose fewer with -f or -m\n");
        return FALSE;
    }
    g_autoptr(GHashTable) successors = pl_contracts_by_subject(inferred);
    *dropped = 0;
    for (guint i = 0; old && i < old->contracts->len; i++) {
        const PlLaw *law = ((const PlContract *)old->contracts->pdata[i])->law;
        *dropped += law->calls && !g_hash_table_lookup(successors, law);
    }
    return pl_save_text(path, text, error);
}
