/* Names, bare or in quotes: reading them, and writing them so that they read back. */
#include "data/law/scan.h"

#include <string.h>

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
    if (!g_str_has_prefix(text, "((") || !pl_starts_word(text + 2))
        return NULL;
    const char *type_end = group_end(text + 1);
    return type_end && type_end[-2] == '*' ? group_end(text) : NULL;
}

size_t pl_bare_name_length(const char *text)
{
    const char *at = text + strspn(text, "*");
    if (g_str_has_prefix(at, "::"))
        at += 2;
    at = pl_starts_word(at) ? pl_word_end(at) : cast_end(at);
    if (!at)
        return 0;
    for (const char *next = at; next; at = next ? next : at) {
        if (*at == '(' || *at == '[')
            next = group_end(at);
        else if (*at == '.' && pl_word_end(at + 1) != at + 1)
            next = pl_word_end(at + 1);
        else
            next = g_str_has_prefix(at, "::") && pl_starts_word(at + 2) ? pl_word_end(at + 2) : NULL;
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
        const char *end = pl_word_end(dot + 1);
        gboolean ends = !*end || pl_is_space(end) || strchr("<=>:#", *end) || g_str_has_prefix(end, "≤");
        if (dot > text && (dot[1] == '"' || (pl_starts_word(dot + 1) && ends)))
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
    if (*scanner->at != '"' && !pl_starts_word(scanner->at))
        return pl_scan_expected(scanner, "a metric, such as time");
    *metric = *scanner->at == '"' ? scan_quoted(scanner)
                                  : take(scanner, (size_t)(pl_word_end(scanner->at) - scanner->at));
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
    return !*end && end > text && !pl_is_space(text) && !strchr("\"#", *text) && end[-1] != ' ';
}

char *pl_name_source(const char *name)
{
    static const char *const operators[] = { "log", "log2", "ln", "lg", "log10", "sqrt", NULL };
    if (!is_plain(name) || pl_bare_name_length(name) != strlen(name))
        return quoted(name);
    g_autofree char *first = g_ascii_strdown(name, pl_word_end(name) - name);
    gboolean like_min = g_str_equal(first, "min") && name[strlen(first)] == '(';
    return like_min || g_strv_contains(operators, first) ? quoted(name) : g_strdup(name);
}

char *pl_text_source(const char *text)
{
    return is_plain(text) ? g_strdup(text) : quoted(text);
}

char *pl_subject_source(const char *function, const char *metric)
{
    gboolean one_word = is_plain(metric) && pl_starts_word(metric) && !*pl_word_end(metric);
    g_autofree char *last = one_word ? g_strdup(metric) : quoted(metric);
    g_autofree char *bare = g_strconcat(function, ".", last, NULL);
    gboolean like_version = g_ascii_strncasecmp(function, "version", strlen("version")) == 0 &&
                            is_plain(function) && pl_is_space(function + strlen("version"));
    if (is_plain(function) && !like_version && find_metric_dot(bare) == bare + strlen(function))
        return g_steal_pointer(&bare);
    g_autofree char *first = quoted(function);
    return g_strconcat(first, ".", last, NULL);
}
