#include "capture/inspect/parameters.h"

#include "capture/inspect/classify.h"
#include "capture/inspect/dialect.h"
#include "capture/inspect/location.h"
#include "capture/inspect/promotion.h"
#include "capture/inspect/traced_location.h"

enum { MOST_PARAMETERS = 64 };

typedef struct {
    Dwarf_Die declared, own; /* The second may be absent. */
    PlValue by_dwarf, by_convention;
    uint32_t dwarf_registers, convention_registers;
    gboolean dwarf_knows, convention_knows;
} Parameter;

/* Go lists a function's results among its parameters. */
static gboolean is_result(Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    bool is_set = false;
    dwarf_formflag(dwarf_attr_integrate(parameter, DW_AT_variable_parameter, &attribute), &is_set);
    return is_set;
}

static void list_parameters(Dwarf_Die *function, GArray *dies, gboolean in_pack)
{
    PL_EACH_CHILD (child, function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter && !is_result(&child) && dies->len < MOST_PARAMETERS)
            g_array_append_val(dies, child);
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && !in_pack)
            list_parameters(&child, dies, TRUE);
    }
}

/* The function's own list may lack or reorder parameters; its origin has them as declared. */
static GArray *pair_parameters(Dwarf_Die *function)
{
    g_autoptr(GArray) declared = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    g_autoptr(GArray) own = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Die origin = pl_die_origin(*function);
    list_parameters(&origin, declared, FALSE);
    list_parameters(function, own, FALSE);
    const GArray *order = declared->len >= own->len ? declared : own;
    GArray *parameters = g_array_new(FALSE, FALSE, sizeof(Parameter));
    for (guint i = 0; i < order->len; i++) {
        Parameter parameter = { .declared = g_array_index(order, Dwarf_Die, i) };
        for (guint k = 0; k < own->len; k++)
            if (pl_die_origin(g_array_index(own, Dwarf_Die, k)).addr ==
                pl_die_origin(parameter.declared).addr)
                parameter.own = g_array_index(own, Dwarf_Die, k);
        /* gcc declares constructors with flags that the real ones do not take. */
        const char *name = dwarf_diename(&parameter.declared);
        if (parameter.own.addr || !name ||
            !(g_str_equal(name, "__in_chrg") || g_str_equal(name, "__vtt_parm")))
            g_array_append_val(parameters, parameter);
    }
    return parameters;
}

static PlAbiType pointer_type(void)
{
    return (PlAbiType){ .size = PL_WORD, .alignment = PL_WORD, .words = { PL_CLASS_INTEGER } };
}

static void place(PlPlanBuilder *builder, Parameter *parameter, PlPassing passing, PlPassed passed)
{
    PlValue *value = &parameter->by_convention;
    if (passing.on_stack) {
        value->address = pl_location_register(builder, PL_DWARF_SP);
        value->offset = passing.stack_offset;
        parameter->convention_registers = 1u << PL_DWARF_SP;
    }
    for (unsigned word = 0; word < G_N_ELEMENTS(passing.registers); word++) {
        if (passing.registers[word] < 0)
            continue;
        value->pieces[value->piece_count++] =
            (PlPiece){ word * PL_WORD, PL_WORD, pl_location_register(builder, passing.registers[word]) };
        parameter->convention_registers |= 1u << passing.registers[word];
    }
    parameter->convention_knows = parameter->convention_registers != 0;
    PlDraft address;
    if (passed == PL_PASSED_BY_REFERENCE && pl_value_address(builder, value, 0, &address))
        *value = (PlValue){ .address = address };
}

static void apply_convention(PlPlanBuilder *builder, GArray *parameters)
{
    PlArguments arguments = { 0 };
    PlAbiType abi_type, pointer = pointer_type();
    Dwarf_Die type;
    if (pl_type_of(&builder->function, &type)) {
        PlPassed passed = pl_classify(builder->debug, &type, &abi_type);
        if (passed == PL_PASSED_UNKNOWN)
            return;
        gboolean is_complex =
            pl_type_kind(&type) == PL_KIND_NUMBER; /* Even the widest come back in registers. */
        if (passed == PL_PASSED_BY_REFERENCE || (pl_abi_type_is_returned_in_memory(&abi_type) && !is_complex))
            pl_arguments_add(&arguments, &pointer);
    }
    for (guint i = 0; i < parameters->len; i++) {
        Parameter *parameter = &g_array_index(parameters, Parameter, i);
        PlPassed passed = pl_type_of(&parameter->declared, &type)
                              ? pl_classify(builder->debug, &type, &abi_type)
                              : PL_PASSED_UNKNOWN;
        if (passed == PL_PASSED_UNKNOWN)
            return;
        place(builder, parameter,
              pl_arguments_add(&arguments, passed == PL_PASSED_BY_VALUE ? &abi_type : &pointer), passed);
    }
}

/* A compiler may change how a local function is called, and clang does so without renaming it. */
static gboolean keeps_convention(PlPlanBuilder *builder, const GArray *parameters, gboolean is_clone)
{
    uint64_t convention = pl_die_number(&builder->function, DW_AT_calling_convention, DW_CC_normal);
    if (is_clone || builder->binary->is_go || convention != DW_CC_normal)
        return FALSE;
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = &g_array_index(parameters, Parameter, i);
        if (parameter->dwarf_registers && parameter->convention_knows &&
            !(parameter->dwarf_registers & parameter->convention_registers))
            return FALSE;
    }
    return TRUE;
}

void pl_parameters_add_registers(PlPlanBuilder *builder, uint32_t taken, unsigned count)
{
    for (const PlRegister *each = pl_argument_registers;
         count && !builder->binary->is_go && each < pl_argument_registers + PL_ARGUMENT_REGISTERS; each++) {
        if (taken >> each->number & 1)
            continue;
        pl_builder_accept_field(builder, each->name, 0,
                                pl_field_of(pl_location_register(builder, each->number), PL_UNTYPED, 1));
        count--;
    }
}

void pl_parameters_add_references(PlPlanBuilder *builder)
{
    g_autoptr(PlArgumentUses) uses = pl_argument_uses_find(&builder->binary->image, builder->code);
    for (guint i = 0; i < PL_ARGUMENT_REGISTERS; i++) {
        const PlPointerUse *target = pl_pointer_use_field(&uses->arguments[i], 0);
        if (!target || g_hash_table_size(uses->arguments[i].fields) > 1 || target->real_widths ||
            target->integer_widths != sizeof(int32_t))
            continue;
        PlDraft pointer = pl_location_register(builder, pl_argument_registers[i].number);
        PlField field = pl_field_of(pl_draft_load(builder, pointer, 0, sizeof(int32_t)), PL_SIGNED, 1);
        field.bits = 8 * sizeof(int32_t);
        g_autofree char *name = g_strdup_printf("arg%u", i + 1);
        pl_builder_accept_field(builder, name, 0, field);
    }
}

static char *name_of(Dwarf_Die *declared, guint index)
{
    const char *name = dwarf_diename(declared);
    return name && *name ? g_strdup(name) : g_strdup_printf("arg%u", index + 1);
}

static GArray *find_by_tracing(PlPlanBuilder *builder, const GArray *paired)
{
    PlArgument parameters[MOST_PARAMETERS];
    gboolean is_any_lost = FALSE;
    for (guint i = 0; i < paired->len; i++) {
        PlArgument *each = &parameters[i];
        *each = (PlArgument){ .declared = g_array_index(paired, Parameter, i).declared,
                              .own = g_array_index(paired, Parameter, i).own };
        each->is_found = each->own.addr && pl_type_of(&each->declared, &each->value.type) &&
                         pl_location_traced(builder, &each->own, &each->value, &each->registers);
        is_any_lost |= !each->is_found;
    }
    uint32_t unexplained = is_any_lost ? pl_promotion_recover(builder, parameters, paired->len) : 0;
    pl_parameters_add_registers(builder, ~unexplained, PL_ARGUMENT_REGISTERS);
    GArray *roots = pl_roots_new();
    for (guint i = 0; i < paired->len; i++)
        if (parameters[i].is_found)
            g_array_append_vals(
                roots,
                &(PlRoot){ name_of(&parameters[i].declared, i), parameters[i].value, parameters[i].own }, 1);
    builder->dialect->adjust_parameters(builder, roots);
    return roots;
}

GArray *pl_parameters_find(PlPlanBuilder *builder, gboolean is_clone)
{
    g_autoptr(GArray) parameters = pair_parameters(&builder->function);
    if (!builder->dialect->is_like_c)
        return find_by_tracing(builder, parameters);
    for (guint i = 0; i < parameters->len; i++) {
        Parameter *parameter = &g_array_index(parameters, Parameter, i);
        parameter->dwarf_knows =
            parameter->own.addr &&
            pl_location_at_entry(builder, &parameter->own, &parameter->by_dwarf, &parameter->dwarf_registers);
    }
    apply_convention(builder, parameters);
    gboolean trusts_convention = keeps_convention(builder, parameters, is_clone);

    GArray *roots = pl_roots_new();
    uint32_t taken = 0;
    unsigned lost = 0;
    for (guint i = 0; i < parameters->len; i++) {
        Parameter *parameter = &g_array_index(parameters, Parameter, i);
        gboolean by_convention = trusts_convention && parameter->convention_knows;
        PlRoot root = { .value = by_convention ? parameter->by_convention : parameter->by_dwarf,
                        .die = parameter->own };
        if (!(by_convention || parameter->dwarf_knows) ||
            !pl_type_of(&parameter->declared, &root.value.type)) {
            lost += !trusts_convention || !pl_type_of(&parameter->declared, &root.value.type) ||
                    pl_type_size(&root.value.type) != 1;
            continue;
        }
        root.name = name_of(&parameter->declared, i);
        taken |= by_convention ? parameter->convention_registers : parameter->dwarf_registers;
        g_array_append_val(roots, root);
    }
    /* A clone may take several fields in place of one pointer. */
    pl_parameters_add_registers(builder, taken, lost ? lost + is_clone : 0);
    return roots;
}
