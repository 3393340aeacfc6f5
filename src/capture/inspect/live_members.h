/* live_members.h: the members of a union, or the variants of a Rust enum, that are worth reading. */
#pragma once

#include "capture/inspect/value.h"

typedef struct {
    const char *name; /**< NULL if it is anonymous. */
    PlValue value;
} PlMember;

/** Those members (PlMember) of the union @value that a tag in @holder selects, each missing in the calls in
 * which it does not, and the one that the function's code reads. @holder, the record around it, may be NULL.
 */
GArray *pl_live_members(PlPlanBuilder *builder, const PlValue *value, const PlValue *holder);

/** The variants (PlMember) of @record, each missing while another is live. Most records have none. */
GArray *pl_variants(PlPlanBuilder *builder, const PlValue *record);
