#include "capture/record/sites.h"

#include "capture/inspect/line_cache.h"
#include "capture/inspect/plan_cache.h"
#include "capture/record/libraries.h"
#include "data/profile/guess.h"

/* For a few functions that the user named, and for each of a program's thousands. */
typedef struct {
    guint first_calls, calls_per_doubling, keep, features;
} Allowance;
static const Allowance named = { 1000, 400, 4096, PL_FEATURE_BUDGET };
static const Allowance costly = { 80, 16, 1024, PL_FEATURE_BUDGET / 2 };
static const Allowance other = { 12, 2, 64, 0 };
/* The simulator's totals need no calls, and it measures those of costly functions unasked. */
static const Allowance only_counted = { 0, 0, 64, 0 };
enum { CHEAP_READS = 128 };

static void allow(PlRecording *recording, const PlProbeSite *site, const Allowance *allowance)
{
    PlSite *shared = &recording->shared.session->sites[site->index];
    /* These calls are measured whatever they cost, so there are fewer of them if each reads much. */
    guint reads = site->plan ? MAX(site->plan->reads->len, CHEAP_READS) : CHEAP_READS;
    shared->first_calls = allowance->first_calls * CHEAP_READS / reads;
    shared->calls_per_doubling = allowance->calls_per_doubling * CHEAP_READS / reads;
}

guint64 pl_sites_keep(const PlRecording *recording, gboolean has_features)
{
    if (recording->options->keep)
        return recording->options->keep;
    return !recording->is_broad ? named.keep : has_features ? costly.keep : other.keep;
}

static PlRecordedFunction *recorded_named(PlRecording *recording, const char *name)
{
    PlRecordedFunction *recorded = g_hash_table_lookup(recording->functions_by_name, name);
    if (recorded)
        return recorded;
    recorded = pl_recorded_function_new(recording->functions->len + 1, name);
    g_ptr_array_add(recording->functions, recorded);
    g_hash_table_insert(recording->functions_by_name, recorded->stored->name, recorded);
    recording->shared.session->totals_callees = recording->functions->len > 1;
    return recorded;
}

static void publish_reads(PlRecording *recording, const PlProbeSite *site)
{
    const GArray *reads = site->plan->reads, *bounds = site->plan->bounds;
    PlReads header = { .id = site->index + 1, .count = reads->len };
    g_autoptr(GByteArray) wire = g_byte_array_new();
    g_byte_array_append(wire, (const guint8 *)&header, sizeof header);
    g_byte_array_append(wire, (const guint8 *)reads->data, reads->len * sizeof(PlRead));
    g_byte_array_append(wire, (const guint8 *)bounds->data, bounds->len * sizeof(uint64_t));
    guint32 offset = pl_shared_publish(&recording->shared, wire->data, wire->len);
    __atomic_store_n(&recording->shared.session->sites[site->index].reads, offset, __ATOMIC_RELEASE);
}

PlProbeSite *pl_sites_add(PlRecording *recording, PlBinary *binary, const PlFunction *function)
{
    if (recording->sites->len == PL_MAX_SITES)
        return NULL;
    PlProbeSite *site = g_new0(PlProbeSite, 1);
    site->index = recording->sites->len;
    site->binary = binary;
    site->function = function;
    site->recorded = function ? recorded_named(recording, function->name) : NULL;
    if (function && binary)
        site->recorded->stored->code =
            function->is_import || (function->is_standard && !recording->options->patterns)
                ? PL_CODE_FOREIGN
                : pl_libraries_kind(recording, binary);
    g_ptr_array_add(recording->sites, site);
    const PlSite *shared = &recording->shared.session->sites[site->index];
    if (!shared->claim ||
        shared->claim == PL_CLAIM_BARRED) /* Otherwise it is using its allowance up already. */
        allow(recording, site,
              !recording->is_broad           ? &named
              : recording->options->no_sizes ? &only_counted
                                             : &other);
    if (!function) { /* With no reads at all, calibration would take another way through the agent. */
        site->plan = pl_feature_plan_new();
        publish_reads(recording, site);
    }
    return site;
}

/* 0 if a field has the name already. */
static guint add_context_column(PlRecordedFunction *recorded, const char *name)
{
    guint count = recorded->stored->columns->len,
          column = pl_recorded_function_column(recorded, name, PL_ROLE_NUMBER);
    if (column < count)
        return 0;
    ((PlStoredColumn *)recorded->stored->columns->pdata[column])->descriptor = pl_guess_context(name);
    return column;
}

void pl_sites_open(const PlRecording *recording, const PlProbeSite *site)
{
    PlRecordedFunction *recorded = site->recorded;
    if (!recorded || recorded->kept)
        return;
    pl_recorded_function_open(recorded, recording->metrics, &recording->calibration,
                              pl_sites_keep(recording, FALSE), recording->writer);
    if (recording->options->simulates)
        recorded->touched_column = add_context_column(recorded, PL_CALL_TOUCHED);
}

void pl_sites_allow_announced(const PlRecording *recording)
{
    PlAnnouncements *shared = &recording->shared.session->announcements;
    shared->first_calls = other.first_calls;
    shared->calls_per_doubling = other.calls_per_doubling;
}

void pl_site_free(PlProbeSite *site)
{
    g_clear_pointer(&site->plan, pl_feature_plan_free);
    g_clear_pointer(&site->callee_columns, g_hash_table_unref);
    g_free(site->slots);
    g_free(site);
}

static void add_columns(PlProbeSite *site)
{
    PlRecordedFunction *recorded = site->recorded;
    PlStoredFunction *stored = recorded->stored;
    const PlFeaturePlan *plan = site->plan;
    site->slots = g_new(PlFeatureSlot, plan->features->len);
    for (guint i = 0; i < plan->features->len; i++) {
        const PlFeature *feature = plan->features->pdata[i];
        PlRole role = feature->enumerators || feature->is_vtable ? PL_ROLE_LABEL : PL_ROLE_NUMBER;
        guint column = pl_recorded_function_column(recorded, feature->name, role);
        PlDescriptor *descriptor = &((PlStoredColumn *)stored->columns->pdata[column])->descriptor;
        if (descriptor->role == role)
            descriptor->origin = feature->origin;
        site->slots[i] =
            (PlFeatureSlot){ descriptor->role == role ? column : G_MAXUINT, pl_feature_as_integer(feature) };
    }
    recorded->speed_column = pl_recorded_function_column(recorded, PL_CPU_MHZ, PL_ROLE_NUMBER);
    if (plan->result_bits && !recorded->result_column)
        recorded->result_column = add_context_column(recorded, PL_CALL_RESULT);
    if (site->binary && !recorded->bytes_read_column)
        recorded->bytes_read_column = add_context_column(recorded, PL_CALL_BYTES_READ);
    g_array_append_vals(stored->thresholds, plan->thresholds->data, plan->thresholds->len);
    if (!stored->location)
        stored->location = g_strdup(plan->location);
    if (!stored->left_out)
        stored->left_out = g_strdup(plan->left_out);
    recorded->counts_changed = TRUE;
}

void pl_sites_give_features(PlRecording *recording, PlProbeSite *site)
{
    guint budget = recording->is_broad ? costly.features : named.features;
    PlFeaturePlan *plan = site->plan =
        site->binary
            ? pl_plan_cache_features(site->binary, site->function, recording->wanted_features, budget)
            : pl_feature_plan_new();
    for (guint i = 0; recording->options->simulates && !plan->has_debug_information && i < plan->reads->len;
         i++)
        if (g_array_index(plan->reads, PlRead, i).kind == PL_READ_REGISTER)
            g_array_index(plan->reads, PlRead, i).limit = PL_UNLESS_ADDRESS;
    pl_sites_open(recording, site);
    add_columns(site);
    allow(recording, site, recording->is_broad ? &costly : &named);
    publish_reads(recording, site);
}

void pl_sites_locate_called(const PlRecording *recording)
{
    for (guint i = PL_FIRST_SITE; i < recording->sites->len; i++) {
        const PlProbeSite *site = recording->sites->pdata[i];
        PlStoredFunction *stored = site->recorded->stored;
        if (!site->calls || stored->location || !site->binary || !site->binary->debug)
            continue;
        stored->location = pl_line_cache_definition(site->binary, site->function);
        site->recorded->counts_changed = TRUE;
    }
}
