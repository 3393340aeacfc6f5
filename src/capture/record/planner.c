#include "capture/record/planner.h"

#include "capture/attach/process.h"
#include "capture/inspect/debug.h"
#include "capture/inspect/plan_cache.h"
#include "capture/inspect/probeable.h"
#include "capture/inspect/runtimes.h"
#include "capture/record/extensions.h"
#include "capture/record/hooks.h"
#include "capture/record/libraries.h"
#include "capture/record/named_sites.h"
#include "capture/record/runs.h"
#include "capture/record/sites.h"
#include "capture/record/slabs.h"
#include "capture/simulate/function_starts.h"
#include "capture/simulate/questions.h"
#include "capture/x86_64/trampoline.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OBJECTS = (1 << 15) - 1 };

static void skip(PlRecording *recording, const PlFunction *function, const char *reason)
{
    pl_writer_put_skipped(recording->writer, function->name, reason);
    g_ptr_array_add(recording->skipped, g_strdup_printf("%s cannot be probed: %s", function->name, reason));
}

static void note_lost_hook(PlRecording *recording, const PlBinary *binary, const PlTarget *target)
{
    const PlSymbol *symbol = pl_symbols_at(binary->functions, target->code.start);
    const char *loss = target->hook >= PL_HOOK_BLOCK ? "a metric will miss its share"
                                                     : "some calls or features may go unseen";
    pl_recording_note(recording, symbol->name, "%s in %s cannot be watched, so %s: %s", symbol->name,
                      binary->name, loss, target->refusal);
}

static void give_site(PlRecording *recording, PlObject *object, PlTarget *target)
{
    const PlFunction *function = target->owner;
    PlProbeSite *site = target->refusal ? NULL : pl_sites_add(recording, object->binary, function);
    if (!site) {
        skip(recording, function,
             target->refusal ? target->refusal : "more than 65,000 functions match; narrow the patterns");
        if (!target->hook) /* Any refusal keeps it from being patched. */
            target->refusal = "";
        return;
    }
    target->site = site->index;
    site->is_count_only = target->count_only;
    target->always_measured = recording->options->every == 1 && !target->count_only;
    object->probe_count++;
    if (!recording->is_broad)
        pl_sites_give_features(recording, site);
}

static GArray *choose_targets(PlRecording *recording, PlObject *object)
{
    PlBinary *binary = object->binary;
    const PlInterpreter *interpreter = pl_extensions_prepare(recording, binary);
    g_autoptr(GPtrArray) functions = pl_libraries_choose_functions(recording, binary);
    if (!recording->options->pid) /* An attached agent opens no regions. */
        pl_named_add_instrumented(recording, binary, functions);
    if (functions->len)
        pl_recording_progress(recording, "reading %s", binary->name);
    recording->is_broad |= recording->sites->len + functions->len > PL_MOST_WITH_FEATURES;
    GArray *targets = pl_probeable_targets(binary, functions);
    pl_hooks_add(binary, recording->metrics, interpreter, recording->options->pid != 0, targets);
    pl_plan_cache_detours(binary, targets);
    for (guint i = 0; i < targets->len; i++) {
        PlTarget *target = &g_array_index(targets, PlTarget, i);
        if (target->hook && target->refusal)
            note_lost_hook(recording, binary, target);
        recording->has_blocks |= target->hook == PL_HOOK_BLOCK;
        if (target->owner)
            give_site(recording, object, target);
    }
    /* Better now than in the middle of the run, when the first costly function is found. */
    if (recording->is_broad && object->probe_count) {
        pl_debug_of(binary);
        recording->shared.session->has_many_probes = TRUE;
    }
    recording->options->progress(NULL);
    return targets;
}

static GBytes *plan_patches(PlRecording *recording, PlObject *object)
{
    PlBinary *binary = object->binary;
    g_autoptr(GArray) targets = choose_targets(recording, object);
    PlPlan header = { .object = recording->objects->len,
                      .start = binary->span.start,
                      .end = binary->span.end,
                      .frame_index = pl_runtime_expects_unwind_rules(binary) ? binary->frame_index : 0,
                      .lists_returns = object->probe_count && pl_runtime_lists_returns(binary),
                      .libunwind_get_cfa = pl_hooks_libunwind_get_cfa(binary),
                      .thread_count = pl_hooks_thread_count(binary) };
    pl_named_plan(binary, &header);
    if (recording->options->pid)
        pl_hooks_find_lookup_slots(binary, &header);
    return pl_trampolines_plan(&binary->image, targets, header);
}

static PlObject *plan_object(PlRecording *recording, const char *source, const char *path, GError **error)
{
    PlBinary *binary = pl_binary_open(source, error);
    if (!binary)
        return NULL;
    g_free(binary->path);
    binary->path = g_strdup(path);
    binary->name = strrchr(path, '/') ? strrchr(binary->path, '/') + 1 : binary->path;
    PlObject *object = g_new0(PlObject, 1);
    object->binary = binary;
    g_ptr_array_add(recording->objects, object);

    g_autoptr(GBytes) plan = recording->options->simulates ? pl_function_starts_plan(recording, object)
                                                           : plan_patches(recording, object);
    object->plan =
        pl_shared_publish(&recording->shared, g_bytes_get_data(plan, NULL), g_bytes_get_size(plan));
    if (!object->plan)
        pl_recording_note(recording, path,
                          "%s is not probed, as the room for plans is used up; narrow the patterns",
                          binary->name);
    return object;
}

const PlObject *pl_planner_plan(PlRecording *recording, const char *source, const char *path, guint64 dynamic)
{
    g_autofree char *file = pl_recording_file_key(source);
    PlObject *object = g_hash_table_lookup(recording->objects_by_file, file);
    g_autoptr(GError) error = NULL;
    if (!object && recording->objects->len < MOST_OBJECTS &&
        (object = plan_object(recording, source, path, &error)))
        g_hash_table_insert(recording->objects_by_file, g_steal_pointer(&file), object);
    if (error)
        pl_recording_note(recording, path, "a loaded object is not probed: %s", error->message);
    if (object && !recording->options->simulates && object->binary->dynamic != dynamic) {
        pl_recording_note(recording, path,
                          "%s is not the file that was loaded, and is not probed; run the program itself, "
                          "and do not replace it meanwhile",
                          path);
        return NULL;
    }
    return object;
}

static guint32 plan_at(PlRecording *recording, const char *path, guint64 dynamic)
{
    int pid = recording->options->pid;
    g_autofree char *resolved = pid ? pl_process_resolve(pid, path) : realpath(path, NULL);
    const char *source = resolved ? resolved : path;
    const PlObject *object =
        pl_planner_plan(recording, source, pid ? pl_process_within_root(source) : source, dynamic);
    return object ? object->plan : 0;
}

static guint32 answer(PlRecording *recording, const PlRequest *request)
{
    g_autofree char *path = g_strndup(request->path, sizeof request->path);
    switch (request->kind) {
    case PL_ASKS_FOR_SITE:
        return pl_named_site(recording, request->name, request->name_kind, path);
    case PL_ASKS_FOR_RUN:
        pl_slabs_release_process(recording, request->owner); /* They were the last program's. */
        return pl_runs_begin(recording, request, path);
    case PL_ASKS_FOR_PLAN:
        return plan_at(recording, path, request->number);
    default:
        return pl_simulator_answer(recording, request, path);
    }
}

void pl_planner_serve(PlRecording *recording)
{
    for (guint i = 0; i < PL_REQUESTS; i++) {
        PlRequest *request = &recording->shared.session->requests[i];
        if (__atomic_load_n(&request->is_waiting, __ATOMIC_ACQUIRE) != TRUE)
            continue;
        pl_named_bar_announcements(recording);
        guint32 result = answer(recording, request);
        pl_named_admit_announcements(recording);
        pl_shared_answer(request, result);
    }
}
