#include "cli/shown_names.h"

#include "base/shortener.h"
#include "data/law/contract.h"
#include "data/profile/stacks.h"

static PlShortener *shortener(void)
{
    static PlShortener *only;
    if (!only)
        only = pl_shortener_new();
    return only;
}

void pl_cli_note_name(const char *name)
{
    if (name)
        pl_shortener_add(shortener(), name);
}

void pl_cli_note_profile(PlProfile *profile)
{
    for (guint i = 0; i < profile->functions->len; i++)
        pl_cli_note_name(((const PlStoredFunction *)profile->functions->pdata[i])->name);
    for (guint i = 0; i < profile->skipped->len; i++)
        pl_cli_note_name(((const PlSkipped *)profile->skipped->pdata[i])->name);
    for (guint i = 0; i < profile->arcs->len; i++)
        pl_cli_note_name(((const PlStoredArc *)profile->arcs->pdata[i])->caller);
    g_autoptr(PlStacks) samples = pl_stacks_load(profile, NULL);
    for (guint i = 0; samples && i < samples->frames->len; i++)
        pl_cli_note_name(((const PlStackFrame *)samples->frames->pdata[i])->function);
}

void pl_cli_note_profile_at(const char *path)
{
    g_autoptr(PlProfile) profile = pl_profile_open(path, NULL);
    if (profile)
        pl_cli_note_profile(profile);
}

void pl_cli_note_contracts(const GPtrArray *contracts)
{
    for (guint i = 0; i < contracts->len; i++)
        pl_cli_note_name(((const PlContract *)contracts->pdata[i])->law->function);
}

GHashTable *pl_cli_short_names(void)
{
    return pl_shortener_names(shortener());
}

char *pl_cli_shortened(char *text)
{
    char *shortened = pl_shortener_apply(shortener(), text);
    g_free(text);
    return shortened;
}

void pl_cli_print_text(FILE *out, const char *text)
{
    g_autofree char *shortened = pl_shortener_apply(shortener(), text);
    fputs(shortened, out);
}
