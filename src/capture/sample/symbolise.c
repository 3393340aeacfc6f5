#include "capture/sample/symbolise.h"

#include "capture/inspect/demangle.h"
#include "capture/inspect/functions.h"
#include "capture/inspect/source.h"

#include <stdlib.h>

/* One of the functions that an instruction belongs to. */
typedef struct {
    char *function, *line;
} SourceFrame;

typedef struct {
    PlBinary *binary;   /* NULL if it cannot be read */
    PlBinary *owned;    /* the same, unless it is borrowed */
    GHashTable *chains; /* by address: GArray of SourceFrame, outermost first */
} FileSymbols;

static void source_frame_clear(gpointer data)
{
    g_free(((SourceFrame *)data)->function);
    g_free(((SourceFrame *)data)->line);
}

static void source_free(gpointer data)
{
    FileSymbols *source = data;
    pl_binary_free(source->owned);
    g_hash_table_unref(source->chains);
    g_free(source);
}

static void add_source_frame(GArray *chain, char *function)
{
    SourceFrame named = { g_utf8_make_valid(function, -1), NULL };
    g_array_append_val(chain, named);
    g_free(function);
}

static char *name_of_copy(Dwarf_Die *copy)
{
    Dwarf_Attribute attribute;
    const char *symbol = dwarf_formstring(dwarf_attr_integrate(copy, DW_AT_linkage_name, &attribute));
    const char *name = dwarf_diename(copy);
    return symbol && (!name || g_str_has_prefix(symbol, "_Z")) ? pl_symbol_source_name(symbol, FALSE)
                                                               : g_strdup(name ? name : "[inlined]");
}

static void add_inlined(GArray *chain, Dwarf_Die *scope, guint64 address, guint depth)
{
    PL_EACH_CHILD (child, scope) {
        int tag = dwarf_tag(&child);
        if ((tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&child, address) != 1)
            continue;
        SourceFrame *host = &g_array_index(chain, SourceFrame, chain->len - 1);
        g_autofree char *name = tag == DW_TAG_inlined_subroutine ? name_of_copy(&child) : NULL;
        /* gcc describes a function that it split and joined again as inlined into itself. */
        if (name && !g_str_equal(name, host->function)) {
            host->line = pl_source_call_site(&child);
            add_source_frame(chain, g_steal_pointer(&name));
        }
        if (depth < PL_MOST_NESTING)
            add_inlined(chain, &child, address, depth + 1);
        return;
    }
}

/* Symbols of hand-written assembly often have no size, and then run up to the next. Nor has _init, but
 * what follows it is the table of calls to libraries. */
static const PlFunction *function_at(PlBinary *binary, guint64 address)
{
    const PlFunction *function = pl_functions_at(binary, address);
    const PlSymbol *before =
        function ? NULL : pl_symbols_at(binary->functions, pl_image_extent(&binary->image, address).start);
    return before && !before->size && !g_str_equal(before->name, "_init")
               ? pl_functions_at(binary, before->address)
               : function;
}

static void describe(GArray *chain, PlBinary *binary, PlCodeAddress frame, gboolean reads_dwarf)
{
    static const char *const pseudo_frames[] = { [PL_PSEUDO_UNKNOWN] = "[unknown]",
                                                 [PL_PSEUDO_PROBES] = PL_FRAME_PROBES,
                                                 [PL_PSEUDO_TRUNCATED] = PL_FRAME_TRUNCATED };
    const PlFunction *function = binary ? function_at(binary, frame.address) : NULL;
    if (!function) {
        add_source_frame(chain, binary && !g_str_equal(frame.file->name, "vdso")
                                    ? pl_functions_name_unknown(binary, frame.address)
                                : frame.file ? g_strdup_printf("[%s]", frame.file->name)
                                             : g_strdup(pseudo_frames[frame.address]));
        return;
    }
    add_source_frame(chain, g_strdup(function->name));
    Dwarf_Die die;
    if (!reads_dwarf || !pl_debug_of(binary))
        return;
    if (pl_debug_function(binary->debug, function->code.start, &die))
        add_inlined(chain, &die, frame.address, 0);
    g_array_index(chain, SourceFrame, chain->len - 1).line = pl_source_line_at(binary, frame.address);
}

static PlBinary *open_binary(const PlCodeFile *file)
{
    /* Separate debug files are found by the real name, if the file still has one. */
    g_autofree char *real = file && file->path ? realpath(file->path, NULL) : NULL;
    return file && file->path ? pl_binary_open(real ? real : file->path, NULL) : NULL;
}

static const GArray *source_frames_at(GHashTable *sources, PlSymbolSource from, PlCodeAddress frame)
{
    FileSymbols *source = g_hash_table_lookup(sources, frame.file);
    if (!source) {
        source = g_new0(FileSymbols, 1);
        if (!frame.file || !frame.file->path || !(source->binary = from.find(frame.file->path, from.data)))
            source->binary = source->owned = open_binary(frame.file);
        source->chains = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
        g_hash_table_insert(sources, (gpointer)frame.file, source);
    }
    GArray *chain = g_hash_table_lookup(source->chains, GSIZE_TO_POINTER(frame.address));
    if (!chain) {
        chain = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
        g_array_set_clear_func(chain, source_frame_clear);
        describe(chain, source->binary, frame, from.reads_dwarf);
        g_hash_table_insert(source->chains, GSIZE_TO_POINTER(frame.address), chain);
    }
    return chain;
}

void pl_symbolise(GHashTable *counts, PlSymbolSource source, PlStacks *stacks)
{
    g_autoptr(GHashTable) sources = g_hash_table_new_full(NULL, NULL, NULL, source_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (gpointer stack, count; g_hash_table_iter_next(&each, &stack, &count);) {
        gsize size;
        const PlCodeAddress *frames = g_bytes_get_data(stack, &size);
        PlStackFrame *frame = NULL;
        for (size_t i = size / sizeof *frames; i--;) {
            const GArray *chain = source_frames_at(sources, source, frames[i]);
            for (guint k = 0; k < chain->len; k++) {
                const SourceFrame *named = &g_array_index(chain, SourceFrame, k);
                frame = pl_stacks_frame(stacks, frame, named->function, named->line, k > 0);
            }
        }
        if (frame) {
            frame->samples += GPOINTER_TO_SIZE(count);
            frame->ns = frame->samples * stacks->period_ns;
        }
    }
}
