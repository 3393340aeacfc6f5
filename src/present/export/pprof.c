#include "present/export/graph.h"

#include "present/export/pprof_labels.h"

#include <math.h>

enum { MOST_SAMPLE_TYPES = 4 };

typedef struct {
    PlPprofStream *stream;
    guint sample_types;
    guint first_value; /* Of the pair, a count and a time, that is being written. */
} Writer;

static int64_t whole_amount(double amount)
{
    return amount > 0 ? llround(fmin(amount, 0x1p62)) : 0;
}

/* @sample brings only its labels. */
static void put_sample(const Writer *writer, Pprof__Sample sample, const GArray *stack, double count,
                       double ns)
{
    int64_t values[MOST_SAMPLE_TYPES] = { 0 };
    values[writer->first_value] = whole_amount(count);
    values[writer->first_value + 1] = whole_amount(ns);
    sample.n_locations = stack->len;
    sample.locations = (uint64_t *)stack->data;
    sample.n_values = writer->sample_types;
    sample.values = values;
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_samples = 1;
    part.samples = (Pprof__Sample *[]){ &sample };
    pl_pprof_put(writer->stream, &part);
}

/* From each of @frames to the stored calls (a GArray of rows) that are put down to it. A call goes to the
 * costliest frame under its caller or, if there is none, of all. */
static GHashTable *assign_rows(const GPtrArray *frames, const PlCalls *context)
{
    g_autoptr(GHashTable) by_caller = g_hash_table_new(g_str_hash, g_str_equal);
    PlStackFrame *costliest = frames->pdata[0];
    for (guint i = 0; i < frames->len; i++) {
        PlStackFrame *frame = frames->pdata[i];
        const PlStackFrame *best =
            frame->caller ? g_hash_table_lookup(by_caller, frame->caller->function) : NULL;
        if (frame->caller && (!best || frame->ns > best->ns))
            g_hash_table_insert(by_caller, (char *)frame->caller->function, frame);
        costliest = frame->ns > costliest->ns ? frame : costliest;
    }
    const PlColumn *callers = pl_calls_feature_of_role(context, PL_ROLE_CALLER);
    GHashTable *assigned = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (size_t row = 0; row < context->rows; row++) {
        gboolean has_caller = callers && callers->labels && !isnan(callers->values[row]);
        PlStackFrame *frame =
            has_caller ? g_hash_table_lookup(by_caller, callers->labels->pdata[(guint)callers->values[row]])
                       : NULL;
        frame = frame ? frame : costliest;
        GArray *rows = g_hash_table_lookup(assigned, frame);
        if (!rows)
            g_hash_table_insert(assigned, frame, rows = g_array_new(FALSE, FALSE, sizeof(size_t)));
        g_array_append_val(rows, row);
    }
    return assigned;
}

static double cost_of(const PlCalls *calls, const PlColumn *time, size_t row)
{
    return calls->weights[row] * (time ? fmin(fmax(time->values[row], 1), PL_LARGEST_VALUE) : 1);
}

/* Moves the calls and time of @frame into one sample for each of @rows. */
static void put_calls(const Writer *writer, PlStackFrame *frame, const PlCalls *calls, const GArray *rows,
                      PlPprofLabels *labels)
{
    const PlColumn *time = pl_calls_wall_time(calls);
    double cost = 0, weight = 0;
    for (guint i = 0; i < rows->len; i++) {
        cost += cost_of(calls, time, g_array_index(rows, size_t, i));
        weight += calls->weights[g_array_index(rows, size_t, i)];
    }
    g_autoptr(GArray) stack = pl_pprof_stack(writer->stream, frame);
    /* Each takes its share of what is left, so rounding loses nothing. */
    for (guint i = 0; i < rows->len; i++) {
        size_t row = g_array_index(rows, size_t, i);
        double own_weight = calls->weights[row], own_cost = cost_of(calls, time, row);
        double count = round(frame->calls * own_weight / fmax(weight, own_weight)),
               ns = round(frame->ns * own_cost / fmax(cost, own_cost));
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        pl_pprof_labels_attach(labels, row, &sample);
        put_sample(writer, sample, stack, count, ns);
        frame->calls -= count;
        frame->ns -= ns;
        weight -= own_weight;
        cost -= own_cost;
    }
}

static gboolean put_function(const Writer *writer, PlProfile *profile, const PlNode *node,
                             const GPtrArray *frames, GError **error)
{
    g_autoptr(PlCalls) context = NULL;
    g_autoptr(PlCalls) calls = pl_profile_calls(profile, node->stored, &context, error);
    if (!calls || !pl_calls_have_inputs(calls))
        return calls != NULL;
    g_autoptr(GHashTable) assigned = assign_rows(frames, context);
    g_autoptr(PlPprofLabels) labels = pl_pprof_labels_new(writer->stream, calls);
    for (guint i = 0; i < frames->len; i++) {
        const GArray *rows = g_hash_table_lookup(assigned, frames->pdata[i]);
        if (rows)
            put_calls(writer, frames->pdata[i], calls, rows, labels);
    }
    return TRUE;
}

static void put_stacks(const Writer *writer, const PlStacks *stacks)
{
    for (guint i = 0; i < stacks->frames->len; i++) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        double count = stacks->period_ns ? frame->samples : frame->calls;
        if (!whole_amount(count) && !whole_amount(frame->ns))
            continue;
        g_autoptr(GArray) stack = pl_pprof_stack(writer->stream, frame);
        put_sample(writer, (Pprof__Sample)PPROF__SAMPLE__INIT, stack, count, frame->ns);
    }
}

static gboolean put_probes(const Writer *writer, PlProfile *profile, const PlGraph *graph, PlStacks *stacks,
                           GError **error)
{
    g_autoptr(GPtrArray) frames_by_node = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < graph->nodes->len; i++)
        g_ptr_array_add(frames_by_node, g_ptr_array_new());
    for (guint i = 0; i < stacks->frames->len; i++) {
        PlStackFrame *frame = stacks->frames->pdata[i];
        g_ptr_array_add(frames_by_node->pdata[pl_graph_find(graph, frame->function)->index], frame);
    }
    for (guint i = 0; i < graph->nodes->len; i++) {
        const PlNode *node = graph->nodes->pdata[i];
        const GPtrArray *frames = frames_by_node->pdata[i];
        if (node->stored && frames->len && !put_function(writer, profile, node, frames, error))
            return FALSE;
    }
    put_stacks(writer, stacks);
    return TRUE;
}

static Pprof__ValueType put_sample_type(Writer *writer, const char *name, const char *unit)
{
    Pprof__ValueType sample_type = PPROF__VALUE_TYPE__INIT;
    sample_type.name = pl_pprof_string(writer->stream, name);
    sample_type.unit = pl_pprof_string(writer->stream, unit);
    Pprof__Profile part = PPROF__PROFILE__INIT;
    part.n_sample_types = 1;
    part.sample_types = (Pprof__ValueType *[]){ &sample_type };
    pl_pprof_put(writer->stream, &part);
    writer->sample_types++;
    return sample_type;
}

static void put_heading(Writer *writer, const PlProfile *profile, gboolean has_probes,
                        const PlStacks *samples)
{
    Pprof__Profile part = PPROF__PROFILE__INIT;
    Pprof__ValueType period;
    if (has_probes) {
        put_sample_type(writer, "calls", "count");
        part.default_sample_type =
            (pl_profile_is_simulated(profile) ? put_sample_type(writer, "instructions", "count")
                                              : put_sample_type(writer, "time", "nanoseconds"))
                .name;
    }
    if (samples) {
        put_sample_type(writer, "samples", "count");
        period = put_sample_type(writer, "cpu", "nanoseconds");
        part.period_type = &period;
        part.period = whole_amount(samples->period_ns);
        part.default_sample_type = period.name;
    }
    const char *command = g_hash_table_lookup(profile->facts, "command"),
               *seconds = g_hash_table_lookup(profile->facts, "seconds");
    g_autofree char *program = command ? g_strndup(command, strcspn(command, " ")) : g_strdup("");
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = PL_PPROF_MAPPING;
    mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_frames = TRUE;
    mapping.file = pl_pprof_string(writer->stream, program);
    part.n_mappings = 1;
    part.mappings = (Pprof__Mapping *[]){ &mapping };
    part.duration_ns = seconds ? whole_amount(g_ascii_strtod(seconds, NULL) * 1e9) : 0;
    pl_pprof_put(writer->stream, &part);
}

gboolean pl_export_pprof(FILE *out, PlProfile *profile, const PlGraph *probes, const PlStacks *samples,
                         GError **error)
{
    g_autoptr(PlStacks) unfolded = probes ? pl_graph_unfold(probes) : NULL;
    g_autoptr(PlPprofStream) stream = pl_pprof_stream_new(out);
    Writer writer = { .stream = stream };
    put_heading(&writer, profile, probes != NULL, samples);
    if (probes && !put_probes(&writer, profile, probes, unfolded, error))
        return FALSE;
    writer.first_value = writer.sample_types - 2;
    if (samples)
        put_stacks(&writer, samples);
    return TRUE;
}
