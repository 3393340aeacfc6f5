#include "capture/record/named_sites.h"

#include "base/suggest.h"
#include "capture/inspect/region_marker.h"
#include "capture/record/instrumented.h"
#include "capture/record/sites.h"
#include "capture/record/texts.h"

#include <string.h>

enum { MOST_NAMED_IN_DETAIL = 200, SUGGESTIONS = 5 };

struct PlNamed {
    GHashTable *sites;    /* a site's index, or 0, by name; it owns the names */
    GPtrArray *functions; /* PlFunction *, of which only the name is set */
    gboolean has_scripts, admits_announcements;
};

static void function_free(gpointer function)
{
    g_free((char *)((PlFunction *)function)->name);
    g_free(function);
}

PlNamed *pl_named_new(void)
{
    PlNamed *named = g_new0(PlNamed, 1);
    named->sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    named->functions = g_ptr_array_new_with_free_func(function_free);
    return named;
}

void pl_named_free(PlNamed *named)
{
    g_hash_table_unref(named->sites);
    g_ptr_array_unref(named->functions);
    g_free(named);
}

void pl_named_plan(const PlBinary *binary, PlPlan *plan)
{
    PlRange section = pl_region_marker_section(binary);
    plan->api_pointers = section.start;
    plan->api_pointers_size = section.end - section.start;
}

static gboolean matches_in(const PlLanguage *language, const PlPattern *pattern, const char *name)
{
    g_autofree char *glob = pl_language_normal_name(language, pattern->name),
                    *normal = pl_language_normal_name(language, name);
    if (!strchr(glob, '(')) /* It takes in all overloads. */
        normal[strcspn(normal, "(")] = '\0';
    return pl_pattern_matches(&(PlPattern){ .name = glob, .is_glob = pattern->is_glob }, normal, TRUE);
}

static gboolean selects(const PlRecording *recording, const PlPattern *pattern, const char *name,
                        PlNamedKind kind)
{
    if (pattern->is_for_programs_only)
        return kind != PL_NAMED_BUILTIN;
    if (pattern->library)
        return kind == PL_NAMED_REGION && g_str_equal(pattern->text, name);
    if (kind == PL_NAMED_REGION)
        return pl_instrumented_matches(pattern, name);
    for (PlExtensionId id = 0; id < PL_EXTENSION_COUNT; id++)
        if (recording->languages[id] && matches_in(recording->languages[id], pattern, name))
            return TRUE;
    return FALSE;
}

static const PlFunction *add_function(PlRecording *recording, const char *name, PlNamedKind kind)
{
    /* Under the name of a patched function, the calls of both would be mixed. */
    gboolean is_taken = g_hash_table_contains(recording->functions_by_name, name);
    PlFunction *function = g_new0(PlFunction, 1);
    function->name = g_strconcat(name,
                                 !is_taken                 ? ""
                                 : kind == PL_NAMED_REGION ? ".region"
                                                           : ".script",
                                 NULL);
    g_ptr_array_add(recording->named->functions, function);
    recording->is_broad |=
        recording->named->functions->len > MOST_NAMED_IN_DETAIL || kind == PL_NAMED_BACKGROUND;
    return function;
}

static guint32 add_site(PlRecording *recording, const PlFunction *function, PlNamedKind kind,
                        const char *location)
{
    PlProbeSite *site = pl_sites_add(recording, NULL, function);
    if (!site) {
        pl_writer_put_skipped(recording->writer, function->name,
                              "more than 65,000 functions and regions match");
        return 0;
    }
    site->is_script = kind != PL_NAMED_REGION;
    if (*location && !site->recorded->stored->location)
        site->recorded->stored->location = pl_recording_printable(location, PL_MAX_PATH);
    if (kind != PL_NAMED_BACKGROUND)
        pl_sites_give_features(recording, site);
    return site->index;
}

/* Takes @name. */
static guint32 site_called(PlRecording *recording, char *name, PlNamedKind kind, const char *location)
{
    PlNamed *named = recording->named;
    gpointer site = NULL;
    if (!name || g_hash_table_lookup_extended(named->sites, name, NULL, &site) ||
        g_hash_table_size(named->sites) == PL_MAX_TEXTS) {
        g_free(name);
        return GPOINTER_TO_UINT(site);
    }
    gboolean is_selected = FALSE;
    for (guint i = 0; i < recording->patterns->len; i++) {
        PlPattern *pattern = recording->patterns->pdata[i];
        if (selects(recording, pattern, name, kind))
            is_selected = pattern->has_matched = TRUE;
    }
    guint32 index =
        is_selected ? add_site(recording, add_function(recording, name, kind), kind, location) : 0;
    named->admits_announcements |= index && kind == PL_NAMED_BACKGROUND;
    g_hash_table_insert(named->sites, name, GUINT_TO_POINTER(index));
    named->has_scripts |= kind != PL_NAMED_REGION;
    return index;
}

guint32 pl_named_site(PlRecording *recording, guint32 id, PlNamedKind kind, const char *location)
{
    return site_called(recording, pl_recording_text(recording, id), kind, location);
}

/* NULL if there is no room for another site. */
static uint64_t *next_claim(const PlRecording *recording)
{
    guint index = recording->sites->len;
    return index < PL_MAX_SITES ? &recording->shared.session->sites[index].claim : NULL;
}

/* Two processes may announce one name at once, and their sites then share a function. */
static void adopt(PlRecording *recording, guint64 claim)
{
    const PlAnnouncements *shared = &recording->shared.session->announcements;
    g_autofree char *location =
        g_strndup(shared->locations[(guint32)claim % PL_MAX_ANNOUNCED], PL_ANNOUNCED_LOCATION_SIZE);
    char *name = pl_recording_text(recording, claim >> 32);
    name = name ? name : g_strdup("<unnamed>");
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(recording->named->sites, name));
    const PlFunction *function = known ? ((const PlProbeSite *)recording->sites->pdata[known])->function
                                       : add_function(recording, name, PL_NAMED_BACKGROUND);
    guint32 index = add_site(recording, function, PL_NAMED_BACKGROUND, location);
    g_hash_table_insert(recording->named->sites, name, GUINT_TO_POINTER(index));
}

void pl_named_adopt(PlRecording *recording)
{
    for (const uint64_t *next; recording->named->admits_announcements && (next = next_claim(recording));) {
        guint64 claim = __atomic_load_n(next, __ATOMIC_ACQUIRE);
        if (!claim || claim == PL_CLAIM_BARRED)
            return;
        adopt(recording, claim);
    }
}

void pl_named_bar_announcements(PlRecording *recording)
{
    for (uint64_t *next; recording->named->admits_announcements && (next = next_claim(recording));) {
        uint64_t claim = 0;
        if (__atomic_compare_exchange_n(next, &claim, PL_CLAIM_BARRED, FALSE, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return;
        adopt(recording, claim);
    }
}

void pl_named_admit_announcements(PlRecording *recording)
{
    uint64_t *next = next_claim(recording);
    if (!recording->named->admits_announcements || !next)
        return;
    pl_sites_allow_announced(recording);
    __atomic_store_n(next, 0, __ATOMIC_RELEASE);
    __atomic_store_n(&recording->shared.session->announcements.next_site, recording->sites->len,
                     __ATOMIC_RELEASE);
}

void pl_named_add_instrumented(PlRecording *recording, const PlBinary *binary, GPtrArray *functions)
{
    g_autoptr(GHashTable) regions = pl_instrumented_regions(binary);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(regions), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        site_called(recording, pl_recording_printable(name->data, PL_MAX_TEXT_BYTES), PL_NAMED_REGION,
                    g_hash_table_lookup(regions, name->data));
    pl_instrumented_drop_functions(regions, functions);
}

char *pl_named_explain(const PlRecording *recording, const PlPattern *pattern)
{
    if (pattern->library)
        return NULL;
    PlTexts *texts = &recording->shared.session->texts;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; texts->count && i < PL_TEXT_SLOTS; i++) {
        guint32 id = texts->slots[i];
        g_autofree char *name = pl_text_at(texts, id)->site ? pl_recording_text(recording, id) : NULL;
        const char *own = name;
        for (PlExtensionId each = 0; name && each < PL_EXTENSION_COUNT; each++)
            own = recording->languages[each] ? pl_language_unscoped(recording->languages[each], own) : own;
        if (own)
            g_ptr_array_add(names, g_strdup(own));
    }
    g_autofree char *near = pl_suggest(pattern->name, names, SUGGESTIONS);
    if (near)
        return g_strdup_printf("no function or region matches '%s'; did you mean %s?", pattern->text, near);
    return recording->named->has_scripts
               ? g_strdup_printf("no function that ran matches '%s'; leave out -f to see those that do run",
                                 pattern->text)
               : NULL;
}
