/* plan_builder.h: a function's feature plan while it is being built.
 *
 * The search drafts reads freely. Only those that an accepted feature needs go into the plan, each once. */
#pragma once

#include "capture/inspect/debug.h"
#include "capture/inspect/feature.h"
#include "capture/x86_64/code_scan.h"
#include "capture/x86_64/pointer_use.h"

/** A drafted read. Until a feature is accepted, its fields hold these too. */
typedef guint PlDraft;

typedef struct PlDialect PlDialect;

typedef struct {
    PlBinary *binary;
    PlDebug *debug;
    Dwarf_Die function;
    const PlDialect *dialect; /**< of the function; see dialect.h */
    PlRange code;
    PlCodeScan *scan;        /**< of the function's own code */
    PlCodeScan *callee_scan; /**< of the functions that it calls */
    PlArgumentUses *uses;
    PlFeaturePlan *plan;
    GArray *drafts;
    GHashTable *planned;        /**< A read's position in the plan, by its bytes. */
    GHashTable *planned_bounds; /**< The same for an array of bounds, by its address. */
} PlPlanBuilder;

void pl_builder_init(PlPlanBuilder *builder, PlBinary *binary, PlRange code);
void pl_builder_clear(PlPlanBuilder *builder);

/** @read gives the kind and the constants; it takes its inputs from @a and @b, where it has any. */
PlDraft pl_draft(PlPlanBuilder *builder, PlRead read, PlDraft a, PlDraft b);
/** A read with no input. */
PlDraft pl_draft_source(PlPlanBuilder *builder, PlReadKind kind, int64_t offset);
PlDraft pl_draft_unless_null(PlPlanBuilder *builder, PlDraft address);
/** @a, unless @b is missing. */
PlDraft pl_draft_if_present(PlPlanBuilder *builder, PlDraft a, PlDraft b);
PlDraft pl_draft_load(PlPlanBuilder *builder, PlDraft address, int64_t offset, unsigned size);
PlDraft pl_draft_add(PlPlanBuilder *builder, PlDraft a, PlDraft b, int64_t factor);
/** @a, if @b lies between a start and an end in @bounds (uint64_t, rising), which must outlive @builder. */
PlDraft pl_draft_if_among(PlPlanBuilder *builder, PlDraft a, PlDraft b, const GArray *bounds);

/** What the function's code does with the value of @draft, as far as is known; otherwise NULL. */
const PlPointerUse *pl_draft_use(const PlPlanBuilder *builder, PlDraft draft);

/** A field that is all of @draft. */
PlField pl_field_of(PlDraft draft, PlEncoding encoding, double factor);

/** Takes @feature into the plan, or frees it and returns FALSE if there is no room for its reads. */
gboolean pl_builder_accept(PlPlanBuilder *builder, PlFeature *feature);
/** The same, for a feature of one field. */
gboolean pl_builder_accept_field(PlPlanBuilder *builder, const char *name, PlOrigin origin, PlField field);
/** The same, for a label that is known by its @enumerators. */
gboolean pl_builder_accept_label(PlPlanBuilder *builder, const char *name, PlOrigin origin, PlField field,
                                 GHashTable *enumerators);
