#include "capture/attach/survey.h"

#include "capture/attach/x86_64/thread_block.h"
#include "capture/inspect/region_marker.h"
#include "capture/record/extensions.h"
#include "capture/record/hooks.h"
#include "capture/record/planner.h"

#include <elf.h>
#include <string.h>
#include <unistd.h>

#define NEEDS_GLIBC "it must be linked dynamically with glibc 2.35 or later"

typedef struct {
    PlRecording *recording;
    const PlProcess *process;
    PlVisit *visit;
} Survey;

static char *explain_unreadable(const PlMemoryRange *file)
{
    return g_strdup_printf(file->is_deleted
                               ? "%s has been replaced or removed since it was loaded, and only root can "
                                 "read what is mapped; run perflaw with sudo"
                               : "%s cannot be read; check its permissions, or run perflaw with sudo",
                           file->path);
}

/* A loader that was run as a command is the program, as far as the kernel knows. */
static char *find_loader(const Survey *survey)
{
    const PlProcess *process = survey->process;
    guint64 base = pl_process_auxiliary(process->pid, AT_BASE);
    g_autoptr(GArray) ranges = pl_process_ranges(process->pid);
    const PlMemoryRange *file = pl_link_map_file_at(ranges, base ? base : process->known_address);
    if (!file)
        return g_strdup("it is not a 64-bit program with a file; " NEEDS_GLIBC);
    g_autofree char *source = pl_link_map_source(process, file);
    if (!source)
        return explain_unreadable(file);
    g_autoptr(GError) error = NULL;
    g_autoptr(PlBinary) loader = pl_binary_open(source, &error);
    if (!loader)
        return g_strdup(error->message);
    const PlSymbol *state = loader->is_program ? NULL : pl_symbols_named(loader->variables, "_r_debug");
    if (!state)
        return g_strdup(base ? "its loader is not glibc's; " NEEDS_GLIBC
                             : "it is linked statically; " NEEDS_GLIBC);
    survey->visit->loader_state = file->start + state->address;
    return NULL;
}

static void find_spare_code(const Survey *survey, const PlBinary *binary, guint64 bias)
{
    guint64 page = getpagesize();
    for (guint i = 0; !survey->visit->spare_code && i < binary->image.segments->len; i++) {
        const PlSegment *segment = &g_array_index(binary->image.segments, PlSegment, i);
        if (segment->is_code && -segment->range.end % page >= PL_CALLER_BYTES &&
            pl_remote_can_use(survey->process, bias + segment->range.end))
            survey->visit->spare_code = bias + segment->range.end;
    }
}

/* For debuggers, libc says where the field after the control block lies: bits, count, offset. */
static gboolean has_known_thread_block(const PlBinary *libc)
{
    const PlSymbol *field = pl_symbols_named(libc->variables, "_thread_db_pthread_list");
    guint32 description[3];
    return field && pl_image_read(&libc->image, field->address, description, sizeof description) &&
           description[2] == PL_THREAD_BLOCK_SIZE;
}

static char *study_libc(const Survey *survey, const PlBinary *libc, guint64 bias)
{
    for (PlLookup lookup = 0; lookup < PL_LOOKUP_COUNT; lookup++) {
        const PlSymbol *function = pl_symbols_named(libc->functions, pl_hooks_lookup_names[lookup]);
        if (!function)
            return g_strdup("its C library is too old; " NEEDS_GLIBC);
        survey->visit->libc_lookups[lookup] = bias + function->address;
    }
    return has_known_thread_block(libc) ? NULL
                                        : g_strdup("perflaw does not know how its C library lays threads "
                                                   "out; start the program under perflaw");
}

/* A sanitiser's version passes the call on to libc. */
static gboolean lists_objects_itself(const PlBinary *binary)
{
    const PlSymbol *own = pl_symbols_named(binary->functions, pl_hooks_lookup_names[PL_LOOKUP_ITERATE]);
    return own && !pl_symbols_named(binary->functions, "__interceptor_dl_iterate_phdr");
}

static char *study(const Survey *survey, const PlBinary *binary, guint64 bias)
{
    const PlLanguage *language = pl_language_interpreted_by(binary);
    if (language)
        pl_recording_note(
            survey->recording, language->interpreter->key,
            "only native functions are recorded; for %s functions, start the program under perflaw",
            language->name);
    if (pl_region_marker_section(binary).end)
        pl_recording_note(survey->recording, "regions",
                          "marked regions are not recorded; for those, start the program under perflaw");
    gboolean is_libc = g_str_has_prefix(binary->soname, "libc.so.");
    if (is_libc || binary->is_program ||
        g_str_has_prefix(binary->soname, "ld-linux")) /* They are never unloaded. */
        find_spare_code(survey, binary, bias);
    if (is_libc)
        return study_libc(survey, binary, bias);
    if (binary->is_go)
        return g_strdup("Go's runtime walks and moves its stacks, and would reject our frames");
    return lists_objects_itself(binary)
               ? g_strdup_printf(
                     "%s has its own dl_iterate_phdr, through which exceptions would miss the agent; start "
                     "the program under perflaw",
                     binary->name)
               : NULL;
}

/* Without the first two there is no agent, and without an unwinder an exception could not pass a stub. */
static gboolean is_essential(const char *path, guint index)
{
    const char *name = strrchr(path, '/') + 1;
    return !index || g_str_has_prefix(name, "libc.") || g_str_has_prefix(name, "libgcc_s") ||
           g_str_has_prefix(name, "libunwind");
}

static char *add_object(const Survey *survey, const PlLink *link, const PlMemoryRange *file)
{
    GArray *objects = survey->visit->objects;
    PlPlannedObject planned = { *link, g_strdup(file->path), pl_link_map_source(survey->process, file), 0 };
    const PlObject *object = planned.source ? pl_planner_plan(survey->recording, planned.source, planned.path,
                                                              link->dynamic - link->bias)
                                            : NULL;
    planned.plan = object ? object->plan : 0;
    g_array_append_val(objects, planned);
    if (object)
        return study(survey, object->binary, link->bias);
    g_autofree char *text = explain_unreadable(file);
    if (is_essential(file->path, objects->len - 1))
        return g_steal_pointer(&text);
    gboolean is_still_loaded = pl_process_read(survey->process, file->start, &(char){ 0 }, 1);
    if (!planned.source && is_still_loaded)
        pl_recording_note(survey->recording, file->path, "a library is not probed: %s", text);
    return NULL;
}

static void clear_object(gpointer object)
{
    g_free(((PlPlannedObject *)object)->path);
    g_free(((PlPlannedObject *)object)->source);
}

char *pl_survey(PlRecording *recording, const PlProcess *process, PlVisit *visit)
{
    Survey survey = { recording, process, visit };
    visit->objects = g_array_new(FALSE, FALSE, sizeof(PlPlannedObject));
    g_array_set_clear_func(visit->objects, clear_object);
    g_autofree char *features = pl_process_status(process->pid, PL_SHADOW_STACK_FIELD);
    if (features && strstr(features, PL_SHADOW_STACK_WORD))
        return g_strdup(
            "it has a shadow stack, which would reject our frames; start the program under perflaw");
    char *obstacle = find_loader(&survey);
    if (obstacle)
        return obstacle;
    pl_link_map_await(process, visit->loader_state);
    g_autoptr(GArray) links = pl_link_map_read(process, visit->loader_state);
    g_autoptr(GArray) ranges = pl_process_ranges(process->pid);
    for (guint i = 0; !obstacle && i < links->len; i++) {
        const PlLink *link = &g_array_index(links, PlLink, i);
        const PlMemoryRange *file = pl_link_map_file_at(ranges, link->dynamic);
        obstacle = file ? add_object(&survey, link, file) : NULL;
    }
    if (!obstacle && !visit->libc_lookups[PL_LOOKUP_ITERATE])
        return g_strdup("it has not loaded glibc yet; try again in a moment");
    if (!obstacle && !visit->spare_code)
        return g_strdup(
            "its code has no spare bytes from which to call the agent; start the program under perflaw");
    return obstacle;
}
