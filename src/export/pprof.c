#include "export/graph.h"

#include "base/error.h"
#include "pprof.pb-c.h"

#include <math.h>
#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, ZLIB_MEMORY_LEVEL = 8, MOST_MEASURES = 4 };

/* The parts of the message. Each array owns its parts, and @scraps owns what those point to. */
typedef struct {
    GPtrArray *strings, *measures, *samples, *locations, *functions, *scraps;
    GHashTable *string_ids, *function_ids, *location_ids;
    guint first_measure; /* Of the pair, a count and a time, that is being written. */
} Builder;

#define NEW(array, Type, ...) ((Type *)keep(array, g_memdup2(&(Type)__VA_ARGS__, sizeof(Type))))

static gpointer keep(GPtrArray *array, gpointer part)
{
    g_ptr_array_add(array, part);
    return part;
}

static guint string_id(Builder *builder, const char *text)
{
    gpointer id;
    if (g_hash_table_lookup_extended(builder->string_ids, text, NULL, &id))
        return GPOINTER_TO_UINT(id);
    guint next = builder->strings->len;
    g_hash_table_insert(builder->string_ids, keep(builder->strings, g_strdup(text)), GUINT_TO_POINTER(next));
    return next;
}

static Pprof__Line *line_of(Builder *builder, const PlStackFrame *frame)
{
    guint number;
    g_autofree char *file = pl_place_split(frame->line, &number),
                    *key = g_strconcat(frame->function, "\n", file, NULL);
    Pprof__Function *function = g_hash_table_lookup(builder->function_ids, key);
    if (!function) {
        function = NEW(builder->functions, Pprof__Function, PPROF__FUNCTION__INIT);
        function->id = builder->functions->len;
        function->name = string_id(builder, frame->function);
        function->file = string_id(builder, file);
        g_hash_table_insert(builder->function_ids, g_steal_pointer(&key), function);
    }
    Pprof__Line *line = NEW(builder->scraps, Pprof__Line, PPROF__LINE__INIT);
    line->function = function->id;
    line->line = number;
    return line;
}

/* The location of @frame and the frames that it is inlined into. */
static const Pprof__Location *location_of(Builder *builder, const PlStackFrame *frame)
{
    Pprof__Location *location = g_hash_table_lookup(builder->location_ids, frame);
    if (location)
        return location;
    location = NEW(builder->locations, Pprof__Location, PPROF__LOCATION__INIT);
    g_hash_table_insert(builder->location_ids, (gpointer)frame, location);
    GPtrArray *lines = g_ptr_array_new();
    for (; frame; frame = frame->is_inlined ? frame->caller : NULL)
        g_ptr_array_add(lines, line_of(builder, frame));
    location->id = builder->locations->len;
    location->mapping = 1;
    location->n_lines = lines->len;
    location->lines = keep(builder->scraps, g_ptr_array_free(lines, FALSE));
    return location;
}

static Pprof__Sample *add_sample(Builder *builder, const PlStackFrame *frame, double count, double ns)
{
    Pprof__Sample *sample = NEW(builder->samples, Pprof__Sample, PPROF__SAMPLE__INIT);
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (; frame; frame = frame->caller) {
        g_array_append_vals(ids, &location_of(builder, frame)->id, 1);
        while (frame->is_inlined)
            frame = frame->caller;
    }
    sample->n_locations = ids->len;
    sample->locations = keep(builder->scraps, g_array_free(ids, FALSE));
    sample->n_values = builder->measures->len;
    sample->values = keep(builder->scraps, g_new0(int64_t, MOST_MEASURES));
    sample->values[builder->first_measure] = llround(count);
    sample->values[builder->first_measure + 1] = llround(ns);
    return sample;
}

static Pprof__Label *label_of(Builder *builder, const PlColumn *column, double value)
{
    Pprof__Label *label = NEW(builder->scraps, Pprof__Label, PPROF__LABEL__INIT);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    label->key = string_id(builder, column->name);
    if (column->labels) {
        label->text = string_id(builder, column->labels->pdata[(guint)value]);
    } else if (value != round(value) || fabs(value) >= 0x1p62) {
        label->text = string_id(builder, g_ascii_formatd(digits, sizeof digits, "%g", value));
    } else {
        /* Without a unit, the reader takes a zero for no label. */
        label->number = value;
        label->unit = string_id(builder, "count");
    }
    return label;
}

static void add_labels(Builder *builder, Pprof__Sample *sample, const PlCalls *calls, size_t row)
{
    sample->labels = keep(builder->scraps, g_new(Pprof__Label *, calls->features->len));
    for (guint i = 0; i < calls->features->len; i++) {
        const PlColumn *column = calls->features->pdata[i];
        if (!pl_column_is_input(column))
            continue;
        if (isfinite(column->values[row]))
            sample->labels[sample->n_labels++] = label_of(builder, column, column->values[row]);
    }
}

/* The costliest of @frames under @caller or, if there is none, of all. */
static PlStackFrame *frame_under(const GPtrArray *frames, const char *caller)
{
    PlStackFrame *best = NULL;
    for (guint i = 0; i < frames->len; i++) {
        PlStackFrame *frame = frames->pdata[i];
        if ((!caller || (frame->caller && g_str_equal(frame->caller->function, caller))) &&
            (!best || frame->ns > best->ns))
            best = frame;
    }
    return best || !caller ? best : frame_under(frames, NULL);
}

/* Moves the calls and time of @frames into one sample for each stored call. */
static void add_calls(Builder *builder, const GPtrArray *frames, const PlCalls *calls, const PlCalls *context)
{
    const PlColumn *time = pl_column_find(calls->metrics, "time"),
                   *callers = pl_column_find(context->features, "caller");
    g_autofree PlStackFrame **homes = g_new(PlStackFrame *, calls->rows);
    g_autofree double *costs = g_new(double, calls->rows);
    for (size_t row = 0; row < calls->rows; row++) {
        gboolean has_caller = callers && callers->labels && !isnan(callers->values[row]);
        homes[row] =
            frame_under(frames, has_caller ? callers->labels->pdata[(guint)callers->values[row]] : NULL);
        costs[row] = calls->weights[row] * (time ? fmax(time->values[row], 1) : 1);
    }
    for (guint i = 0; i < frames->len; i++) {
        PlStackFrame *frame = frames->pdata[i];
        double cost = 0, weight = 0;
        for (size_t row = 0; row < calls->rows; row++) {
            cost += homes[row] == frame ? costs[row] : 0;
            weight += homes[row] == frame ? calls->weights[row] : 0;
        }
        /* Each takes its share of what is left, so rounding loses nothing. */
        for (size_t row = 0; row < calls->rows; row++) {
            if (homes[row] != frame)
                continue;
            double count = round(frame->calls * calls->weights[row] / weight),
                   ns = round(frame->ns * costs[row] / cost);
            add_labels(builder, add_sample(builder, frame, count, ns), calls, row);
            frame->calls -= count;
            frame->ns -= ns;
            weight -= calls->weights[row];
            cost -= costs[row];
        }
    }
}

static void add_stacks(Builder *builder, const PlStacks *stacks)
{
    for (guint i = 0; i < stacks->frames->len; i++) {
        const PlStackFrame *frame = stacks->frames->pdata[i];
        double count = stacks->period_ns ? frame->samples : frame->calls;
        if (round(count) > 0 || round(frame->ns) > 0)
            add_sample(builder, frame, count, frame->ns);
    }
}

static gboolean add_probes(Builder *builder, PlProfile *profile, const PlGraph *graph, PlStacks *stacks,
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
        if (!node->stored)
            continue;
        g_autoptr(PlCalls) context = NULL;
        g_autoptr(PlCalls) calls = pl_profile_calls(profile, node->stored, &context, error);
        if (!calls)
            return FALSE;
        if (pl_calls_have_inputs(calls))
            add_calls(builder, frames_by_node->pdata[i], calls, context);
    }
    add_stacks(builder, stacks);
    return TRUE;
}

static Pprof__Measure *add_measure(Builder *builder, const char *name, const char *unit)
{
    Pprof__Measure *measure = NEW(builder->measures, Pprof__Measure, PPROF__MEASURE__INIT);
    measure->name = string_id(builder, name);
    measure->unit = string_id(builder, unit);
    return measure;
}

static gboolean write_gzipped(FILE *out, const Pprof__Profile *message, GError **error)
{
    size_t size = pprof__profile__get_packed_size(message);
    z_stream stream = { 0 };
    if (size > G_MAXINT32 || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
                                          ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return pl_fail(error, "the profile is too large for pprof; record with a smaller --keep");
    stream.avail_out = deflateBound(&stream, size);
    g_autofree guint8 *plain = stream.next_in = g_malloc(size),
                      *packed = stream.next_out = g_malloc(stream.avail_out);
    stream.avail_in = pprof__profile__pack(message, plain);
    deflate(&stream, Z_FINISH);
    fwrite(packed, 1, stream.total_out, out);
    deflateEnd(&stream);
    return TRUE;
}

#define SET_LIST(message, field, array)                                                                      \
    ((message).n_##field = (array)->len, (message).field = (void *)(array)->pdata)

gboolean pl_export_pprof(FILE *out, PlProfile *profile, const PlGraph *probes, const PlStacks *samples,
                         GError **error)
{
    g_autoptr(GPtrArray) lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) string_ids = g_hash_table_new(g_str_hash, g_str_equal),
                          location_ids = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) function_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Builder builder = { .string_ids = string_ids,
                        .function_ids = function_ids,
                        .location_ids = location_ids };
    GPtrArray **parts[] = { &builder.strings,   &builder.measures,  &builder.samples,
                            &builder.locations, &builder.functions, &builder.scraps };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        *parts[i] = keep(lists, g_ptr_array_new_with_free_func(g_free));
    string_id(&builder, "");

    Pprof__Profile message = PPROF__PROFILE__INIT;
    if (probes) {
        add_measure(&builder, "calls", "count");
        message.default_measure = add_measure(&builder, "time", "nanoseconds")->name;
    }
    if (samples) {
        add_measure(&builder, "samples", "count");
        message.period_measure = add_measure(&builder, "cpu", "nanoseconds");
        message.period = samples->period_ns;
        message.default_measure = message.period_measure->name;
    }
    g_autoptr(PlStacks) unfolded = probes ? pl_graph_unfold(probes) : NULL;
    if (probes && !add_probes(&builder, profile, probes, unfolded, error))
        return FALSE;
    builder.first_measure = builder.measures->len - 2;
    if (samples)
        add_stacks(&builder, samples);

    const char *command = g_hash_table_lookup(profile->facts, "command"),
               *seconds = g_hash_table_lookup(profile->facts, "seconds");
    g_autofree char *program = command ? g_strndup(command, strcspn(command, " ")) : g_strdup("");
    Pprof__Mapping mapping = PPROF__MAPPING__INIT, *mappings[] = { &mapping };
    mapping.id = mapping.has_functions = mapping.has_files = mapping.has_lines = mapping.has_inlined_frames =
        TRUE;
    mapping.file = string_id(&builder, program);
    message.n_mappings = 1;
    message.mappings = mappings;
    message.duration_ns = seconds ? llround(g_ascii_strtod(seconds, NULL) * 1e9) : 0;
    SET_LIST(message, measures, builder.measures);
    SET_LIST(message, samples, builder.samples);
    SET_LIST(message, locations, builder.locations);
    SET_LIST(message, functions, builder.functions);
    SET_LIST(message, strings, builder.strings);
    return write_gzipped(out, &message, error);
}
