/* parse_parts.h: what the files of the law file parser share. */
#pragma once

#include "data/law/contract.h"
#include "data/law/file_limits.h"
#include "data/law/scan.h"
#include "data/law/totals.h"

/** The state of the contract being read. */
typedef struct {
    PlScanner scanner;
    PlContract *contract;
    gboolean unit_known;       /**< If not, the first quantity settles the law's unit. */
    PlCase *branch;            /**< The case that later lines add to, or NULL. */
    PlComponent *component;    /**< Likewise. */
    gboolean implicit_case;    /**< The law's formulas stand under no `when`. */
    PlScanner case_start;      /**< For errors in the case as a whole. */
    PlTotals *totals;          /**< If not NULL, the lines give these, and the contract only their unit. */
    PlFunctionTotal *function; /**< The one that later arcs leave, or NULL. */
} PlParser;

/** A quantity in the law's unit. */
gboolean pl_parse_cost(PlParser *parser, double *value);

/** Multiplies out a sum into @formula, which must be empty. In a shape, units and log bases do not matter. */
gboolean pl_parse_formula(PlParser *parser, PlFormula *formula);

/** Reads the line if it is one of those that give evidence: `seen`, `quantiles` and so on. Sets @found. */
gboolean pl_parse_evidence(PlParser *parser, gboolean *found);

gboolean pl_parse_totals_line(PlParser *parser);

/** The three steps of a contract. The first sets parser->contract, and perhaps parser->totals, which the
 * caller frees even on failure. */
gboolean pl_parse_first_line(PlParser *parser);
gboolean pl_parse_indented_line(PlParser *parser);
gboolean pl_parse_finish_contract(PlParser *parser);
