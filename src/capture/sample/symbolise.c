#include "capture/sample/symbolise.h"

#include "capture/inspect/callers.h"
#include "capture/inspect/functions.h"
#include "capture/inspect/imports.h"
#include "capture/inspect/source.h"

#include <stdlib.h>
#include <sys/stat.h>

/* One of the functions that an instruction belongs to. */
typedef struct {
    char *function, *line;
} SourceFrame;

typedef struct {
    PlBinary *binary;   /* NULL if it cannot be read */
    PlBinary *owned;    /* the same, unless it is borrowed */
    GHashTable *chains; /* by address: GArray of SourceFrame, outermost first */
    PlCodeKind code;
} FileSymbols;

typedef struct {
    PlSymbolSource source;
    GHashTable *files;       /* FileSymbols, by PlCodeFile * */
    GHashTable *own_samples; /* by PlFunction *: those in it, or in foreign code that it called */
    gsize all_samples;
    PlStacks *stacks;
} Symboliser;

/* A function with one sample in this many is costly. */
enum { COSTLY_PART = 10 };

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
    char *name = pl_source_name(copy);
    return name ? name : g_strdup("[inlined]");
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
    /* Separate debug files are found by the real name, if the file still has one, and outside a container. */
    g_autofree char *real = file && file->path ? realpath(file->path, NULL) : NULL;
    struct stat named, opened;
    gboolean is_same = real && stat(real, &named) == 0 && fstat(file->descriptor, &opened) == 0 &&
                       named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
    return file && file->path ? pl_binary_open(is_same ? real : file->path, NULL) : NULL;
}

static FileSymbols *symbols_of(const Symboliser *symboliser, const PlCodeFile *file)
{
    FileSymbols *symbols = g_hash_table_lookup(symboliser->files, file);
    if (symbols)
        return symbols;
    const PlSymbolSource *source = &symboliser->source;
    symbols = g_new0(FileSymbols, 1);
    if (!file || !file->path || !(symbols->binary = source->find(file->path, source->data)))
        symbols->binary = symbols->owned = open_binary(file);
    symbols->chains = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    if (source->kind_of)
        symbols->code = symbols->binary ? source->kind_of(symbols->binary, source->data) : PL_CODE_FOREIGN;
    g_hash_table_insert(symboliser->files, (gpointer)file, symbols);
    return symbols;
}

static const PlFunction *function_of(const Symboliser *symboliser, PlCodeAddress frame)
{
    PlBinary *binary = symbols_of(symboliser, frame.file)->binary;
    return binary ? function_at(binary, frame.address) : NULL;
}

static const GArray *source_frames_at(const Symboliser *symboliser, PlCodeAddress frame)
{
    FileSymbols *symbols = symbols_of(symboliser, frame.file);
    GArray *chain = g_hash_table_lookup(symbols->chains, GSIZE_TO_POINTER(frame.address));
    if (!chain) {
        gsize own =
            GPOINTER_TO_SIZE(g_hash_table_lookup(symboliser->own_samples, function_of(symboliser, frame)));
        chain = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
        g_array_set_clear_func(chain, source_frame_clear);
        describe(chain, symbols->binary, frame,
                 symboliser->source.reads_dwarf || own * COSTLY_PART > symboliser->all_samples);
        g_hash_table_insert(symbols->chains, GSIZE_TO_POINTER(frame.address), chain);
    }
    return chain;
}

static size_t depth_of(GBytes *stack)
{
    return (g_bytes_get_size(stack) - PL_SAMPLED_STACK_SIZE(0)) / sizeof(PlCodeAddress);
}

static void count_own_samples(gpointer stack, gpointer count, gpointer data)
{
    Symboliser *symboliser = data;
    const PlCodeAddress *frame = ((const PlSampledStack *)g_bytes_get_data(stack, NULL))->frames,
                        *last = frame + depth_of(stack) - 1;
    while (frame < last && symbols_of(symboliser, frame->file)->code == PL_CODE_FOREIGN)
        frame++;
    const PlFunction *owner = function_of(symboliser, *frame);
    for (; owner && owner->is_standard && frame <= last; frame++) {
        const PlFunction *caller = function_of(symboliser, *frame);
        if (caller && !caller->is_standard && symbols_of(symboliser, frame->file)->code != PL_CODE_FOREIGN)
            owner = caller;
    }
    gpointer function = (gpointer)owner;
    gsize own = GPOINTER_TO_SIZE(g_hash_table_lookup(symboliser->own_samples, function));
    if (function)
        g_hash_table_insert(symboliser->own_samples, function,
                            GSIZE_TO_POINTER(own + GPOINTER_TO_SIZE(count)));
    symboliser->all_samples += GPOINTER_TO_SIZE(count);
}

static PlStackFrame *add_frame(const Symboliser *symboliser, const PlStackFrame *caller, SourceFrame named,
                               gboolean is_inlined, const FileSymbols *symbols)
{
    PlStacks *stacks = symboliser->stacks;
    PlStackFrame *frame = pl_stacks_frame(stacks, caller, named.function, named.line, is_inlined);
    frame->code = symbols->code;
    if (symboliser->source.kind_of && symbols->binary && !symbols->binary->is_program && !frame->library) {
        g_autofree char *library =
            g_utf8_make_valid(*symbols->binary->soname ? symbols->binary->soname : symbols->binary->name, -1);
        frame->library = g_string_chunk_insert_const(stacks->strings, library);
    }
    return frame;
}

/* The code that runs in a library often has another name than the one that was called, or none. And if a
 * function ended by jumping there, it has left no frame. This puts both back, between @caller and @callee. */
static PlStackFrame *add_library_call(const Symboliser *symboliser, PlStackFrame *frame, PlCodeAddress caller,
                                      PlCodeAddress callee)
{
    const FileSymbols *from = symbols_of(symboliser, caller.file), *to = symbols_of(symboliser, callee.file);
    const PlFunction *function = function_of(symboliser, callee);
    if (!symboliser->source.kind_of || from == to || from->code == PL_CODE_FOREIGN || !from->binary ||
        !to->binary || to->binary->is_program || (function && to->code != PL_CODE_FOREIGN))
        return frame;
    const PlFunction *jumper = pl_callers_direct_callee(from->binary, caller.address + 1);
    if (jumper)
        frame = add_frame(symboliser, frame, (SourceFrame){ (char *)jumper->name, NULL }, FALSE, from);
    g_autofree char *name = pl_import_called(from->binary, caller.address + 1);
    name = name ? name : pl_export_at(to->binary, callee.address);
    name = name || !function ? name : g_strdup_printf("[%s]", callee.file->name);
    return name && (!function || !g_str_equal(name, function->name))
               ? add_frame(symboliser, frame, (SourceFrame){ name, NULL }, FALSE, to)
               : frame;
}

static PlStackFrame *add_stack(const Symboliser *symboliser, const PlCodeAddress *frames, size_t depth)
{
    PlStackFrame *frame = NULL;
    gboolean has_own_caller = FALSE;
    for (size_t i = depth; i--;) {
        const FileSymbols *symbols = symbols_of(symboliser, frames[i].file);
        /* Rust's standard library is its caller's to answer for. A thread's closure may have been inlined
         * into it. */
        const PlFunction *function = function_of(symboliser, frames[i]);
        gboolean is_foreign =
            has_own_caller && function && function->is_standard && symboliser->source.kind_of;
        has_own_caller |= function && !function->is_standard && symbols->code != PL_CODE_FOREIGN;
        g_autofree char *stub = !i && symbols->binary && symbols->code != PL_CODE_FOREIGN &&
                                        symboliser->source.kind_of && !function_of(symboliser, frames[i])
                                    ? pl_import_at(symbols->binary, frames[i].address)
                                    : NULL;
        if (stub)
            return add_frame(symboliser, frame, (SourceFrame){ stub, NULL }, FALSE,
                             &(FileSymbols){ .code = PL_CODE_FOREIGN });
        if (frame)
            frame = add_library_call(symboliser, frame, frames[i + 1], frames[i]);
        const GArray *chain = source_frames_at(symboliser, frames[i]);
        for (guint k = 0; k < chain->len; k++) {
            frame = add_frame(symboliser, frame, g_array_index(chain, SourceFrame, k), k > 0, symbols);
            frame->code = is_foreign ? PL_CODE_FOREIGN : frame->code;
        }
    }
    return frame;
}

void pl_symbolise(GHashTable *counts, const PlExecutions *executions, PlSymbolSource source, PlStacks *stacks)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(NULL, NULL, NULL, source_free);
    g_autoptr(GHashTable) own_samples = g_hash_table_new(NULL, NULL);
    Symboliser symboliser = { source, files, own_samples, 0, stacks };
    if (source.kind_of)
        g_hash_table_foreach(counts, count_own_samples, &symboliser);
    GHashTableIter each;
    g_hash_table_iter_init(&each, counts);
    for (gpointer stack, count; g_hash_table_iter_next(&each, &stack, &count);) {
        const PlSampledStack *sampled = g_bytes_get_data(stack, NULL);
        PlStackFrame *frame = add_stack(&symboliser, sampled->frames, depth_of(stack));
        PlRunSamples part = { frame, pl_executions_run(executions, sampled->execution),
                              GPOINTER_TO_SIZE(count) };
        if (!frame)
            continue;
        frame->samples += part.samples;
        frame->ns = frame->samples * stacks->period_ns;
        if (part.run)
            g_array_append_val(stacks->by_run, part);
    }
}
