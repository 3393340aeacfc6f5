#include "capture/instrument/entry.h"

#include "capture/instrument/features.h"
#include "capture/record/instrumented.h"

#include <string.h>

enum { MOST_VARIABLES = 24, MOST_COPIED_BYTES = 32, MOST_PAIRED = 3, NAME_DIGITS = 12 };

typedef enum { NOT_PASSED, AS_REAL, AS_WORD, AS_PLACE } Passing;

typedef struct {
    const PlVariable *variable;
    Passing passing;
    char *parameter, *argument;
    char *address; /* where the entry function finds the variable; only for AS_WORD */
    CXType type;   /* of what lies there */
} Slot;

static void slot_clear(gpointer data)
{
    Slot *slot = data;
    g_free(slot->parameter);
    g_free(slot->argument);
    g_free(slot->address);
}

static void pass_word(Slot *slot, const char *macro, gboolean is_address)
{
    slot->passing = AS_WORD;
    slot->argument = g_strdup_printf("PERFLAW_%s_(%s)", macro, slot->variable->expression);
    slot->address =
        is_address ? g_strdup(slot->parameter) : g_strdup_printf("PERFLAW_ADDRESS_(%s)", slot->parameter);
}

static Slot slot_for(const PlVariable *variable, guint number, gboolean has_cxx11)
{
    CXType type = clang_getCanonicalType(variable->type);
    Slot slot = { .variable = variable, .parameter = g_strdup_printf("perflaw_%u", number), .type = type };
    if (pl_clang_type_is_dependent(type)) {
        slot.passing = has_cxx11 ? AS_PLACE : NOT_PASSED;
        slot.argument = g_strdup_printf(variable->is_indirect ? "::perflaw_place_of_(%s)"
                                                              : "::perflaw_place_of_(::perflaw_hold_(%s))",
                                        variable->expression);
    } else if (variable->is_indirect) {
        slot.type = pl_clang_type_is_reference(type) ? clang_getPointeeType(type) : type;
        if (!clang_isVolatileQualifiedType(slot.type))
            pass_word(&slot, "ADDRESS", TRUE);
    } else if (pl_clang_type_is_integer(type) ||
               (type.kind >= CXType_Float && type.kind <= CXType_LongDouble)) {
        slot.passing = AS_REAL;
        slot.argument = g_strdup_printf("PERFLAW_REAL_(%s)", variable->expression);
    } else if (type.kind == CXType_Enum || type.kind == CXType_Pointer) {
        pass_word(&slot, type.kind == CXType_Enum ? "INTEGER" : "POINTER", FALSE);
    } else if (type.kind == CXType_Record) {
        pass_word(&slot, clang_Type_getSizeOf(type) <= MOST_COPIED_BYTES ? "COPY" : "ADDRESS", TRUE);
    } else if (clang_getArrayElementType(type).kind == CXType_Char_S) { /* as in `const char text[]` */
        pass_word(&slot, "POINTER", TRUE);
    }
    return slot;
}

static void write_real(GString *code, const Slot *slot, const Slot *before)
{
    g_string_append_printf(code, "    perflaw_number(" PL_REGION_VARIABLE ", \"%s\", %s);\n",
                           slot->variable->name, slot->parameter);
    if (before && before->passing == AS_REAL && before->variable->is_parameter &&
        slot->variable->is_parameter && pl_clang_type_is_integer(before->type) &&
        pl_clang_type_is_integer(slot->type) && before->type.kind != CXType_Bool &&
        slot->type.kind != CXType_Bool)
        g_string_append_printf(
            code, "    perflaw_number(" PL_REGION_VARIABLE ", \"distance(%s,%s)\", %s - %s);\n",
            before->variable->name, slot->variable->name, slot->parameter, before->parameter);
}

static void write_giving(GString *code, const char *name, const char *place)
{
    g_string_append_printf(
        code, "    ::perflaw_give_(" PL_REGION_VARIABLE ", { \"%s\", \"*%s\", \"len(%s)\" }, %s, 0);\n", name,
        name, name, place);
}

static void write_place(GString *code, const Slot *slots, guint index, GPtrArray *members)
{
    const Slot *slot = &slots[index];
    const PlVariable *variable = slot->variable;
    write_giving(code, variable->name, slot->parameter);
    for (guint i = 0; variable->members && i < variable->members->len; i++) {
        const char *member = variable->members->pdata[i];
        g_autofree char *name = g_strconcat(variable->name, ".", member, NULL);
        g_autofree char *place =
            g_strdup_printf("::perflaw_field_of_%s_(::perflaw_target_(%s, 0), 0)", member, slot->parameter);
        write_giving(code, name, place);
        g_ptr_array_add(members, g_strdup(member));
    }
    for (const Slot *first = slot - MIN(index, MOST_PAIRED);
         first < slot && pl_names_end_of_range(variable->name); first++)
        if (first->passing == AS_PLACE)
            g_string_append_printf(
                code, "    ::perflaw_give_range_(" PL_REGION_VARIABLE ", \"distance(%s,%s)\", %s, %s, 0);\n",
                first->variable->name, variable->name, first->parameter, slot->parameter);
}

/* Leaves unpassed what has no features. */
static void write_features(GString *code, GArray *slots, GHashTable *mentioned_fields, GPtrArray *members)
{
    Slot *all = (Slot *)slots->data;
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(PlFeatureRoot));
    for (guint i = 0; i < slots->len; i++) {
        if (all[i].passing == AS_REAL)
            write_real(code, &all[i], i ? &all[i - 1] : NULL);
        else if (all[i].passing == AS_PLACE)
            write_place(code, all, i, members);
        else if (all[i].passing == AS_WORD)
            g_array_append_vals(
                roots, &(PlFeatureRoot){ all[i].variable->name, all[i].type, all[i].address, FALSE }, 1);
    }
    pl_features_write(roots, mentioned_fields, code);
    for (guint i = 0, root = 0; i < slots->len; i++)
        if (all[i].passing == AS_WORD && !g_array_index(roots, PlFeatureRoot, root++).is_used)
            all[i].passing = NOT_PASSED;
}

/* As the inside of a string literal, in C or in assembly. */
static char *escaped(const char *text)
{
    return g_strescape(text, NULL);
}

static char *body_of(PlRegionSite site, const char *features)
{
    g_autofree char *name = escaped(site.name),
                    *entry = g_strconcat("\t", site.name, "\t", site.location, NULL);
    g_autofree char *in_assembly = escaped(entry), *in_c = escaped(in_assembly);
    return g_strdup_printf("{\n"
                           "    perflaw_region " PL_REGION_VARIABLE
                           " = perflaw_begin_scope_(\"%s\", perflaw_frame);\n"
                           "#ifndef PERFLAW_DISABLE\n"
                           "    __asm__(\".pushsection " PL_INSTRUMENTED_SECTION
                           ", \\\"MS\\\", @progbits, 1\\n.asciz \\\"%s\\\"\\n.popsection\");\n"
                           "#endif\n"
                           "    if (!perflaw_pause_(" PL_REGION_VARIABLE "))\n"
                           "        return " PL_REGION_VARIABLE ".id_;\n"
                           "%s"
                           "    return perflaw_resume_scope_(" PL_REGION_VARIABLE ");\n"
                           "}\n",
                           name, in_c, features);
}

PlEntryFunction *pl_entry_function_new(PlRegionSite site, const PlRegionInputs *inputs)
{
    g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(Slot));
    g_array_set_clear_func(slots, slot_clear);
    for (guint i = 0; i < MIN(inputs->variables->len, MOST_VARIABLES); i++) {
        Slot slot = slot_for(&g_array_index(inputs->variables, PlVariable, i), i, site.has_cxx11);
        g_array_append_val(slots, slot);
    }
    g_autoptr(GString) features = g_string_new(NULL), types = g_string_new(NULL),
                       parameters = g_string_new(NULL), arguments = g_string_new(NULL);
    g_autoptr(GPtrArray) members = g_ptr_array_new_with_free_func(g_free);
    write_features(features, slots, inputs->fields, members);
    for (guint i = 0; i < slots->len; i++) {
        const Slot *slot = &g_array_index(slots, Slot, i);
        if (slot->passing == NOT_PASSED)
            continue;
        g_string_append_printf(arguments, ", %s", slot->argument);
        if (slot->passing == AS_PLACE) {
            g_string_append_printf(types, "%sclass Perflaw%u", types->len ? ", " : "template <", i);
            g_string_append_printf(parameters, ", Perflaw%u %s", i, slot->parameter);
        } else {
            g_string_append_printf(parameters, ", perflaw_%s_ %s", slot->passing == AS_REAL ? "real" : "word",
                                   slot->parameter);
        }
    }
    g_autofree char *body = body_of(site, features->str), *whole = g_strconcat(parameters->str, body, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, whole, -1);
    PlEntryFunction *entry = g_new0(PlEntryFunction, 1);
    entry->name = g_strdup_printf("perflaw_enter_%.*s", NAME_DIGITS, digest);
    g_autofree char *head = g_strdup_printf(
        "%s%s%s perflaw_word_ %s(const void *perflaw_frame%s)", types->str, types->len ? "> " : "",
        site.is_in_inline_c ? "PERFLAW_SHARED_" : "PERFLAW_LOCAL_", entry->name, parameters->str);
    entry->call =
        g_strdup_printf("%s%s(PERFLAW_FRAME_%s)", types->len ? "::" : "", entry->name, arguments->str);
    entry->declaration = g_strdup_printf(types->len ? "#ifdef __cplusplus\n%s;\n#endif\n" : "%s;\n", head);
    entry->definition = g_strconcat(head, "\n", body, NULL);
    entry->members = types->len ? g_steal_pointer(&members) : NULL;
    return entry;
}

void pl_entry_function_free(PlEntryFunction *entry)
{
    g_free(entry->name);
    g_free(entry->call);
    g_free(entry->declaration);
    g_free(entry->definition);
    g_clear_pointer(&entry->members, g_ptr_array_unref);
    g_free(entry);
}
