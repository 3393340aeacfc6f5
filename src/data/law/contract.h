/* contract.h: one entry of a law file, a claim about one metric of one function that calls can break. */
#pragma once

#include "data/law/law.h"

typedef enum {
    PL_CONTRACT_LAW,    /**< The calls are distributed as the law says. */
    PL_CONTRACT_BUDGET, /**< A share of the calls cost no more than a formula. */
    PL_CONTRACT_SHAPE,  /**< The cost grows no faster than a formula, whatever its coefficients. */
    PL_CONTRACT_TOTALS, /**< The job costs what its totals say. Only `check` makes one, and it has no cases.
                         */
} PlContractKind;

/** A range of inputs in which the calls behind a law stood off from its formulas. No formula is perfect, and
 * a check that did not know where would blame the new build. */
typedef struct {
    guint case_index;
    char *feature; /**< NULL for all the inputs of the case. */
    double low, high;
    double deviation; /**< 0.12 for calls that cost 12% more than the formulas say. */
} PlOffset;

typedef struct {
    PlContractKind kind;
    /** For a budget or a shape: one case, with the conditions, and one component, with the formula. */
    PlLaw *law;
    double level;    /**< Of a budget: the share of calls that must keep it, 1 for all. */
    GArray *offsets; /**< PlOffset */
    /** How much slower than the law some stretches of its own calls were, as 0.3 for 30%. */
    double swing;
    gboolean is_untestable; /**< The calls behind the law were too few for any test of single calls. */
    guint line;             /**< Where it starts in its file; 0 if it comes from none. */
    char *comments;         /**< The comment lines above it, or NULL. */
    char *source;           /**< Its own lines as they were typed, or NULL. */
} PlContract;

/** Takes @law. */
PlContract *pl_contract_new(PlContractKind kind, PlLaw *law);
void pl_contract_free(PlContract *contract); /**< Accepts NULL. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlContract, pl_contract_free)

/** An empty array that owns the contracts put in it. */
GPtrArray *pl_contract_array_new(void);

void pl_contract_add_offset(PlContract *contract, guint case_index, const char *feature, double low,
                            double high, double deviation);

/** The formula of a budget or a shape. */
const PlFormula *pl_contract_formula(const PlContract *contract);

/** "law", "budget", "shape" or "totals". */
const char *pl_contract_kind_name(PlContractKind kind);

/** Maps a PlLaw to the law, not budget or shape, that @contracts hold for the same function and metric. It
 * borrows from @contracts, which may be NULL. */
GHashTable *pl_contracts_by_subject(const GPtrArray *contracts);
