#include "capture/record/libraries.h"

#include "base/names.h"
#include "capture/inspect/debug.h"
#include "capture/inspect/imports.h"
#include "capture/record/extensions.h"

/* Planning takes time in proportion to the code. */
enum { MOST_LIBRARY_BYTES = 8 << 20 };

/* A call into one of these is its caller's to answer for. One that has an allocator may be a sanitiser. */
static gboolean is_runtime(const PlBinary *binary)
{
    static PlNameRegex runtimes = {
        .source =
            "^(ld-linux|lib(m|mvec|pthread|dl|rt|gcc_s|stdc\\+\\+|c\\+\\+(abi)?|unwind|ubsan|gfortran)\\.|"
            "libstd-|libperflaw)"
    };
    return pl_name_fits(binary->soname, &runtimes) || pl_symbols_named(binary->functions, "malloc");
}

/* As opposed to one that only another library needs. A plug-in has no soname, and those of an
 * interpreter are no part of the script. */
static gboolean is_programs_choice(const PlRecording *recording, const PlBinary *library)
{
    gboolean may_be_plug_in =
        !pl_extensions_are_in_use(recording) && (!pl_binary_is_system_library(library) || !*library->soname);
    for (guint i = 0; i < recording->objects->len; i++) {
        const PlBinary *program = ((const PlObject *)recording->objects->pdata[i])->binary;
        if (program->is_program && pl_pattern_covers(recording->patterns->pdata[0], program) &&
            (may_be_plug_in || pl_names_have(program->needed, library->soname)) &&
            !pl_extensions_only_interprets(recording, program))
            return TRUE;
    }
    return FALSE;
}

static gboolean take_unasked(PlRecording *recording, const PlBinary *binary)
{
    if (binary->is_program || binary->hazard || is_runtime(binary) ||
        !is_programs_choice(recording, binary) ||
        recording->library_bytes + pl_image_code_bytes(&binary->image) > MOST_LIBRARY_BYTES)
        return FALSE;
    recording->library_bytes += pl_image_code_bytes(&binary->image);
    return TRUE;
}

GPtrArray *pl_libraries_choose_functions(PlRecording *recording, PlBinary *binary)
{
    if (pl_extensions_hide(recording, binary))
        return g_ptr_array_new();
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    gboolean must_be_named = pl_extensions_hide_unless_named(recording, binary);
    for (guint i = 0; i < recording->patterns->len; i++) {
        PlPattern *pattern = recording->patterns->pdata[i];
        if (pattern->library || !must_be_named)
            g_ptr_array_add(patterns, pattern);
    }
    GPtrArray *functions = pl_functions_match(binary, patterns);
    if (recording->options->patterns)
        return functions;
    if (!functions->len && take_unasked(recording, binary)) {
        g_autoptr(GPtrArray) everything = pl_patterns_new((const char *[]){ "*@*", NULL });
        g_ptr_array_extend_and_steal(functions, pl_functions_match(binary, everything));
    }
    /* The counter of basic blocks is linked into the program, but it is ours. */
    for (guint i = functions->len; i--;)
        if (g_str_equal(((const PlFunction *)functions->pdata[i])->name, "__sanitizer_cov_trace_pc"))
            g_ptr_array_remove_index(functions, i);
    if (functions->len && !is_runtime(binary) && !recording->options->simulates)
        pl_imports_add(binary, PL_IMPORTS_SCANNERS, functions);
    g_datalist_set_data(&binary->indexes, "probed", GINT_TO_POINTER(functions->len > 0));
    return functions;
}

PlCodeKind pl_libraries_kind(const PlRecording *recording, PlBinary *binary)
{
    if (binary->is_program || recording->options->patterns)
        return PL_CODE_OWN;
    if (!g_datalist_get_data(&binary->indexes, "probed"))
        return PL_CODE_FOREIGN;
    return pl_debug_of(binary) ? PL_CODE_OWN : PL_CODE_EXPORTED;
}
