#include "capture/record/setup.h"

#include "base/error.h"
#include "capture/record/arcs.h"
#include "capture/record/counters.h"
#include "capture/record/hooks.h"
#include "capture/record/metric_names.h"
#include "capture/record/named_sites.h"
#include "capture/record/rotation.h"
#include "capture/record/runs.h"
#include "capture/record/sites.h"
#include "guest/wire/simulation.h"

#include <sched.h>

#define HARDWARE_METRICS (PL_METRIC_BIT(PL_METRIC_INSTRUCTIONS) | PL_METRIC_BIT(PL_METRIC_CYCLES))

static gboolean choose_metrics(PlRecording *recording, GError **error)
{
    gboolean simulates = recording->options->simulates;
    recording->metrics = recording->options->metrics;
    guint32 unfit =
        recording->metrics & (simulates ? ~PL_SIMULATED_METRICS : PL_SIMULATED_METRICS & ~HARDWARE_METRICS);
    if (unfit)
        return pl_fail(error,
                       simulates ? "--simulate counts instructions, loads, stores and cache_misses, but not "
                                   "%s; record that without it"
                                 : "only the simulator counts %s; add --simulate",
                       pl_metric_name(__builtin_ctz(unfit)));
    if (simulates) {
        recording->metrics |= PL_METRIC_BIT(PL_METRIC_INSTRUCTIONS);
        return TRUE;
    }
    const char *obstacle = recording->metrics & HARDWARE_METRICS ? pl_counters_obstacle() : NULL;
    if (!obstacle)
        return TRUE;
    recording->metrics &= ~HARDWARE_METRICS;
    if (!recording->metrics)
        return pl_fail(error, "cannot count instructions or cycles: %s", obstacle);
    pl_recording_note(recording, "counters", "instructions and cycles are not recorded: %s", obstacle);
    return TRUE;
}

static GPtrArray *patterns_of(const PlRecordOptions *options)
{
    if (options->patterns)
        return pl_patterns_new(options->patterns);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(texts, g_strdup("*"));
    for (const char *const *library = options->libraries; library && *library; library++)
        g_ptr_array_add(texts, g_strconcat("*@", *library, NULL));
    g_ptr_array_add(texts, NULL);
    GPtrArray *patterns = pl_patterns_new((const char *const *)texts->pdata);
    ((PlPattern *)patterns->pdata[0])->is_for_programs_only = TRUE;
    return patterns;
}

static guint count_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (guint)CPU_COUNT(&allowed)
                                                               : g_get_num_processors();
}

static void object_free(gpointer object)
{
    pl_binary_free(((PlObject *)object)->binary);
    g_free(object);
}

static void clear_wanted(gpointer wanted)
{
    g_free(((PlWantedFeature *)wanted)->complaint);
}

gboolean pl_recording_init(PlRecording *recording, const PlRecordOptions *options, GError **error)
{
    *recording = (PlRecording){
        .options = options,
        .patterns = patterns_of(options),
        .wanted_features = g_array_new(FALSE, FALSE, sizeof(PlWantedFeature)),
        .objects = g_ptr_array_new_with_free_func(object_free),
        .objects_by_file = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sites = g_ptr_array_new_with_free_func((GDestroyNotify)pl_site_free),
        .called_sites = g_ptr_array_new(),
        .unrecorded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .functions = g_ptr_array_new_with_free_func((GDestroyNotify)pl_recorded_function_free),
        .functions_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .runs = pl_runs_begin_recording(),
        .slabs = g_new0(PlSlabView, PL_MAX_SLABS),
        .processors = count_processors(),
        .notes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .skipped = g_ptr_array_new_with_free_func(g_free),
        .named = pl_named_new(),
    };
    pl_arcs_init(recording);
    pl_calibration_init(&recording->calibration);
    recording->calibration.is_simulated = options->simulates;
    g_array_set_clear_func(recording->wanted_features, clear_wanted);
    for (const char *const *text = options->features; text && *text; text++)
        g_array_append_vals(recording->wanted_features, &(PlWantedFeature){ .text = *text }, 1);
    if (!(recording->writer = pl_writer_new(options->path, error)) || !choose_metrics(recording, error) ||
        !pl_shared_create(&recording->shared, error))
        return FALSE;

    PlSession *session = recording->shared.session;
    session->metrics = recording->metrics;
    session->every = options->every;
    session->careful = options->careful;
    session->waits_for_room = options->every && options->keep;
    if (recording->metrics & HARDWARE_METRICS)
        pl_counters_list_pmus(PL_PMU_FOLDER, session->pmu_types);
    pl_hooks_fixed_sizes(session->fixed_sizes);
    while (recording->sites->len < PL_FIRST_SITE)
        pl_sites_add(recording, NULL, NULL);
    return TRUE;
}

void pl_recording_clear(PlRecording *recording)
{
    pl_shared_clear(&recording->shared);
    for (guint i = 0; i < PL_MAX_SLABS; i++) {
        g_clear_pointer(&recording->slabs[i].arcs, g_ptr_array_unref);
        g_clear_pointer(&recording->slabs[i].times, g_array_unref);
    }
    g_free(recording->slabs);
    GHashTable *tables[] = { recording->objects_by_file, recording->functions_by_name,
                             recording->arcs_by_place, recording->notes, recording->unrecorded };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    GPtrArray *arrays[] = { recording->arcs,        recording->sites,    recording->functions,
                            recording->objects,     recording->patterns, recording->skipped,
                            recording->called_sites };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_ptr_array_unref(arrays[i]);
    g_array_unref(recording->wanted_features);
    pl_rotation_free(recording->rotation);
    pl_runs_free(recording->runs);
    pl_named_free(recording->named);
    pl_writer_free(recording->writer);
}
