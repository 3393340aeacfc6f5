/* value.h: a typed piece of the program's data as it stands at a call's entry, and the steps to its parts.
 * As in a debugger, a value is a type and a location. Its bytes are read only when the program runs. */
#pragma once

#include "capture/inspect/hierarchy.h"
#include "capture/inspect/plan_builder.h"
#include "capture/inspect/types.h"

enum { PL_MAX_PIECES = 6 };

/** Bytes of a value that lie in the low end of one read, such as a register. */
typedef struct {
    uint64_t offset, size;
    PlDraft draft;
} PlPiece;

typedef struct {
    Dwarf_Die type; /**< bare */
    /** With no pieces, it lies in memory at @address + @offset; otherwise @offset bytes into the pieces. */
    PlDraft address;
    uint64_t offset;
    guint piece_count;
    PlPiece pieces[PL_MAX_PIECES];
    unsigned first_bit, bits; /**< of a bit-field */
    PlOrigin origin;          /**< Each step on the way to it adds its own. */
    gboolean has_length;
    PlDraft length; /**< of a string that does not hold its own */
} PlValue;

/** A field of a record, or one of its variants. */
typedef struct {
    const char *name; /**< NULL if it is anonymous. */
    PlValue value;
} PlMember;

/** A value with a name of its own: a parameter or a global. */
typedef struct {
    char *name;
    PlValue value;
    Dwarf_Die die; /**< the function's own entry for a parameter, if it has one */
} PlRoot;

/** An empty array of PlRoot. */
GArray *pl_roots_new(void);

/** The unsigned number of @size bytes, @offset bytes into @value. */
gboolean pl_value_bytes(PlPlanBuilder *builder, const PlValue *value, uint64_t offset, unsigned size,
                        PlField *field);

/** The value of a number or an enum. */
gboolean pl_value_number(PlPlanBuilder *builder, const PlValue *value, PlField *field);

/** The address that the word @offset bytes into @value holds. */
gboolean pl_value_address(PlPlanBuilder *builder, const PlValue *value, uint64_t offset, PlDraft *address);

/** Whether a pointer to @type stands for what it points to, as that to a record or an array does. Otherwise
 * the two are told apart, as in `p` and `*p`. */
gboolean pl_pointer_stands_for(Dwarf_Die *type);

/** The field or base @part of a record. */
gboolean pl_value_part(PlPlanBuilder *builder, const PlValue *record, Dwarf_Die *part, PlValue *value);

/** The field called @name, in @record, its bases or its anonymous members. */
gboolean pl_value_field(PlPlanBuilder *builder, const PlValue *record, const char *name, PlValue *value);

/** Element @index of an array, counting through all its dimensions. */
gboolean pl_value_element(const PlValue *array, uint64_t index, PlValue *element);

/** The fields that @subobject adds to the object @base. They are missing unless its dynamic type has them. */
gboolean pl_value_subobject(PlPlanBuilder *builder, const PlValue *base, const PlSubobject *subobject,
                            PlValue *value);

/** Makes @value missing unless @condition, a PL_READ_IF_*, holds for @operand. */
void pl_value_guard(PlPlanBuilder *builder, PlValue *value, PlRead condition, PlDraft operand);
