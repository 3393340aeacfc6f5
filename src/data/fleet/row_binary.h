/* row_binary.h: ClickHouse's RowBinary format. Numbers are little-endian, and a string or an array starts
 * with its length as a base-128 varint. Text in it needs no escaping. */
#pragma once

#include <glib.h>

/** The lowest @size bytes of @value, for an integer, a Date or a DateTime. */
void pl_binary_integer(GString *rows, guint64 value, size_t size);
void pl_binary_double(GString *rows, double value);
void pl_binary_float(GString *rows, float value);
/** Of an array, whose elements follow. */
void pl_binary_length(GString *rows, guint64 length);
/** NULL is the empty string. */
void pl_binary_text(GString *rows, const char *text);
/** An Array(String) of @texts (char *). */
void pl_binary_texts(GString *rows, const GPtrArray *texts);

enum { PL_MOST_NESTED_COLUMNS = 12 };

/** Gathers a Nested column, which is an array for each of its members. */
typedef struct {
    guint length;
    GString *members[PL_MOST_NESTED_COLUMNS];
} PlNested;

/** Where to write the next element of that @member. Member 0 begins an element. */
GString *pl_nested_member(PlNested *nested, guint member);
/** Appends the arrays of the first @members, and leaves @nested empty for another row. */
void pl_nested_flush(PlNested *nested, guint members, GString *rows);
void pl_nested_clear(PlNested *nested);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PlNested, pl_nested_clear)

/** Reads bytes that may be anything. Past their end it gives zeros and empty strings, and is damaged. */
typedef struct {
    const guint8 *next, *end;
    GStringChunk *texts;
    gboolean is_damaged;
} PlAnswer;

guint64 pl_answer_integer(PlAnswer *answer); /**< A UInt64. */
double pl_answer_double(PlAnswer *answer);
/** Never more than the bytes that are left. */
guint pl_answer_length(PlAnswer *answer);
/** Valid UTF-8, which lasts as long as the answer's texts. */
const char *pl_answer_text(PlAnswer *answer);
/** The same, but NULL for the empty string. */
const char *pl_answer_optional_text(PlAnswer *answer);
/** An Array(String). The caller frees the array, which borrows its texts. */
GPtrArray *pl_answer_texts(PlAnswer *answer);
/** The length of a further member of a Nested column, which must be @length. */
void pl_answer_same_length(PlAnswer *answer, guint length);
