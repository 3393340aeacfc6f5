/* types.h: questions about DWARF types. A type that these hand out is bare: no typedef, const or volatile. */
#pragma once

#include "capture/inspect/debug.h"
#include "capture/languages/languages.h"

typedef enum {
    PL_KIND_OTHER,
    PL_KIND_NUMBER,
    PL_KIND_ENUM,
    PL_KIND_POINTER,
    PL_KIND_REFERENCE,
    PL_KIND_ARRAY,
    PL_KIND_STRING,
    PL_KIND_RECORD
} PlKind;

/** The bare type of @die: a variable, a member, a function's result, or what a pointer or array is of.
 * FALSE for void. */
gboolean pl_type_of(Dwarf_Die *die, Dwarf_Die *type);

PlKind pl_type_kind(Dwarf_Die *type);

/** Replaces a record that its unit only declares by its definition. FALSE if there is none, or if there are
 * several that differ. */
gboolean pl_type_complete(PlDebug *debug, Dwarf_Die *type);

/** 0 if not known. */
uint64_t pl_type_size(Dwarf_Die *type);

/** DW_ATE_* of a number or an enum. */
unsigned pl_type_encoding(Dwarf_Die *type);

/** Whether @die's type is volatile, behind any typedefs. */
gboolean pl_type_is_volatile(Dwarf_Die *die);

/** The constant value of @die's attribute @name, or @otherwise. */
uint64_t pl_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise);

/** Follows @die's attribute @name, or that of its origin or declaration. */
gboolean pl_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *to);

/** The language of @function, if that is Rust or Fortran; otherwise C. */
const PlLanguage *pl_die_language(Dwarf_Die *function);

/** The entry of which @die is a copy, or else itself. */
Dwarf_Die pl_die_origin(Dwarf_Die die);

/** Whether the child @die of a record takes up room in it: a field or a base. */
gboolean pl_type_is_part(Dwarf_Die *die);

/** The field that @record itself declares as @name. */
gboolean pl_type_member(Dwarf_Die *record, const char *name, Dwarf_Die *member);

/** The child that holds the variants of @record, if it has any. */
gboolean pl_type_variant_part(Dwarf_Die *record, Dwarf_Die *variant_part);

typedef struct {
    uint64_t offset;
    unsigned first_bit, bits; /**< Of a bit-field, from @offset; otherwise 0. */
    int64_t virtual_slot;     /**< For a virtual base, where in the vtable its offset is; otherwise 0. */
} PlPosition;

gboolean pl_type_position(Dwarf_Die *part, PlPosition *position);

/** The elements of @array, all dimensions together; 0 if not fixed. */
uint64_t pl_type_length(Dwarf_Die *array);

/** The lower bound of a Fortran @array. FALSE unless it is constant, and of its only dimension. */
gboolean pl_type_first_index(Dwarf_Die *array, int *index);

/** Whether a value of this type is not an array's elements, but tells where they are. */
gboolean pl_type_has_descriptor(Dwarf_Die *type);

gboolean pl_type_has_vtable(PlDebug *debug, Dwarf_Die *record);

/** Template argument number @index of @record, if it is a type. */
gboolean pl_type_argument(Dwarf_Die *record, unsigned index, Dwarf_Die *argument);
