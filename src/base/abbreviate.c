#include "base/abbreviate.h"

#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

typedef struct {
    const char *start, *end;
} Span;

/* What stands between two "::". */
typedef struct {
    Span word;       /* `sort`, `operator<`, `{lambda(int)#1}` or `<T as Trait>` */
    Span arguments;  /* with their brackets */
    Span parameters; /* with their brackets and qualifiers */
} Part;

struct PlSplitName {
    Span prefix; /* "virtual thunk to " */
    GArray *parts;
    const char *suffix;
};

static gboolean is_word_letter(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_' || letter == '$' || (guchar)letter >= 0x80;
}

static const char *word_end(const char *at)
{
    while (is_word_letter(*at))
        at++;
    return at;
}

static const char *past(const char *at, const char *text)
{
    return *at == *text && g_str_has_prefix(at, text) ? at + strlen(text) : at;
}

static gboolean is_operator(const char *at)
{
    return past(at, "operator") != at && word_end(at) == past(at, "operator");
}

/* Past a word, an operator with its signs, an arrow or else one character: none of them is a bracket that
 * opens or closes anything. */
static const char *token_end(const char *at)
{
    if (is_operator(at)) {
        const char *signs = word_end(at);
        if (past(signs, "()") != signs || past(signs, "[]") != signs)
            return signs + 2;
        /* A later "<" opens template arguments. */
        const char *rest = past(past(signs, "<"), "<");
        return *signs == ',' ? signs + 1 : rest + strspn(rest, ">=!+-*/%^&|~");
    }
    /* Rust's older mangling spells an arrow ".>". */
    if ((*at == '-' || *at == '.') && at[1] == '>' && (*at == '-' || at[2] == ' '))
        return at + 2;
    return is_word_letter(*at) ? word_end(at) : at + 1;
}

static gboolean opens_group(char letter)
{
    return letter == '<' || letter == '(' || letter == '[' || letter == '{';
}

/* Past the bracket that closes the one at @at, or else @end. Within other brackets, < and > may compare. */
static const char *group_end(const char *at, const char *end)
{
    for (int angles = 0, others = 0; at < end;) {
        if (*at == '<' || *at == '>')
            angles += others ? 0 : *at == '<' ? 1 : -1;
        else
            others += opens_group(*at) - (*at == ')' || *at == ']' || *at == '}');
        at = token_end(at);
        if (angles <= 0 && others <= 0)
            break;
    }
    return MIN(at, end);
}

/* The first @text in @span that no bracket encloses, or else its end. */
static const char *find_outside_groups(Span span, const char *text)
{
    const char *at = span.start;
    while (at < span.end && past(at, text) == at)
        at = opens_group(*at) ? group_end(at, span.end) : token_end(at);
    return MIN(at, span.end);
}

static const char *qualifiers_end(const char *at)
{
    return past(past(past(past(at, " const"), " volatile"), " &"), "&");
}

static Span inside(Span group)
{
    return (Span){ group.start + 1, MAX(group.start + 1, group.end - 1) };
}

static const char *part_word_end(const char *at, const char *end)
{
    if (*at == '<' || *at == '{')
        return group_end(at, end);
    if (!is_operator(at))
        return word_end(past(at, "~"));
    if (token_end(at) != word_end(at))
        return token_end(at);
    /* A conversion, `new`, `delete` or a literal. */
    return MIN(find_outside_groups((Span){ at, end }, "("), find_outside_groups((Span){ at, end }, "."));
}

static const char *read_part(const char *at, const char *end, Part *part)
{
    part->word = (Span){ at, part_word_end(at, end) };
    at = part->word.end;
    /* As in `operator< <int>` and Rust's `f::<T>`. */
    if (past(at, " <") != at || (past(at, "::<") != at && past(at, "::<impl ") == at))
        at = strchr(at, '<');
    part->arguments = (Span){ at, *at == '<' ? group_end(at, end) : at };
    at = part->arguments.end;
    part->parameters = (Span){ at, *at == '(' ? qualifiers_end(group_end(at, end)) : at };
    return part->parameters.end;
}

static const char *prefix_end(const char *name)
{
    static const char *const prefixes[] = { "non-virtual thunk to ", "virtual thunk to ",
                                            "covariant return thunk to ", "transaction clone for " };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name = past(name, prefixes[i]);
    return name;
}

PlSplitName *pl_split_name_new(const char *name)
{
    g_autoptr(PlSplitName) split = g_new0(PlSplitName, 1);
    split->prefix = (Span){ name, prefix_end(name) };
    split->parts = g_array_new(FALSE, FALSE, sizeof(Part));
    const char *at = split->prefix.end, *end = name + strlen(name);
    for (;; at += strlen("::")) {
        Part part;
        at = read_part(past(at, ANONYMOUS), end, &part);
        if (part.word.start == part.word.end)
            return NULL;
        g_array_append_val(split->parts, part);
        if (past(at, "::") == at)
            break;
    }
    split->suffix = at;
    return !*at || *at == '.' || *at == '@' ? g_steal_pointer(&split) : NULL;
}

void pl_split_name_free(PlSplitName *name)
{
    if (name)
        g_array_unref(name->parts);
    g_free(name);
}

static void put_span(GString *text, Span span)
{
    g_string_append_len(text, span.start, span.end - span.start);
}

/* `{lambda(int)#1}` is told apart by its number alone. */
static void put_braces(GString *text, Span braces)
{
    const char *parameters = memchr(braces.start, '(', (size_t)(braces.end - braces.start));
    put_span(text, (Span){ braces.start, parameters ? parameters : braces.end });
    if (parameters)
        put_span(text, (Span){ group_end(parameters, braces.end), braces.end });
}

static void put_list(GString *text, Span group, guint count, int nesting);

/* Without scopes, but for the function around a lambda, and with @nesting levels of template arguments. */
static void put_type(GString *text, Span type, int nesting)
{
    gsize path_start = text->len;
    for (const char *at = type.start, *next; at < type.end; at = next) {
        next = opens_group(*at) ? group_end(at, type.end) : MIN(token_end(at), type.end);
        if (past(at, "::") != at) {
            next = at + strlen("::");
            if (*next == '{' || *next == '*')
                g_string_append(text, "::");
            else
                g_string_truncate(text, path_start);
        } else if (*at == '(' && past(qualifiers_end(next), "::") != qualifiers_end(next)) {
            next = qualifiers_end(next);
        } else if (*at == '{') {
            put_braces(text, (Span){ at, next });
        } else if (opens_group(*at)) {
            if (nesting > (*at == '<' ? 0 : -2))
                put_list(text, (Span){ at, next }, G_MAXUINT, nesting - 1);
        } else {
            put_span(text, (Span){ at, next });
            path_start = is_word_letter(*at) ? path_start : text->len;
        }
    }
}

/* Template arguments that the source seldom spells out. */
static gboolean is_default_argument(const char *at)
{
    static const char *const defaults[] = { "std::allocator<",      "std::char_traits<",
                                            "std::default_delete<", "std::equal_to<",
                                            "std::hash<",           "std::less<",
                                            "alloc::alloc::Global" };
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (past(at, defaults[i]) != at)
            return TRUE;
    return FALSE;
}

/* The first @count types in the brackets of @group. */
static void put_list(GString *text, Span group, guint count, int nesting)
{
    Span rest = inside(group);
    g_string_append_c(text, *group.start);
    for (guint done = 0; rest.start < rest.end && done <= count;) {
        Span type = { rest.start, find_outside_groups(rest, ",") };
        rest.start = type.end < rest.end ? past(type.end + 1, " ") : rest.end;
        while (type.end > type.start && type.end[-1] == ' ')
            type.end--;
        if (done && *group.start == '<' && is_default_argument(type.start))
            continue;
        g_string_append(text, done ? ", " : "");
        if (done++ < count)
            put_type(text, type, nesting);
        else
            g_string_append(text, "...");
    }
    g_string_append_c(text, *group.start == '<' ? '>' : *group.start == '(' ? ')' : ']');
}

/* Rust's `<T as Trait>`, `<impl Trait for T>` and `<T>`. The trait counts as an argument. */
static void put_implementation(GString *text, Span group, PlNameDetail detail)
{
    Span all = inside(group);
    all.start = past(all.start, "impl ");
    const char *after_trait = find_outside_groups(all, " for ");
    if (detail.arguments)
        put_list(text, group, 1, (int)detail.nesting + (detail.arguments > 1));
    else if (after_trait < all.end)
        put_type(text, (Span){ past(after_trait, " for "), all.end }, 0);
    else
        put_type(text, (Span){ all.start, find_outside_groups(all, " as ") }, 0);
}

static void put_part(GString *text, const Part *part, PlNameDetail detail)
{
    const char *start = part->word.start;
    if (*start == '<') {
        put_implementation(text, part->word, detail);
    } else if (*start == '{') {
        put_braces(text, part->word);
    } else if (past(start, "operator ") != start) {
        g_string_append(text, "operator ");
        put_type(text, (Span){ past(start, "operator "), part->word.end }, (int)detail.nesting);
    } else {
        put_span(text, part->word);
    }
    if (detail.arguments && part->arguments.start < part->arguments.end) {
        g_string_append(text, part->word.end[-1] == '<' ? " " : "");
        put_list(text, part->arguments, detail.arguments, (int)detail.nesting);
    }
    if (detail.parameters && part->parameters.start < part->parameters.end) {
        const char *qualifiers = group_end(part->parameters.start, part->parameters.end);
        put_list(text, (Span){ part->parameters.start, qualifiers }, G_MAXUINT, (int)detail.nesting);
        put_span(text, (Span){ qualifiers, part->parameters.end });
    }
}

/* A lambda and its call operator say nothing of where they are. */
static gboolean is_named(const Part *parts, guint index)
{
    return *parts[index].word.start != '{' && !(index && *parts[index - 1].word.start == '{');
}

char *pl_abbreviate(const PlSplitName *name, PlNameDetail detail, const char *mark)
{
    const Part *parts = &g_array_index(name->parts, Part, 0);
    guint first = name->parts->len;
    for (guint named = 0; first > 0 && named < detail.scopes;)
        named += is_named(parts, --first);
    GString *text = g_string_new(NULL);
    put_span(text, name->prefix);
    for (guint i = first; i < name->parts->len; i++) {
        g_string_append(text, i > first ? "::" : "");
        put_part(text, &parts[i], detail);
    }
    g_string_append(text, mark);
    return g_string_free(g_string_append(text, name->suffix), FALSE);
}
