#include "capture/inspect/path.h"

#include "base/error.h"
#include "capture/inspect/array_descriptors.h"
#include "capture/inspect/dialect.h"
#include "capture/inspect/feature_kinds.h"
#include "capture/inspect/follow.h"
#include "capture/inspect/globals.h"
#include "capture/inspect/live_members.h"

#include <string.h>

enum { MOST_TEXT = 512, MOST_HOPS = 16 };

typedef struct {
    PlPlanBuilder *builder;
    const GArray *parameters;
    const char *rest;
    GError **error;
} Parser;

/* What a path leads to. After a cast it is a pointer to @value, for which DWARF may have no type. */
typedef struct {
    PlValue value;
    gboolean is_cast;
} Operand;

static gboolean skip(Parser *parser, const char *token)
{
    parser->rest += strspn(parser->rest, " \t");
    if (!g_str_has_prefix(parser->rest, token))
        return FALSE;
    parser->rest += strlen(token);
    return TRUE;
}

static gboolean expect(Parser *parser, const char *token)
{
    return skip(parser, token) || pl_fail(parser->error, "expected '%s' before '%s'", token, parser->rest);
}

static char *take_name(Parser *parser, const char *other_letters)
{
    skip(parser, "");
    const char *start = parser->rest;
    while (*parser->rest && (g_ascii_isalnum(*parser->rest) || strchr(other_letters, *parser->rest)))
        parser->rest++;
    return g_strstrip(g_strndup(start, parser->rest - start));
}

/* One step through a pointer or a wrapper. */
static gboolean step_in(Parser *parser, PlValue *value)
{
    return pl_value_follow(parser->builder, value, value) || pl_value_unwrap(parser->builder, value, value);
}

static gboolean dereference(Parser *parser, Operand *operand)
{
    gboolean was_cast = operand->is_cast;
    operand->is_cast = FALSE;
    operand->value.origin |= PL_ORIGIN_FIELD;
    return was_cast || step_in(parser, &operand->value) ||
           pl_fail(parser->error, "what it dereferences is no pointer to data; cast it");
}

/* The fields of a wrapper are passed over while it has a content to look in. */
static gboolean step_to_field(Parser *parser, PlValue *value, const char *name)
{
    PlValue content;
    return (parser->builder->dialect->is_like_c || !pl_value_unwrap(parser->builder, value, &content)) &&
           pl_member_named(parser->builder, value, name, value);
}

static gboolean parse_field(Parser *parser, Operand *operand)
{
    g_autofree char *name = take_name(parser, "_");
    operand->is_cast = FALSE;
    for (unsigned hops = 0; !step_to_field(parser, &operand->value, name); hops++)
        if (hops == MOST_HOPS || !step_in(parser, &operand->value))
            return pl_fail(parser->error,
                           "there is no field '%s' there; `perflaw list --features` shows the fields", name);
    return TRUE;
}

static gboolean parse_index(Parser *parser, Operand *operand)
{
    g_autofree char *digits = take_name(parser, "");
    guint64 index;
    if (!g_ascii_string_to_unsigned(digits, 10, 0, G_MAXINT32, &index, NULL))
        return pl_fail(parser->error, "'%s' is no index; use a whole number", digits);
    PlValue *value = &operand->value;
    if (!operand->is_cast && pl_type_kind(&value->type) != PL_KIND_POINTER &&
        pl_type_kind(&value->type) != PL_KIND_ARRAY)
        step_in(parser, value);
    if (!operand->is_cast && pl_type_kind(&value->type) == PL_KIND_ARRAY)
        return pl_value_element(value, index, value) && expect(parser, "]");
    if (!dereference(parser, operand))
        return FALSE;
    pl_type_complete(parser->builder->debug, &value->type);
    value->offset += index * pl_type_size(&value->type);
    return expect(parser, "]");
}

static gboolean parse_subscript(Parser *parser, PlValue *array)
{
    g_autofree char *digits = take_name(parser, "-");
    gint64 index;
    int first;
    if (pl_type_kind(&array->type) != PL_KIND_ARRAY || pl_type_has_descriptor(&array->type) ||
        !pl_type_first_index(&array->type, &first))
        return pl_fail(parser->error,
                       "only an array of one dimension and a fixed lower bound takes a subscript");
    if (!g_ascii_string_to_signed(digits, 10, first, G_MAXINT32, &index, NULL))
        return pl_fail(parser->error, "'%s' is no index; use a whole number from %d up", digits, first);
    return pl_value_element(array, index - first, array) && expect(parser, ")");
}

static gboolean find_base_type(PlPlanBuilder *builder, const char *name, Dwarf_Die *type)
{
    g_autofree char *with_int = g_strconcat(name, " int", NULL);
    const GArray *units = pl_debug_units(builder->debug);
    for (guint i = 0; i < units->len; i++) {
        PL_EACH_CHILD (child, &g_array_index(units, Dwarf_Die, i)) {
            const char *found = dwarf_tag(&child) == DW_TAG_base_type ? dwarf_diename(&child) : NULL;
            *type = child;
            if (g_strcmp0(found, name) == 0 || g_strcmp0(found, with_int) == 0)
                return TRUE;
        }
    }
    return FALSE;
}

static gboolean find_type(Parser *parser, const char *name, Dwarf_Die *type)
{
    static const char *const prefixes[] = { "const ", "struct ", "class ", "union " };
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        name += g_str_has_prefix(name, prefixes[i]) ? strlen(prefixes[i]) : 0;
    PlPlanBuilder *builder = parser->builder;
    Dwarf_Die found;
    if (pl_debug_type(builder->debug, &builder->function, pl_debug_id_of_name(name), &found) &&
        dwarf_peel_type(&found, type) == 0)
        return TRUE;
    return find_base_type(builder, name, type) ||
           pl_fail(parser->error, "%s has no type '%s'", builder->binary->name, name);
}

static gboolean parse_path(Parser *parser, Operand *operand);

/* The name of the type if a cast follows the "(" just taken, or else NULL with nothing taken. */
static char *take_cast(Parser *parser)
{
    const char *start = parser->rest;
    g_autofree char *name = take_name(parser, "_: <>,");
    if (*name && skip(parser, "*") && skip(parser, ")"))
        return g_steal_pointer(&name);
    parser->rest = start;
    return NULL;
}

static gboolean parse_cast(Parser *parser, const char *type_name, Operand *operand)
{
    PlValue target = { 0 };
    if (!find_type(parser, type_name, &target.type) || !parse_path(parser, operand))
        return FALSE;
    if (operand->is_cast)
        target.address = operand->value.address;
    else if (!pl_value_address(parser->builder, &operand->value, 0, &target.address))
        return pl_fail(parser->error, "what it casts is no pointer");
    target.origin = operand->value.origin | PL_ORIGIN_CAST | PL_ORIGIN_FIELD;
    *operand = (Operand){ target, TRUE };
    return TRUE;
}

static gboolean parse_variable(Parser *parser, Operand *operand)
{
    gboolean is_global = skip(parser, "::");
    g_autofree char *name = take_name(parser, is_global ? "_:" : "_");
    if (is_global)
        return pl_globals_named(parser->builder, name, &operand->value) ||
               pl_fail(parser->error, "%s has no global '%s'", parser->builder->binary->name, name);
    for (guint i = 0; i < parser->parameters->len; i++) {
        const PlRoot *parameter = &g_array_index(parser->parameters, PlRoot, i);
        if (g_str_equal(parameter->name, name)) {
            operand->value = parameter->value;
            return TRUE;
        }
    }
    return pl_fail(parser->error, "it has no readable parameter '%s'; a global is written '::%s'", name,
                   name);
}

static gboolean parse_path(Parser *parser, Operand *operand)
{
    if (skip(parser, "*"))
        return parse_path(parser, operand) && dereference(parser, operand);
    gboolean is_parsed;
    if (skip(parser, "(")) {
        g_autofree char *type_name = take_cast(parser);
        if (type_name)
            return parse_cast(parser, type_name, operand);
        is_parsed = parse_path(parser, operand) && expect(parser, ")");
    } else {
        is_parsed = parse_variable(parser, operand);
    }
    gboolean is_fortran = parser->builder->dialect->is_like_fortran;
    while (is_parsed) {
        if (skip(parser, ".") || skip(parser, is_fortran ? "%" : "->"))
            is_parsed = parse_field(parser, operand);
        else if (is_fortran && skip(parser, "("))
            is_parsed = parse_subscript(parser, &operand->value);
        else if (!is_fortran && skip(parser, "["))
            is_parsed = parse_index(parser, operand);
        else
            break;
    }
    return is_parsed;
}

static gboolean expect_end(Parser *parser)
{
    skip(parser, "");
    return !*parser->rest || pl_fail(parser->error, "'%s' is left over at its end", parser->rest);
}

/* Casts to char * are the one pointer that is measured as such. */
static gboolean add_cast_text(PlPlanBuilder *builder, Operand *operand, const char *name)
{
    PlDraft start = operand->value.address;
    PlDraft length = pl_draft(builder, (PlRead){ .kind = PL_READ_TEXT, .limit = PL_MAX_TEXT }, start, start);
    return pl_type_size(&operand->value.type) == 1 &&
           pl_builder_accept_field(builder, name, operand->value.origin | PL_ORIGIN_LENGTH,
                                   pl_field_of(length, PL_UNSIGNED, 1));
}

/* What follows "size(". */
static gboolean parse_size(Parser *parser, const char *name)
{
    Operand array = { 0 };
    guint64 dimension = 0;
    if (!parse_path(parser, &array))
        return FALSE;
    g_autofree char *digits = skip(parser, ",") ? take_name(parser, "") : NULL;
    if (digits && !g_ascii_string_to_unsigned(digits, 10, 1, G_MAXUINT8, &dimension, NULL))
        return pl_fail(parser->error, "'%s' is no dimension; use a whole number from 1 up", digits);
    if (!expect(parser, ")") || !expect_end(parser))
        return FALSE;
    for (unsigned hops = 0; !pl_add_size_feature(parser->builder, &array.value, dimension, name); hops++)
        if (hops == MOST_HOPS || !step_in(parser, &array.value))
            return pl_fail(parser->error,
                           "it does not lead to an assumed-shape, allocatable or pointer array%s",
                           digits ? " with that dimension" : "");
    return TRUE;
}

gboolean pl_path_add(PlPlanBuilder *builder, const GArray *parameters, const char *text, GError **error)
{
    const struct {
        const char *opening, *needs;
        gboolean (*add)(PlPlanBuilder *, const PlValue *, const char *);
    } kinds[] = {
        { "len(", "a string or a standard container", builder->dialect->add_length },
        { "sum(", "a short array of numbers", pl_add_sum_feature },
        { "type(", "an object with virtual functions", builder->dialect->add_type },
        { "", "a number or an enum; name a field of it", pl_add_number_feature },
    };
    if (strlen(text) > MOST_TEXT)
        return pl_fail(error, "it is longer than %d characters", MOST_TEXT);
    g_autofree char *spelt = builder->dialect->is_like_fortran ? g_ascii_strdown(text, -1) : g_strdup(text);
    Parser parser = { builder, parameters, spelt, error };
    if (builder->dialect->is_like_fortran && skip(&parser, "size("))
        return parse_size(&parser, text);
    Operand first = { 0 }, last = { 0 };
    if (skip(&parser, "distance("))
        return parse_path(&parser, &first) && expect(&parser, ",") && parse_path(&parser, &last) &&
               expect(&parser, ")") && expect_end(&parser) &&
               ((!first.is_cast && !last.is_cast &&
                 pl_add_distance_feature(builder, &first.value, &last.value, text)) ||
                pl_fail(error, "a distance needs two integers, or two pointers of one type"));

    size_t kind = 0;
    while (!skip(&parser, kinds[kind].opening))
        kind++;
    if (!parse_path(&parser, &first) || (*kinds[kind].opening && !expect(&parser, ")")) ||
        !expect_end(&parser))
        return FALSE;
    if (kinds[kind].add == builder->dialect->add_length && first.is_cast &&
        add_cast_text(builder, &first, text))
        return TRUE;
    for (unsigned hops = 0; !kinds[kind].add(builder, &first.value, text); hops++)
        if (hops == MOST_HOPS || !step_in(&parser, &first.value))
            return pl_fail(error, "it does not lead to %s", kinds[kind].needs);
    return TRUE;
}
