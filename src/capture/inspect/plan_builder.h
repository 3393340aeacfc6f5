/* plan_builder.h: the state of compiling one function's features.
 *
 * The search drafts reads freely. Only those that an accepted feature needs go into the plan, each once. */
#pragma once

#include "capture/inspect/debug.h"
#include "capture/inspect/feature.h"
#include "capture/x86_64/code_scan.h"
#include "capture/x86_64/pointer_use.h"

/** A drafted read. Until a feature is accepted, its fields hold these too. */
typedef guint PlDraft;

typedef struct {
    PlBinary *binary;
    PlDebug *debug;
    Dwarf_Die function;
    uint64_t entry;
    PlFacts *facts;        /**< of the function's own code */
    PlFacts *callee_facts; /**< of the functions that it calls */
    PlTrails *trails;
    PlFeaturePlan *plan;
    GArray *drafts;
    GHashTable *planned;        /**< A read's position in the plan, by its bytes. */
    GHashTable *planned_bounds; /**< The same for an array of bounds, by its address. */
} PlCompiler;

void pl_compiler_init(PlCompiler *compiler, PlBinary *binary, PlRange code);
void pl_compiler_clear(PlCompiler *compiler);

/** @read gives the kind and the constants; it takes its inputs from @a and @b, where it has any. */
PlDraft pl_draft(PlCompiler *compiler, PlRead read, PlDraft a, PlDraft b);
/** A read with no input. */
PlDraft pl_draft_source(PlCompiler *compiler, PlReadKind kind, int64_t offset);
PlDraft pl_draft_unless_null(PlCompiler *compiler, PlDraft address);
PlDraft pl_draft_load(PlCompiler *compiler, PlDraft address, int64_t offset, unsigned size);
PlDraft pl_draft_add(PlCompiler *compiler, PlDraft a, PlDraft b, int64_t factor);
/** @a, if @b lies between a start and an end in @bounds (uint64_t, rising), which must outlive @compiler. */
PlDraft pl_draft_if_among(PlCompiler *compiler, PlDraft a, PlDraft b, const GArray *bounds);

/** What the function's code does with the value of @draft, as far as is known; otherwise NULL. */
const PlTrail *pl_draft_trail(const PlCompiler *compiler, PlDraft draft);

/** A field that is all of @draft. */
PlField pl_field_of(PlDraft draft, PlEncoding encoding, double factor);

/** Takes @feature into the plan, or frees it and returns FALSE if there is no room for its reads. */
gboolean pl_compiler_accept(PlCompiler *compiler, PlFeature *feature);
/** The same, for a feature of one field. Takes @name. */
gboolean pl_compiler_accept_field(PlCompiler *compiler, char *name, PlField field);
