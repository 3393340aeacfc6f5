#include "capture/record/decode_call.h"

#include "capture/inspect/hierarchy.h"
#include "capture/record/early_calls.h"
#include "capture/record/named_features.h"
#include "capture/record/sites.h"

#include <math.h>

static char *label_text(const PlRecording *recording, const PlFeature *feature, guint64 key)
{
    if (feature->is_vtable) {
        const PlBinary *binary = pl_recording_binary(recording, key);
        return binary ? pl_hierarchy_class_at(binary, PL_LOCATION_ADDRESS(key) - 1) : NULL;
    }
    const char *name = g_hash_table_lookup(feature->enumerators, GSIZE_TO_POINTER(key));
    return name ? g_strdup(name) : g_strdup_printf("#%" G_GINT64_FORMAT, (gint64)key);
}

static double feature_value(const PlRecording *recording, const PlProbeSite *site, guint index,
                            const guint64 *values)
{
    const PlFeature *feature = site->plan->features->pdata[index];
    double value = pl_feature_value(feature, values);
    if (isnan(value) || !(feature->enumerators || feature->is_vtable))
        return value;
    guint64 key = pl_feature_key(feature, values);
    guint column = site->slots[index].column;
    if (pl_recorded_function_find_label(site->recorded, column, key, &value))
        return value;
    g_autofree char *text = label_text(recording, feature, key);
    return pl_recorded_function_add_label(site->recorded, column, key, text);
}

static void take_features(const PlRecording *recording, const PlProbeSite *site, const guint64 *values)
{
    PlRecordedFunction *recorded = site->recorded;
    for (guint i = 0; i < site->plan->features->len; i++) {
        PlFeatureSlot slot = site->slots[i];
        if (slot.column != G_MAXUINT && isnan(*pl_recorded_function_cell(recorded, slot.column)))
            *pl_recorded_function_cell(recorded, slot.column) =
                slot.integer.bits ? pl_integer_value(slot.integer, values)
                                  : feature_value(recording, site, i, values);
    }
    if (!recording->options->simulates)
        *pl_recorded_function_cell(recorded, recorded->speed_column) = recording->calibration.megahertz;
}

static void take_outcome(const PlProbeSite *site, const PlRingCall *call)
{
    const PlRecordedFunction *recorded = site->recorded;
    unsigned unused = 64 - site->plan->result_bits;
    if (recorded->result_column && site->plan->result_bits && call->result != PL_MISSING)
        *pl_recorded_function_cell(recorded, recorded->result_column) =
            site->plan->result_is_signed ? (double)((gint64)(call->result << unused) >> unused)
                                         : (double)(call->result << unused >> unused);
    if (recorded->bytes_read_column)
        *pl_recorded_function_cell(recorded, recorded->bytes_read_column) = (double)call->bytes_read;
}

/* The column for calls of @callee; that for their time is the next. Without a callee, the one that marks
 * them. */
static guint callee_column(PlProbeSite *site, const PlRecordedFunction *callee)
{
    if (!site->callee_columns)
        site->callee_columns = g_hash_table_new(NULL, NULL);
    guint column = GPOINTER_TO_UINT(g_hash_table_lookup(site->callee_columns, callee));
    if (column)
        return column;
    column = callee ? pl_recorded_function_column(site->recorded, callee->stored->name, PL_ROLE_CALLEE_CALLS)
                    : pl_recorded_function_column(site->recorded, "callees", PL_ROLE_HAS_CALLEES);
    if (callee)
        pl_recorded_function_column(site->recorded, callee->stored->name, PL_ROLE_CALLEE_TIME);
    g_hash_table_insert(site->callee_columns, (gpointer)callee, GUINT_TO_POINTER(column));
    return column;
}

static void add_to_cell(PlRecordedFunction *recorded, guint column, double amount)
{
    double *cell = pl_recorded_function_cell(recorded, column);
    *cell = (isnan(*cell) ? 0 : *cell) + amount;
}

static gboolean take_callees(const PlRecording *recording, PlProbeSite *site, const PlCallee *callees,
                             guint count)
{
    add_to_cell(site->recorded, callee_column(site, NULL), 1);
    for (const PlCallee *callee = callees; callee < callees + count; callee++) {
        if (callee->site >= recording->sites->len)
            return FALSE;
        const PlRecordedFunction *recorded =
            ((const PlProbeSite *)recording->sites->pdata[callee->site])->recorded;
        if (!recorded)
            continue;
        guint column = callee_column(site, recorded);
        add_to_cell(site->recorded, column, callee->calls);
        add_to_cell(site->recorded, column + 1,
                    pl_calibration_cost(&recording->calibration, PL_METRIC_TIME, callee->ticks, callee->calls,
                                        callee->nested));
    }
    return TRUE;
}

static void calibrate(PlRecording *recording, guint site, const PlRingCall *call, guint32 meters)
{
    pl_calibration_add(&recording->calibration, site, PL_METRIC_TIME, call->ticks);
    for (const guint64 *raw = (const guint64 *)(call + 1); meters; meters &= meters - 1)
        pl_calibration_add(&recording->calibration, site, __builtin_ctz(meters), *raw++);
}

static guint32 meters_of(const PlRecording *recording)
{
    return recording->metrics & ~PL_METRIC_BIT(PL_METRIC_TIME);
}

static guint feature_words(const PlProbeSite *site, const PlRingCall *call)
{
    return !call->reads ? PL_SAVED_REGISTERS : site->plan ? site->plan->reads->len : 0;
}

/* Far too many if the call is too short for what it claims to hold. */
static size_t attached_words(const PlRecording *recording, const PlProbeSite *site, const PlRingCall *call)
{
    return call->words - PL_WORDS(PlRingCall) - __builtin_popcount(meters_of(recording)) -
           feature_words(site, call) - call->callee_count * PL_WORDS(PlCallee);
}

/* @has_features says whether the function's rows are to have them, which a call without reads then gets in
 * part. */
static gboolean offer_row(PlRecording *recording, PlArcSum *arc, guint32 run, const PlRingCall *call,
                          gboolean has_features)
{
    PlProbeSite *site = arc->site;
    PlRecordedFunction *recorded = site->recorded;
    double ns = pl_calibration_call_cost(&recording->calibration, PL_METRIC_TIME, call->ticks, call);
    pl_recorded_function_begin_call(recorded);
    const guint64 *words = (const guint64 *)(call + 1);
    guint column = 0;
    if (recording->metrics & PL_METRIC_BIT(PL_METRIC_TIME))
        *pl_recorded_function_cell(recorded, column++) = ns;
    for (guint32 meters = meters_of(recording); meters; meters &= meters - 1)
        *pl_recorded_function_cell(recorded, column++) =
            pl_calibration_call_cost(&recording->calibration, __builtin_ctz(meters), *words++, call);
    if (!arc->has_label)
        arc->label = pl_recorded_function_add_label(recorded, recorded->caller_column, arc->stored.id,
                                                    arc->stored.caller);
    arc->has_label = TRUE;
    *pl_recorded_function_cell(recorded, recorded->caller_column) = arc->label;
    if (!recording->options->simulates)
        *pl_recorded_function_cell(recorded, recorded->reference_loop_column) =
            round(call->reference_loop * recording->calibration.ns_per_tick);
    else if (call->touched != PL_MISSING)
        *pl_recorded_function_cell(recorded, recorded->touched_column) = (double)call->touched;
    if (call->reads) {
        take_features(recording, site, words);
    } else if (has_features) {
        guint64 values[PL_MAX_READS];
        pl_early_calls_read(site->plan, words, values);
        take_features(recording, site, values);
    }
    if (has_features)
        take_outcome(site, call);
    words += feature_words(site, call);
    size_t attached = attached_words(recording, site, call);
    if (attached)
        pl_named_take_features(recording, recorded, (const PlAttached *)words,
                               attached / PL_WORDS(PlAttached));
    if (call->has_callees &&
        !take_callees(recording, site, (const PlCallee *)(words + attached), call->callee_count))
        return FALSE;
    PlCallStart start = { run, call->tid, pl_calibration_elapsed_ns(&recording->calibration, call->start),
                          call->index };
    pl_recorded_function_end_call(recorded, start, call->weight, ns);
    return TRUE;
}

void pl_decode_early_calls(PlRecording *recording, PlRecordedFunction *recorded, gboolean is_last)
{
    recorded->has_features = TRUE;
    pl_priority_sample_restart(recorded->kept, pl_sites_keep(recording, TRUE));
    g_autoptr(GPtrArray) calls = g_steal_pointer(&recorded->early_calls);
    if (calls && !is_last)
        pl_early_calls_thin(calls);
    for (guint i = 0; calls && i < calls->len; i++) {
        const PlEarlyCall *early = calls->pdata[i];
        recorded->must_keep = !is_last;
        if (early->arc->site->plan)
            offer_row(recording, early->arc, early->run, &early->call, TRUE);
    }
    recorded->must_keep = FALSE;
}

gboolean pl_decode_call(PlRecording *recording, PlArcSum *arc, guint32 run, const PlRingCall *call)
{
    PlProbeSite *site = arc->site;
    PlRecordedFunction *recorded = site->recorded;
    size_t attached = attached_words(recording, site, call);
    if (!call->weight || (gint64)call->ticks < 0 ||
        (call->reads && (call->reads != site->index + 1 || !site->plan)) ||
        attached > PL_MAX_ATTACHED * PL_WORDS(PlAttached) || attached % PL_WORDS(PlAttached))
        return FALSE;
    if (!recorded) {
        calibrate(recording, site->index, call, meters_of(recording));
        return TRUE;
    }
    pl_arc_add_call(arc, call->weight,
                    pl_calibration_call_cost(&recording->calibration, PL_METRIC_TIME, call->ticks, call));
    if (call->reads && !recorded->has_features)
        pl_decode_early_calls(recording, recorded, FALSE);
    if (!recorded->has_features && site->binary)
        pl_early_calls_add(&recorded->early_calls, arc, run, call);
    /* Many calls without features, among those with, would hide the law. */
    return (call->reads != 0) != recorded->has_features ||
           offer_row(recording, arc, run, call, recorded->has_features);
}
