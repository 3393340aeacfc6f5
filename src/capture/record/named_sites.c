#include "capture/record/named_sites.h"

#include "base/suggest.h"
#include "capture/inspect/region_marker.h"
#include "capture/record/instrumented.h"
#include "capture/record/sites.h"
#include "capture/record/texts.h"
#include "data/profile/guess.h"

#define PERFLAW_DISABLE
#include <math.h>
#include <perflaw.h>
#include <string.h>

enum { MOST_NAMED_IN_DETAIL = 200, MOST_COLUMNS = 512, SUGGESTIONS = 5, NO_COLUMN = G_MAXINT };

struct PlNamed {
    GHashTable *sites;    /* a site's index, or 0, by name; it owns the names */
    GHashTable *columns;  /* a column's position, by its function's id and its name's */
    GPtrArray *functions; /* PlFunction *, of which only the name is set */
    GHashTable *scripts;  /* the PlProbeSite * that are not regions */
    gboolean has_scripts;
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
    named->columns = g_hash_table_new(NULL, NULL);
    named->scripts = g_hash_table_new(NULL, NULL);
    named->functions = g_ptr_array_new_with_free_func(function_free);
    return named;
}

void pl_named_free(PlNamed *named)
{
    g_hash_table_unref(named->sites);
    g_hash_table_unref(named->columns);
    g_hash_table_unref(named->scripts);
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

static guint32 add_site(PlRecording *recording, const char *name, PlNamedKind kind, const char *location)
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
    PlProbeSite *site = pl_sites_add(recording, NULL, function);
    if (!site) {
        pl_writer_put_skipped(recording->writer, name, "more than 65,000 functions and regions match");
        return 0;
    }
    if (kind != PL_NAMED_REGION)
        g_hash_table_add(recording->named->scripts, site);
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
    guint32 index = is_selected ? add_site(recording, name, kind, location) : 0;
    g_hash_table_insert(named->sites, name, GUINT_TO_POINTER(index));
    named->has_scripts |= kind != PL_NAMED_REGION;
    return index;
}

guint32 pl_named_site(PlRecording *recording, guint32 id, PlNamedKind kind, const char *location)
{
    return site_called(recording, pl_recording_text(recording, id), kind, location);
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

gboolean pl_named_is_script(const PlRecording *recording, const PlProbeSite *site)
{
    return g_hash_table_contains(recording->named->scripts, site);
}

static guint add_column(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *feature)
{
    g_autofree char *text = pl_recording_text(recording, feature->name);
    if (!text)
        return NO_COLUMN;
    if (recorded->row->len >= MOST_COLUMNS) {
        pl_recording_note(recording, recorded->stored->name,
                          "%s has features of more than %d names, and the later ones are left out; put what "
                          "varies in a feature's value, not in its name",
                          recorded->stored->name, MOST_COLUMNS);
        return NO_COLUMN;
    }
    if (g_str_equal(text, PERFLAW_TURNS_))
        return pl_recorded_function_column(recorded, "loop_turns", PL_ROLE_METRIC);
    g_autofree char *name = pl_feature_name_apart(text);
    return pl_recorded_function_column(recorded, name, feature->is_label ? PL_ROLE_LABEL : PL_ROLE_NUMBER);
}

static guint column_of(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *feature)
{
    gpointer key = GSIZE_TO_POINTER((gsize)recorded->stored->id << 32 | feature->name % PL_TEXT_WORDS),
             column;
    if (!g_hash_table_lookup_extended(recording->named->columns, key, NULL, &column)) {
        column = GUINT_TO_POINTER(add_column(recording, recorded, feature));
        g_hash_table_insert(recording->named->columns, key, column);
    }
    return GPOINTER_TO_UINT(column);
}

static double value_of(const PlRecording *recording, PlRecordedFunction *recorded, guint column,
                       const PlAttached *feature)
{
    /* Negative keys keep clear of the values of an enum that has the same name. */
    guint64 key = ~feature->value << 32;
    double value;
    if (!feature->is_label) {
        memcpy(&value, &feature->value, sizeof value);
        return isfinite(value) ? value : NAN;
    }
    if (pl_recorded_function_find_label(recorded, column, key | feature->value, &value))
        return value;
    g_autofree char *text = pl_recording_text(recording, feature->value);
    return pl_recorded_function_add_label(recorded, column, key | feature->value, text);
}

void pl_named_take_features(PlRecording *recording, PlRecordedFunction *recorded, const PlAttached *features,
                            guint count)
{
    for (const PlAttached *feature = features; feature < features + count; feature++) {
        guint column = column_of(recording, recorded, feature);
        const PlStoredColumn *stored = column == NO_COLUMN ? NULL : recorded->stored->columns->pdata[column];
        if (stored && (stored->descriptor.role == PL_ROLE_LABEL) == (feature->is_label != 0))
            *pl_recorded_function_cell(recorded, column) = value_of(recording, recorded, column, feature);
    }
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
