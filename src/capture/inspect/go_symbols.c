#include "capture/inspect/go_symbols.h"

#include <string.h>

static const uint32_t GO_1_18 = 0xfffffff0, GO_1_20 = 0xfffffff1;

/* Offsets are from its own start. */
typedef struct {
    uint32_t version, sizes;
    uint64_t function_count, file_count;
    uint64_t text; /* 0 if the loader fills it in, or the version has given it up */
    uint64_t names, units, files, lines, functions;
} Header;

typedef struct {
    uint32_t start, record;
} Row;

/* NULL unless it ends within the file. */
static const char *text_at(const PlImage *image, uint64_t address)
{
    const PlSegment *segment = pl_image_segment(image, address);
    const char *text = segment ? (const char *)segment->bytes + (address - segment->range.start) : NULL;
    return text && memchr(text, 0, segment->range.end - address) && g_utf8_validate(text, -1, NULL) ? text
                                                                                                    : NULL;
}

GArray *pl_go_functions(const PlImage *image, uint64_t address, uint64_t text)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(PlGoFunction));
    Header header;
    if (!pl_image_read(image, address, &header, sizeof header) ||
        (header.version != GO_1_18 && header.version != GO_1_20))
        return functions;
    text = header.text ? header.text : text;
    uint64_t table = address + header.functions;
    for (uint64_t i = 0; i < header.function_count; i++) {
        Row rows[2]; /* The next one, of which there is always one, tells where it ends. */
        uint32_t name;
        if (!pl_image_read(image, table + i * sizeof(Row), rows, sizeof rows) ||
            rows[1].start < rows[0].start ||
            !pl_image_read(image, table + rows[0].record + sizeof(uint32_t), &name, sizeof name))
            break;
        PlGoFunction function = { text_at(image, address + header.names + name),
                                  { text + rows[0].start, text + rows[1].start } };
        if (function.name && *function.name)
            g_array_append_val(functions, function);
    }
    return functions;
}
