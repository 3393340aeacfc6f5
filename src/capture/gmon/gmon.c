#include "capture/gmon/gmon.h"

#include "base/error.h"
#include "capture/inspect/functions.h"
#include "capture/inspect/source.h"

#include <stdio.h>
#include <string.h>
#include <sys/gmon_out.h>

/* glibc rounds a return address down to a multiple of this. */
enum { CALLER_GRAIN = 16 };

typedef struct {
    const char *next, *end;
    PlBinary *binary;
    PlGprofCounts *counts;
    GHashTable *indices; /* From a PlFunction, or NULL, to its index in the counts, plus 1. */
    gboolean is_foreign;
} Reader;

gboolean pl_gmon_sniff(const char *path)
{
    char cookie[sizeof GMON_MAGIC] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return FALSE;
    gboolean matches = fread(cookie, strlen(GMON_MAGIC), 1, file) == 1 && g_str_equal(cookie, GMON_MAGIC);
    fclose(file);
    return matches;
}

/* The next @size bytes, or NULL if the file ends first. */
static const void *take(Reader *reader, guint64 size)
{
    if (size > (guint64)(reader->end - reader->next))
        return NULL;
    reader->next += size;
    return reader->next - size;
}

static guint64 number_at(const char *bytes, size_t size)
{
    guint64 number = 0;
    memcpy(&number, bytes, size);
    return number;
}
#define FIELD(field) number_at(field, sizeof(field))

static guint index_of(Reader *reader, const PlFunction *function)
{
    guint known = GPOINTER_TO_UINT(g_hash_table_lookup(reader->indices, function));
    if (known)
        return known - 1;
    PlGprofFunction named = { 0 };
    if (function) {
        named.name = g_strdup(function->name);
        named.location = pl_source_line_at(reader->binary, function->code.start);
    }
    GArray *functions = g_array_append_val(reader->counts->functions, named);
    g_hash_table_insert(reader->indices, (gpointer)function, GUINT_TO_POINTER(functions->len));
    return functions->len - 1;
}

static gboolean read_histogram(Reader *reader)
{
    const struct gmon_hist_hdr *header = take(reader, sizeof *header);
    const char *bins = header ? take(reader, FIELD(header->hist_size) * sizeof(guint16)) : NULL;
    if (!bins || !FIELD(header->prof_rate) || FIELD(header->high_pc) < FIELD(header->low_pc))
        return FALSE;
    guint64 count = FIELD(header->hist_size), low = FIELD(header->low_pc), high = FIELD(header->high_pc);
    /* It runs to the end of the program's code, rounded up. */
    const GArray *symbols = reader->binary->functions;
    reader->is_foreign |=
        high > reader->binary->span.end || g_array_index(symbols, PlSymbol, symbols->len - 1).address > high;
    for (guint64 i = 0; i < count && !reader->is_foreign; i++) {
        guint64 ticks = number_at(bins + i * sizeof(guint16), sizeof(guint16));
        guint64 address = low + (guint64)((i + 0.5) * (high - low) / count);
        if (!ticks)
            continue;
        guint index = index_of(reader, pl_functions_at(reader->binary, address));
        g_array_index(reader->counts->functions, PlGprofFunction, index).self_ns +=
            ticks * 1e9 / FIELD(header->prof_rate);
        reader->counts->samples += ticks;
    }
    return TRUE;
}

static gboolean read_arc(Reader *reader)
{
    const struct gmon_cg_arc_record *arc = take(reader, sizeof *arc);
    if (!arc)
        return FALSE;
    const PlFunction *callee = pl_functions_at(reader->binary, FIELD(arc->self_pc)), *caller = NULL;
    for (guint offset = 0; offset < CALLER_GRAIN && !caller; offset++)
        caller = pl_functions_at(reader->binary, FIELD(arc->from_pc) + offset);
    reader->is_foreign |= !callee;
    PlGprofArc counted = { .callee = index_of(reader, callee), .calls = FIELD(arc->count) };
    counted.caller = index_of(reader, caller);
    g_array_append_val(reader->counts->arcs, counted);
    return TRUE;
}

static gboolean skip_blocks(Reader *reader)
{
    const char *count = take(reader, sizeof(guint32));
    return count && take(reader, number_at(count, sizeof(guint32)) * 2 * sizeof(guint64));
}

static gboolean read_records(Reader *reader)
{
    const struct gmon_hdr *header = take(reader, sizeof *header);
    gboolean is_sound = header && FIELD(header->version) == GMON_VERSION;
    for (const char *tag; is_sound && (tag = take(reader, 1));)
        is_sound = *tag == GMON_TAG_TIME_HIST ? read_histogram(reader)
                   : *tag == GMON_TAG_CG_ARC  ? read_arc(reader)
                                              : *tag == GMON_TAG_BB_COUNT && skip_blocks(reader);
    return is_sound;
}

PlGprofCounts *pl_gmon_load(const char *path, const char *program, GError **error)
{
    g_autofree char *bytes = NULL;
    gsize size;
    g_autoptr(PlBinary) binary = pl_binary_open(program, error);
    if (!binary || !g_file_get_contents(path, &bytes, &size, error))
        return NULL;
    g_autoptr(PlGprofCounts) counts = pl_gprof_counts_new();
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    Reader reader = { bytes, bytes + size, binary, counts, indices, FALSE };
    if (!binary->functions->len)
        pl_fail(error, "%s has no symbols; name a copy that is not stripped", program);
    else if (!read_records(&reader))
        pl_fail(error, "%s is cut short, damaged or from another processor; run the program again", path);
    else if (reader.is_foreign)
        pl_fail(error, "%s does not fit %s; name the very binary that wrote it, not stripped", path, program);
    else
        return g_steal_pointer(&counts);
    return NULL;
}
