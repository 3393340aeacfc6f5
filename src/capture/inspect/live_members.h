/* live_members.h: the fields of a record, the members of a union and the variants of a Rust enum that are
 * worth reading. */
#pragma once

#include "capture/inspect/value.h"

/** The field or base @part of @record, as the source knows it. FALSE if it is neither. */
gboolean pl_member_of(PlPlanBuilder *builder, const PlValue *record, Dwarf_Die *part, PlMember *member);

/** The field or variant of @record that the source calls @name. */
gboolean pl_member_named(PlPlanBuilder *builder, const PlValue *record, const char *name, PlValue *value);

/** Those members (PlMember) of the union @value that a tag in @holder selects, each missing in the calls in
 * which it does not, and the one that the function's code reads. @holder, the record around it, may be NULL.
 */
GArray *pl_live_members(PlPlanBuilder *builder, const PlValue *value, const PlValue *holder);

/** The variants (PlMember) of @record, each missing while another is live. Most records have none. */
GArray *pl_variants(PlPlanBuilder *builder, const PlValue *record);

/** Adds the label @name for the variant of @record that is live. FALSE if it does not have several. */
gboolean pl_add_variant_feature(PlPlanBuilder *builder, const PlValue *record, const char *name);
