/* dialect.h: what differs between languages in how DWARF describes their data. The search for features asks
 * the dialect of the function in hand, much as a debugger asks the current language. */
#pragma once

#include "capture/inspect/value.h"

/** Any function but the first three may be NULL. Those that take a name add the feature of that name. */
struct PlDialect {
    /** Whether the record @type is the library's or the compiler's own, so that its fields mean nothing to a
     * user. */
    gboolean (*is_opaque)(PlDebug *debug, Dwarf_Die *type);
    gboolean (*add_length)(PlPlanBuilder *builder, const PlValue *value, const char *name);
    /** The dynamic type. */
    gboolean (*add_type)(PlPlanBuilder *builder, const PlValue *value, const char *name);
    /** A label that is no enumeration to DWARF. */
    gboolean (*add_label)(PlPlanBuilder *builder, const PlValue *value, const char *name);

    /** What a record that acts as a pointer leads to. */
    gboolean (*follow)(PlPlanBuilder *builder, const PlValue *record, PlValue *target);
    /** What a record that only wraps a value holds. */
    gboolean (*unwrap)(PlPlanBuilder *builder, const PlValue *record, PlValue *content);
    /** Adds what each dynamic type has behind the opaque @record to @members (PlMember). */
    void (*add_dynamic_members)(PlPlanBuilder *builder, const PlValue *record, GArray *members);
    /** Whether the source uses this pointer type as if it were its target. */
    gboolean (*is_reference)(Dwarf_Die *pointer);

    /** Turns a field or a variant into what the source calls it. FALSE if the source has no such member. */
    gboolean (*adjust_member)(PlPlanBuilder *builder, const PlValue *record, PlMember *member);
    /** The same for all of a function's parameters (PlRoot). Needed unless it is like C. */
    void (*adjust_parameters)(PlPlanBuilder *builder, GArray *parameters);

    /** A parameter's type tells where it is passed, and pointers are cast. */
    gboolean is_like_c;
    /** Names have any case, `%` selects a component, and `a(1)` an element. */
    gboolean is_like_fortran;
};
