#include "present/export/pprof_stream.h"

#include <zlib.h>

enum { GZIP_WINDOW = MAX_WBITS + 16, ZLIB_MEMORY_LEVEL = 8, BLOCK_BYTES = 1 << 16 };

struct PlPprofStream {
    FILE *out;
    z_stream deflater;
    GByteArray *pending;
    GHashTable *string_ids, *function_ids, *location_ids; /* by text */
    GHashTable *locations_of_frames;
};

static GHashTable *ids_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

PlPprofStream *pl_pprof_stream_new(FILE *out)
{
    PlPprofStream *stream = g_new(PlPprofStream, 1);
    *stream = (PlPprofStream){ .out = out,
                               .pending = g_byte_array_new(),
                               .string_ids = ids_new(),
                               .function_ids = ids_new(),
                               .location_ids = ids_new(),
                               .locations_of_frames = g_hash_table_new(NULL, NULL) };
    if (deflateInit2(&stream->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, ZLIB_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    pl_pprof_string(stream, "");
    return stream;
}

static void deflate_pending(PlPprofStream *stream, int flush)
{
    guint8 block[BLOCK_BYTES];
    z_stream *deflater = &stream->deflater;
    deflater->next_in = stream->pending->data;
    deflater->avail_in = stream->pending->len;
    do {
        deflater->next_out = block;
        deflater->avail_out = sizeof block;
        deflate(deflater, flush);
        fwrite(block, 1, sizeof block - deflater->avail_out, stream->out);
    } while (!deflater->avail_out);
    deflater->next_out = NULL;
    g_byte_array_set_size(stream->pending, 0);
}

void pl_pprof_stream_close(PlPprofStream *stream)
{
    deflate_pending(stream, Z_FINISH);
    deflateEnd(&stream->deflater);
    g_byte_array_unref(stream->pending);
    g_hash_table_unref(stream->string_ids);
    g_hash_table_unref(stream->function_ids);
    g_hash_table_unref(stream->location_ids);
    g_hash_table_unref(stream->locations_of_frames);
    g_free(stream);
}

void pl_pprof_put(PlPprofStream *stream, const Pprof__Profile *part)
{
    guint start = stream->pending->len;
    g_byte_array_set_size(stream->pending, start + pprof__profile__get_packed_size(part));
    pprof__profile__pack(part, stream->pending->data + start);
    if (stream->pending->len >= BLOCK_BYTES)
        deflate_pending(stream, Z_NO_FLUSH);
}

/* Sets @id to that of @key, counting from 1. Returns whether it is new. */
static gboolean claim_id(GHashTable *ids, const char *key, uint64_t *id)
{
    if ((*id = GPOINTER_TO_UINT(g_hash_table_lookup(ids, key))))
        return FALSE;
    *id = g_hash_table_size(ids) + 1;
    return g_hash_table_insert(ids, g_strdup(key), GUINT_TO_POINTER(*id));
}

guint pl_pprof_string(PlPprofStream *stream, const char *text)
{
    uint64_t id;
    if (claim_id(stream->string_ids, text, &id)) {
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_strings = 1;
        part.strings = (char **)&text;
        pl_pprof_put(stream, &part);
    }
    return id - 1;
}

static Pprof__Line *line_of(PlPprofStream *stream, const PlStackFrame *frame)
{
    guint number;
    g_autofree char *file = pl_place_split(frame->line, &number),
                    *key = g_strconcat(frame->function, "\n", file, NULL);
    Pprof__Function function = PPROF__FUNCTION__INIT;
    if (claim_id(stream->function_ids, key, &function.id)) {
        function.name = pl_pprof_string(stream, frame->function);
        function.file = pl_pprof_string(stream, file);
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_functions = 1;
        part.functions = (Pprof__Function *[]){ &function };
        pl_pprof_put(stream, &part);
    }
    Pprof__Line line = PPROF__LINE__INIT;
    line.function = function.id;
    line.line = number;
    return g_memdup2(&line, sizeof line);
}

/* The location of @innermost and the frames that it is inlined into. All stacks that pass there share it. */
static uint64_t location_of(PlPprofStream *stream, const PlStackFrame *innermost)
{
    Pprof__Location location = PPROF__LOCATION__INIT;
    if ((location.id = GPOINTER_TO_UINT(g_hash_table_lookup(stream->locations_of_frames, innermost))))
        return location.id;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) key = g_string_new(NULL);
    for (const PlStackFrame *frame = innermost; frame; frame = frame->is_inlined ? frame->caller : NULL) {
        Pprof__Line *line = line_of(stream, frame);
        g_ptr_array_add(lines, line);
        g_string_append_printf(key, "%" G_GUINT64_FORMAT ":%" G_GINT64_FORMAT " ", line->function,
                               line->line);
    }
    if (claim_id(stream->location_ids, key->str, &location.id)) {
        location.mapping = PL_PPROF_MAPPING;
        location.n_lines = lines->len;
        location.lines = (Pprof__Line **)lines->pdata;
        Pprof__Profile part = PPROF__PROFILE__INIT;
        part.n_locations = 1;
        part.locations = (Pprof__Location *[]){ &location };
        pl_pprof_put(stream, &part);
    }
    g_hash_table_insert(stream->locations_of_frames, (gpointer)innermost, GUINT_TO_POINTER(location.id));
    return location.id;
}

GArray *pl_pprof_stack(PlPprofStream *stream, const PlStackFrame *frame)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (; frame; frame = frame->caller) {
        uint64_t id = location_of(stream, frame);
        g_array_append_val(ids, id);
        while (frame->is_inlined)
            frame = frame->caller;
    }
    return ids;
}
