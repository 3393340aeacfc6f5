#include "capture/simulate/function_starts.h"

#include "capture/inspect/debug.h"
#include "capture/inspect/imports.h"
#include "capture/inspect/nameless.h"
#include "capture/record/libraries.h"
#include "capture/record/sites.h"
#include "guest/wire/simulation.h"

static GPtrArray *choose_functions(PlRecording *recording, PlBinary *binary)
{
    if (g_str_has_prefix(binary->name, "vgpreload_")) /* Valgrind's own */
        return g_ptr_array_new();
    GPtrArray *functions = pl_libraries_choose_functions(recording, binary);
    if (binary->is_program)
        pl_nameless_add_matches(binary, recording->patterns, functions);
    if (functions->len && !recording->options->patterns)
        pl_imports_add(binary, PL_IMPORTS_ALL, functions);
    return functions;
}

/* A static program holds its C library, which can be told by its lack of debug information. */
static gboolean is_library_code(const PlRecording *recording, PlBinary *binary, const PlFunction *function)
{
    Dwarf_Die die;
    if (function->is_import || recording->options->patterns || binary->has_interpreter || !binary->is_program)
        return function->is_import;
    const PlSymbol *main_symbol = pl_symbols_named(binary->functions, "main");
    return main_symbol && pl_debug_of(binary) &&
           pl_debug_function(binary->debug, main_symbol->address, &die) &&
           !pl_debug_function(binary->debug, function->code.start, &die);
}

static void add_start(PlRecording *recording, PlObject *object, const PlFunction *function, GArray *starts)
{
    const PlRecordedFunction *namesake = g_hash_table_lookup(recording->functions_by_name, function->name);
    PlCodeKind earlier = namesake ? namesake->stored->code : PL_CODE_FOREIGN;
    PlProbeSite *site = pl_sites_add(recording, object->binary, function);
    if (!site) {
        pl_writer_put_skipped(recording->writer, function->name,
                              "more than 65,000 functions match; narrow the patterns");
        return;
    }
    PlFunctionStart start = { function->code.start, site->index, site->recorded->stored->id,
                              is_library_code(recording, object->binary, function) };
    if (start.is_library)
        site->recorded->stored->code = earlier;
    g_array_append_val(starts, start);
    object->probe_count++;
    if (!recording->is_broad && !start.is_library)
        pl_sites_give_features(recording, site);
}

static int by_address(gconstpointer left, gconstpointer right)
{
    const PlFunctionStart *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void describe_code(PlSimulationPlan *plan, const PlBinary *binary)
{
    GElf_Addr bias;
    const uint8_t *file = (const uint8_t *)elf_rawfile(dwfl_module_getelf(binary->module, &bias), NULL);
    for (guint i = 0, count = 0; i < binary->image.segments->len && count < PL_MAX_CODE_SEGMENTS; i++) {
        const PlSegment *segment = &g_array_index(binary->image.segments, PlSegment, i);
        if (!segment->is_code)
            continue;
        plan->code[count].offset = segment->bytes - file;
        plan->code[count].address = segment->range.start;
        plan->code[count++].size = segment->range.end - segment->range.start;
    }
}

GBytes *pl_function_starts_plan(PlRecording *recording, PlObject *object)
{
    PlBinary *binary = object->binary;
    g_autoptr(GPtrArray) functions = choose_functions(recording, binary);
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(PlFunctionStart));
    for (guint i = 0; i < functions->len; i++)
        recording->own_sites += !is_library_code(recording, binary, functions->pdata[i]);
    recording->is_broad |= recording->own_sites > PL_MOST_WITH_FEATURES;
    if (functions->len) /* The lines of calls are looked up only where it is open. */
        pl_debug_of(binary);
    for (guint i = 0; i < functions->len; i++)
        add_start(recording, object, functions->pdata[i], starts);
    g_array_sort(starts, by_address);
    PlSimulationPlan header = { .object = recording->objects->len,
                                .start_count = starts->len,
                                .start = binary->span.start,
                                .end = binary->span.end };
    describe_code(&header, binary);
    GByteArray *plan = g_byte_array_append(g_byte_array_new(), (const guint8 *)&header, sizeof header);
    return g_byte_array_free_to_bytes(
        g_byte_array_append(plan, (const guint8 *)starts->data, starts->len * sizeof(PlFunctionStart)));
}
