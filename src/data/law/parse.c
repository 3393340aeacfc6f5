/* A file as lines: the version, comments, and where each contract starts and ends. */
#include "data/law/parse.h"

#include "base/error.h"
#include "base/text.h"
#include "data/law/parse_parts.h"

#include <string.h>

typedef struct {
    PlLawFile *file;
    PlParser parser;
    glong margin;      /* The indentation of the first line, which deeper lines continue; -1 before it. */
    GString *comments; /* Those read since the last line that was not one. */
    GString *source;   /* The lines of the open contract. */
    GHashTable *lines; /* "function.metric" of each law, to the line that it starts on. */
} FileReader;

void pl_law_file_free(PlLawFile *file)
{
    if (!file)
        return;
    g_ptr_array_unref(file->contracts);
    g_ptr_array_unref(file->totals);
    g_free(file->head);
    g_free(file->tail);
    g_free(file);
}

/* Empties @text and returns what it held, or NULL for nothing. */
static char *drain(GString *text)
{
    char *held = text->len ? g_strdup(text->str) : NULL;
    g_string_truncate(text, 0);
    return held;
}

static gboolean close_contract(FileReader *reader)
{
    PlParser *parser = &reader->parser;
    if (!parser->contract)
        return TRUE;
    if (parser->totals) {
        g_ptr_array_add(reader->file->totals, parser->totals);
        pl_contract_free(parser->contract);
    } else if (pl_parse_finish_contract(parser)) {
        parser->contract->source = drain(reader->source);
        g_ptr_array_add(reader->file->contracts, parser->contract);
    } else {
        return FALSE;
    }
    *parser = (PlParser){ .scanner = parser->scanner };
    return TRUE;
}

static gboolean open_contract(FileReader *reader)
{
    PlParser *parser = &reader->parser;
    const char *place = parser->scanner.at;
    if (!close_contract(reader) || !pl_parse_first_line(parser))
        return FALSE;
    PlContract *contract = parser->contract;
    if (parser->totals)
        return !pl_totals_of_metric(reader->file->totals, parser->totals->metric) ||
               pl_scan_fail(&parser->scanner, place, "expected the totals of a metric only once");
    contract->comments = drain(reader->comments);
    if (contract->kind != PL_CONTRACT_LAW)
        return TRUE;
    char *subject = pl_subject_source(contract->law->function, contract->law->metric);
    guint first = GPOINTER_TO_UINT(g_hash_table_lookup(reader->lines, subject));
    g_hash_table_insert(reader->lines, subject, GUINT_TO_POINTER(contract->line));
    return !first ||
           pl_scan_fail(&parser->scanner, place,
                        "expected one law for a function and metric, but line %u has another", first);
}

static gboolean read_version(PlScanner *scanner)
{
    const char *place = scanner->at;
    double version = 0;
    if (!pl_scan_number(scanner, &version))
        return FALSE;
    return (version >= 1 && version <= PL_LAW_FILE_VERSION && version == (int)version) ||
           pl_scan_fail(scanner, place, "expected version 1 to %d; a later version needs a newer perflaw",
                        PL_LAW_FILE_VERSION);
}

static gboolean read_line(FileReader *reader)
{
    PlScanner *scanner = &reader->parser.scanner;
    if (pl_scan_at_end(scanner)) {
        if (*scanner->at)
            g_string_append_printf(reader->comments, "%s\n", scanner->line);
        return TRUE;
    }
    glong indent = g_utf8_pointer_to_offset(scanner->line, scanner->at);
    gboolean first = reader->margin < 0;
    if (first)
        reader->margin = indent;
    PlScanner ahead = *scanner;
    if (first && pl_scan_keyword(&ahead, "version") && g_ascii_isdigit(*pl_scan_peek(&ahead))) {
        *scanner = ahead;
        reader->file->head = drain(reader->comments);
        if (!read_version(scanner))
            return FALSE;
    } else {
        gboolean continues = indent > reader->margin && reader->parser.contract;
        if (!continues)
            reader->margin = indent;
        if (!(continues ? pl_parse_indented_line(&reader->parser) : open_contract(reader)))
            return FALSE;
        /* Totals are always replaced, so comments among them wait for what follows. */
        if (!reader->parser.totals) {
            g_string_append_printf(reader->source, "%s%s\n", reader->comments->str,
                                   g_utf8_offset_to_pointer(scanner->line, reader->margin));
            g_string_truncate(reader->comments, 0);
        }
    }
    return pl_scan_at_end(scanner) || pl_scan_expected(scanner, "the end of the line");
}

/* Cuts @text into lines in place. @bad is its first byte that is not text, or NULL. */
static gboolean read_lines(FileReader *reader, char *text, const char *bad)
{
    PlScanner *scanner = &reader->parser.scanner;
    for (char *next = text; next;) {
        scanner->line = scanner->at = next;
        scanner->line_number++;
        char *end = next + strcspn(next, "\r\n");
        next = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
        *end = '\0';
        if (end == bad)
            return pl_scan_fail(scanner, bad,
                                "expected text in UTF-8; if this is a law file, save it as that");
        if (!read_line(reader))
            return FALSE;
    }
    reader->file->tail = drain(reader->comments);
    return close_contract(reader);
}

PlLawFile *pl_law_file_parse(const char *name, const char *text, size_t length, GError **error)
{
    if (length > PL_LAW_FILE_MAX_BYTES) {
        pl_fail(error, "%s: a law file may hold at most %d MiB", name, PL_LAW_FILE_MAX_BYTES >> 20);
        return NULL;
    }
    const char *valid_end = text;
    gboolean valid = g_utf8_validate_len(text, length, &valid_end);
    g_autofree char *copy = g_strndup(text, (size_t)(valid_end - text));

    g_autoptr(PlLawFile) file = g_new0(PlLawFile, 1);
    file->contracts = pl_contract_array_new();
    file->totals = pl_totals_array_new();
    g_autoptr(GString) comments = g_string_new(NULL);
    g_autoptr(GString) source = g_string_new(NULL);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FileReader reader = {
        file, { .scanner = { .file = name, .error = error } }, -1, comments, source, lines
    };
    char *start = copy + pl_byte_order_mark_length(text, length);
    gboolean good = read_lines(&reader, start, valid ? NULL : copy + (valid_end - text));
    pl_contract_free(reader.parser.contract);
    pl_totals_free(reader.parser.totals);
    return good ? g_steal_pointer(&file) : NULL;
}

gboolean pl_parse_quantity(const char *text, const char *unit, double *value, GError **error)
{
    g_autofree char *line = g_utf8_make_valid(text, -1);
    g_autoptr(PlContract) contract =
        pl_contract_new(PL_CONTRACT_LAW, pl_law_new("", "", &(PlDescriptor){ .unit = unit }));
    PlParser parser = { { .line = line, .at = line, .error = error }, contract, .unit_known = TRUE };
    return pl_parse_cost(&parser, value) &&
           (!*pl_scan_peek(&parser.scanner) || pl_scan_expected(&parser.scanner, "nothing after the number"));
}

gboolean pl_parse_percent(const char *text, double *share, GError **error)
{
    g_autofree char *line = g_utf8_make_valid(text, -1);
    PlScanner scanner = { .line = line, .at = line };
    return (pl_scan_percent(&scanner, share) && !*pl_scan_peek(&scanner)) ||
           pl_fail(error, "expected a percentage such as 10%%, found '%s'", line);
}
