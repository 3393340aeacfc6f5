// The parts of a law, and the rows of features that it is asked about.

/**
 * @param {Row} row
 * @param {string} feature
 * @param {Value} value
 * @returns {Row}
 */
export function withValue(row, feature, value) {
    return (name) => name === feature ? value : row(name);
}

/**
 * NaN if the feature is missing or a label.
 * @param {Row} row
 * @param {string} feature
 */
export function numberIn(row, feature) {
    const value = row(feature);
    return typeof value === "number" ? value : NaN;
}

/** @param {Formula[]} formulas */
export function formulaFeatures(formulas) {
    const factors = formulas.flatMap((formula) => formula.terms).flatMap((term) => term.factors);
    return [...new Set(factors.flatMap(({ feature, min }) => [feature, min ?? feature]))];
}

/**
 * Those of formulas, then those of conditions.
 * @param {Case[]} cases
 */
export function featuresOf(cases) {
    const tested = cases.flatMap((branch) => branch.when).map((condition) => condition.feature);
    return [...new Set([...formulaFeatures(cases.flatMap((branch) => branch.components)), ...tested])];
}

/** @param {Case} branch */
export function likeliest(branch) {
    return branch.components.reduce((best, each) => each.probability > best.probability ? each : best);
}

/**
 * The values that a feature took in a case or, failing that, in its law.
 * @param {Law} law
 * @param {Case | undefined} branch
 * @param {string | undefined} feature
 */
export function seenIn(law, branch, feature) {
    return [...branch?.seen ?? [], ...law.seen].find((seen) => seen.feature === feature);
}
