#include "data/fleet/row_binary.h"

#include <string.h>

enum { MORE = 0x80 };

void pl_binary_integer(GString *rows, guint64 value, size_t size)
{
    g_string_append_len(rows, (const char *)&value, (gssize)size);
}

void pl_binary_double(GString *rows, double value)
{
    g_string_append_len(rows, (const char *)&value, sizeof value);
}

void pl_binary_float(GString *rows, float value)
{
    g_string_append_len(rows, (const char *)&value, sizeof value);
}

void pl_binary_length(GString *rows, guint64 length)
{
    for (; length >= MORE; length >>= 7)
        g_string_append_c(rows, (char)(length | MORE));
    g_string_append_c(rows, (char)length);
}

void pl_binary_text(GString *rows, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    pl_binary_length(rows, length);
    g_string_append_len(rows, text, (gssize)length);
}

void pl_binary_texts(GString *rows, const GPtrArray *texts)
{
    pl_binary_length(rows, texts->len);
    for (guint i = 0; i < texts->len; i++)
        pl_binary_text(rows, texts->pdata[i]);
}

GString *pl_nested_member(PlNested *nested, guint member)
{
    nested->length += !member;
    if (!nested->members[member])
        nested->members[member] = g_string_new(NULL);
    return nested->members[member];
}

void pl_nested_flush(PlNested *nested, guint members, GString *rows)
{
    for (guint i = 0; i < members; i++) {
        pl_binary_length(rows, nested->length);
        if (nested->length) {
            g_string_append_len(rows, nested->members[i]->str, (gssize)nested->members[i]->len);
            g_string_truncate(nested->members[i], 0);
        }
    }
    nested->length = 0;
}

void pl_nested_clear(PlNested *nested)
{
    for (guint i = 0; i < PL_MOST_NESTED_COLUMNS; i++)
        if (nested->members[i])
            g_string_free(nested->members[i], TRUE);
}

static void take_bytes(PlAnswer *answer, void *value, size_t size)
{
    answer->is_damaged |= (size_t)(answer->end - answer->next) < size;
    if (answer->is_damaged)
        return;
    memcpy(value, answer->next, size);
    answer->next += size;
}

guint64 pl_answer_integer(PlAnswer *answer)
{
    guint64 value = 0;
    take_bytes(answer, &value, sizeof value);
    return value;
}

double pl_answer_double(PlAnswer *answer)
{
    double value = 0;
    take_bytes(answer, &value, sizeof value);
    return value;
}

guint pl_answer_length(PlAnswer *answer)
{
    guint64 length = 0;
    guint8 byte = MORE;
    for (unsigned shift = 0; (byte & MORE) && shift < 28 && !answer->is_damaged; shift += 7) {
        take_bytes(answer, &byte, 1);
        length |= (guint64)(byte & ~MORE) << shift;
    }
    answer->is_damaged |= (byte & MORE) || length > (size_t)(answer->end - answer->next);
    return answer->is_damaged ? 0 : (guint)length;
}

const char *pl_answer_text(PlAnswer *answer)
{
    guint length = pl_answer_length(answer);
    g_autofree char *text = g_utf8_make_valid(length ? (const char *)answer->next : "", length);
    answer->next += length;
    return g_string_chunk_insert_const(answer->texts, text);
}

const char *pl_answer_optional_text(PlAnswer *answer)
{
    const char *text = pl_answer_text(answer);
    return *text ? text : NULL;
}

GPtrArray *pl_answer_texts(PlAnswer *answer)
{
    GPtrArray *texts = g_ptr_array_new();
    for (guint left = pl_answer_length(answer); left; left--)
        g_ptr_array_add(texts, (char *)pl_answer_text(answer));
    return texts;
}

void pl_answer_same_length(PlAnswer *answer, guint length)
{
    if (pl_answer_length(answer) != length)
        answer->is_damaged = TRUE;
}
