#include "law/scan.h"

#include "base/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How much of a line an error message shows on each side of the fault, in characters. */
enum { CONTEXT_BEFORE = 70, CONTEXT_AFTER = 30, FOUND_LENGTH = 24 };
enum { GREATEST_EXPONENT = 9999, PERCENT_EXPONENT = -2 };

/* Decimal prefixes move the decimal point before the number is converted, so that 2.1ms is exactly 2.1e6ns.
 */
static const struct {
    const char *name, *base;
    int exponent;
    double factor;
} units[] = {
    { "ns", "ns", 0, 1 },      { "us", "ns", 3, 1 },      { "μs", "ns", 3, 1 },      { "ms", "ns", 6, 1 },
    { "s", "ns", 9, 1 },       { "sec", "ns", 9, 1 },     { "min", "ns", 9, 60 },    { "b", "B", 0, 1 },
    { "bytes", "B", 0, 1 },    { "kb", "B", 3, 1 },       { "mb", "B", 6, 1 },       { "gb", "B", 9, 1 },
    { "kib", "B", 0, 0x1p10 }, { "mib", "B", 0, 0x1p20 }, { "gib", "B", 0, 0x1p30 },
};

static gboolean is_space(const char *text)
{
    return g_unichar_isspace(g_utf8_get_char(text));
}

static gboolean starts_word(const char *text)
{
    return g_unichar_isalpha(g_utf8_get_char(text)) || *text == '_' || *text == '$';
}

static const char *word_end(const char *text)
{
    while (starts_word(text) || g_ascii_isdigit(*text))
        text = g_utf8_next_char(text);
    return text;
}

const char *pl_scan_peek(PlScanner *scanner)
{
    while (is_space(scanner->at))
        scanner->at = g_utf8_next_char(scanner->at);
    return scanner->at;
}

gboolean pl_scan_at_end(PlScanner *scanner)
{
    return !*pl_scan_peek(scanner) || *scanner->at == '#';
}

gboolean pl_scan_symbol(PlScanner *scanner, const char *symbol)
{
    size_t length = strlen(symbol);
    if (g_ascii_strncasecmp(pl_scan_peek(scanner), symbol, length) != 0)
        return FALSE;
    scanner->at += length;
    return TRUE;
}

gboolean pl_scan_keyword(PlScanner *scanner, const char *word)
{
    const char *start = pl_scan_peek(scanner);
    return (size_t)(word_end(start) - start) == strlen(word) && pl_scan_symbol(scanner, word);
}

/* Up to @limit characters of @text, with spaces for those that would upset a terminal or the caret. */
static void append_excerpt(GString *message, const char *text, glong limit)
{
    for (; *text && limit > 0; text = g_utf8_next_char(text), limit--) {
        gunichar each = g_utf8_get_char(text);
        g_string_append_unichar(message, g_unichar_isprint(each) ? each : ' ');
    }
}

gboolean pl_scan_fail(PlScanner *scanner, const char *place, const char *format, ...)
{
    glong column = g_utf8_pointer_to_offset(scanner->line, place), before = MIN(column, CONTEXT_BEFORE);
    g_autoptr(GString) message = g_string_new(NULL);
    if (scanner->file)
        g_string_printf(message, "%s:%u:%ld: ", scanner->file, scanner->line_number, column + 1);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    if (scanner->file) {
        g_string_append(message, "\n    ");
        append_excerpt(message, g_utf8_offset_to_pointer(place, -before), before + CONTEXT_AFTER);
        g_string_append_printf(message, "\n    %*s^", (int)before, "");
    }
    return pl_fail(scanner->error, "%s", message->str);
}

gboolean pl_scan_expected(PlScanner *scanner, const char *what)
{
    if (pl_scan_at_end(scanner))
        return pl_scan_fail(scanner, scanner->at, "expected %s, found the end of the line", what);
    g_autoptr(GString) found = g_string_new(NULL);
    glong length = g_utf8_strlen(scanner->at, (gssize)strcspn(scanner->at, " \t"));
    append_excerpt(found, scanner->at, MIN(length, FOUND_LENGTH));
    return pl_scan_fail(scanner, scanner->at, "expected %s, found '%s'", what, found->str);
}

gboolean pl_scan_require(PlScanner *scanner, const char *symbol)
{
    if (pl_scan_symbol(scanner, symbol))
        return TRUE;
    g_autofree char *what = g_strdup_printf("'%s'", symbol);
    return pl_scan_expected(scanner, what);
}

/* A number as typed: its digits, with their sign and point, and its power of ten. */
typedef struct {
    const char *start, *digits_end, *end;
    long exponent;
} Numeral;

static const char *digits_end(const char *text)
{
    return text + strspn(text, "0123456789");
}

static const char *after_sign(const char *text)
{
    return text + (*text == '-' || *text == '+');
}

static gboolean find_numeral(const char *start, Numeral *numeral)
{
    const char *first = after_sign(start), *end = digits_end(first);
    if (end[0] == '.' && g_ascii_isdigit(end[1]))
        end = digits_end(end + 1);
    *numeral = (Numeral){ start, end, end, 0 };
    if (end == first)
        return FALSE;
    if (g_ascii_tolower(*end) == 'e' && g_ascii_isdigit(*after_sign(end + 1))) {
        long exponent = strtol(end + 1, NULL, 10);
        numeral->exponent = CLAMP(exponent, -GREATEST_EXPONENT, GREATEST_EXPONENT);
        numeral->end = digits_end(after_sign(end + 1));
    }
    return TRUE;
}

static gboolean take_numeral(PlScanner *scanner, Numeral *numeral, const char *what)
{
    if (!find_numeral(pl_scan_peek(scanner), numeral))
        return pl_scan_expected(scanner, what);
    scanner->at = numeral->end;
    return TRUE;
}

static gboolean convert(PlScanner *scanner, Numeral numeral, int exponent, double factor, double *value)
{
    g_autofree char *text = g_strdup_printf("%.*se%ld", (int)(numeral.digits_end - numeral.start),
                                            numeral.start, numeral.exponent + exponent);
    *value = factor * g_ascii_strtod(text, NULL);
    return isfinite(*value) || pl_scan_fail(scanner, numeral.start, "expected a number below 1e308");
}

gboolean pl_scan_at_number(PlScanner *scanner)
{
    Numeral numeral;
    return find_numeral(pl_scan_peek(scanner), &numeral);
}

gboolean pl_scan_at_percent(PlScanner *scanner)
{
    Numeral numeral;
    return find_numeral(pl_scan_peek(scanner), &numeral) && numeral.end[strspn(numeral.end, " ")] == '%';
}

gboolean pl_scan_number(PlScanner *scanner, double *value)
{
    Numeral numeral;
    return take_numeral(scanner, &numeral, "a number") && convert(scanner, numeral, 0, 1, value);
}

gboolean pl_scan_percentile(PlScanner *scanner, double *share)
{
    Numeral numeral;
    return take_numeral(scanner, &numeral, "a percentage") &&
           convert(scanner, numeral, PERCENT_EXPONENT, 1, share);
}

gboolean pl_scan_percent(PlScanner *scanner, double *share)
{
    return pl_scan_percentile(scanner, share) && pl_scan_require(scanner, "%");
}

gboolean pl_scan_quantity(PlScanner *scanner, double *value, const char **unit)
{
    Numeral numeral;
    if (!take_numeral(scanner, &numeral, "a number"))
        return FALSE;
    if (numeral.end[0] == ',' && g_ascii_isdigit(numeral.end[1]))
        return pl_scan_fail(scanner, numeral.end, "expected a number without commas, as in 1500 or 1.5");
    const char *start = pl_scan_peek(scanner), *end = word_end(start);
    g_autofree char *word = g_utf8_casefold(start, end - start); /* Also turns the micro sign into mu. */
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(word, units[i].name)) {
            scanner->at = end;
            *unit = units[i].base;
            return convert(scanner, numeral, units[i].exponent, units[i].factor, value);
        }
    }
    if (start == numeral.end && end != start)
        return pl_scan_expected(scanner, "a unit (ns, us, ms, s, B, kB, MB, GB, KiB, MiB, GiB) or '*'");
    *unit = "";
    return convert(scanner, numeral, 0, 1, value);
}

/* Past the bracket that closes the one at @text; NULL if none does. */
static const char *group_end(const char *text)
{
    for (size_t depth = 0; *text && *text != '"'; text++) {
        if (*text == '(' || *text == '[')
            depth++;
        else if ((*text == ')' || *text == ']') && --depth == 0)
            return text + 1;
    }
    return NULL;
}

/* Past "((Type *)name)"; NULL if @text starts with something else, such as a sum in brackets. */
static const char *cast_end(const char *text)
{
    if (!g_str_has_prefix(text, "((") || !starts_word(text + 2))
        return NULL;
    const char *type_end = group_end(text + 1);
    return type_end && type_end[-2] == '*' ? group_end(text) : NULL;
}

size_t pl_bare_name_length(const char *text)
{
    const char *at = text + strspn(text, "*");
    if (g_str_has_prefix(at, "::"))
        at += 2;
    at = starts_word(at) ? word_end(at) : cast_end(at);
    if (!at)
        return 0;
    for (const char *next = at; next; at = next ? next : at) {
        if (*at == '(' || *at == '[')
            next = group_end(at);
        else if (*at == '.' && word_end(at + 1) != at + 1)
            next = word_end(at + 1);
        else
            next = g_str_has_prefix(at, "::") && starts_word(at + 2) ? word_end(at + 2) : NULL;
    }
    return (size_t)(at - text);
}

static char *scan_quoted(PlScanner *scanner)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = scanner->at + 1; *at; at++) {
        if (*at == '"') {
            scanner->at = at + 1;
            return g_strdup(text->str);
        }
        if (*at != '\\') {
            g_string_append_c(text, *at);
        } else if (at[1] == '"' || at[1] == '\\') {
            g_string_append_c(text, *++at);
        } else if (at[1] == 'x' && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3])) {
            g_string_append_c(text, (char)(g_ascii_xdigit_value(at[2]) << 4 | g_ascii_xdigit_value(at[3])));
            at += 3;
        } else {
            pl_scan_fail(scanner, at, "expected \\\", \\\\ or a byte such as \\x0a");
            return NULL;
        }
    }
    pl_scan_fail(scanner, scanner->at, "expected a closing '\"' for this one");
    return NULL;
}

static char *take(PlScanner *scanner, size_t length)
{
    scanner->at += length;
    return g_strndup(scanner->at - length, length);
}

char *pl_scan_name(PlScanner *scanner, const char *what)
{
    if (*pl_scan_peek(scanner) == '"')
        return scan_quoted(scanner);
    size_t length = pl_bare_name_length(scanner->at);
    if (length)
        return take(scanner, length);
    pl_scan_expected(scanner, what);
    return NULL;
}

char *pl_scan_text(PlScanner *scanner)
{
    return *pl_scan_peek(scanner) == '"' ? scan_quoted(scanner)
                                         : g_strchomp(take(scanner, strlen(scanner->at)));
}

/* A function's name can hold dots, spaces and operators, so its end is found by what must follow it. */
static const char *find_metric_dot(const char *text)
{
    for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *end = word_end(dot + 1);
        gboolean ends = !*end || is_space(end) || strchr("<=>:#", *end) || g_str_has_prefix(end, "≤");
        if (dot > text && (dot[1] == '"' || (starts_word(dot + 1) && ends)))
            return dot;
    }
    return NULL;
}

gboolean pl_scan_subject(PlScanner *scanner, char **function, char **metric)
{
    const char *start = pl_scan_peek(scanner), *dot = find_metric_dot(start);
    if (*start != '"' && !dot)
        return pl_scan_expected(scanner,
                                "FUNCTION.METRIC, as in sort.time (a law's other lines are indented)");
    *function = *start == '"' ? scan_quoted(scanner) : take(scanner, (size_t)(dot - start));
    if (!*function || !pl_scan_require(scanner, "."))
        return FALSE;
    if (*scanner->at != '"' && !starts_word(scanner->at))
        return pl_scan_expected(scanner, "a metric, such as time");
    *metric = *scanner->at == '"' ? scan_quoted(scanner)
                                  : take(scanner, (size_t)(word_end(scanner->at) - scanner->at));
    return *metric != NULL;
}

/* The length of the printable character at @text; 0 if there is none. */
static size_t printable_length(const char *text)
{
    gunichar each = g_utf8_get_char_validated(text, -1);
    return g_unichar_validate(each) && g_unichar_isprint(each) ? (size_t)(g_utf8_next_char(text) - text) : 0;
}

static char *quoted(const char *text)
{
    GString *source = g_string_new("\"");
    while (*text) {
        size_t length = printable_length(text);
        if (*text == '"' || *text == '\\')
            g_string_append_c(source, '\\');
        if (length)
            g_string_append_len(source, text, (gssize)length);
        else
            g_string_append_printf(source, "\\x%02x", (guchar)*text);
        text += MAX(length, 1);
    }
    return g_string_free(g_string_append_c(source, '"'), FALSE);
}

/* Whether @text can be seen in full, with no doubt about where it starts and ends. */
static gboolean is_plain(const char *text)
{
    const char *end = text;
    while (printable_length(end))
        end += printable_length(end);
    return !*end && end > text && !is_space(text) && !strchr("\"#", *text) && end[-1] != ' ';
}

char *pl_name_source(const char *name)
{
    static const char *const operators[] = { "log", "log2", "ln", "lg", "log10", "sqrt", NULL };
    if (!is_plain(name) || pl_bare_name_length(name) != strlen(name))
        return quoted(name);
    g_autofree char *first = g_ascii_strdown(name, word_end(name) - name);
    return g_strv_contains(operators, first) ? quoted(name) : g_strdup(name);
}

char *pl_text_source(const char *text)
{
    return is_plain(text) ? g_strdup(text) : quoted(text);
}

char *pl_subject_source(const char *function, const char *metric)
{
    gboolean one_word = is_plain(metric) && starts_word(metric) && !*word_end(metric);
    g_autofree char *last = one_word ? g_strdup(metric) : quoted(metric);
    g_autofree char *bare = g_strconcat(function, ".", last, NULL);
    gboolean like_version = g_ascii_strncasecmp(function, "version", strlen("version")) == 0 &&
                            is_plain(function) && is_space(function + strlen("version"));
    if (is_plain(function) && !like_version && find_metric_dot(bare) == bare + strlen(function))
        return g_steal_pointer(&bare);
    g_autofree char *first = quoted(function);
    return g_strconcat(first, ".", last, NULL);
}
