// What a law says about one call. This follows src/data/law/evaluate.c, and the tests compare the two.

/** The normal scores of a spread's quantiles, with the median's in the middle. */
export const SCORES = {
    p01: -2.3263478740, p05: -1.6448536270, p25: -0.6744897502, p50: 0,
    p75: 0.6744897502, p95: 1.6448536270, p99: 2.3263478740,
};
/** @typedef {keyof typeof SCORES} Quantile */
const QUANTILES = /** @type {Quantile[]} */ (Object.keys(SCORES));
const SMALLEST_RATIO = 1e-9;
const LARGEST_VALUE = 1e100;
const BISECTIONS = 48;
const TAIL_SCORE = 3;
const FRACTION_DEPTH = 50;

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

/**
 * @param {Condition} condition
 * @param {Row} row
 */
function holds({ feature, op, value }, row) {
    const x = row(feature);
    if (x === undefined) return op === "missing";
    switch (op) {
    case "<=": return numberIn(row, feature) <= Number(value);
    case ">": return numberIn(row, feature) > Number(value);
    case "==": case "in": return [value].flat().includes(x);
    case "!=": return x !== value;
    default: return op === "present";
    }
}

/**
 * @param {Law} law
 * @param {Row} row
 */
export function findCase(law, row) {
    return law.cases.find((branch) => branch.when.every((condition) => holds(condition, row)));
}

/**
 * @param {number} value
 * @param {number} limit
 */
function within(value, limit = Number.MAX_VALUE) {
    return Math.min(Math.max(value, -limit), limit);
}

/**
 * @param {Factor} factor
 * @param {Row} row
 */
function factorValue({ feature, power, log, min, base }, row) {
    const x = Math.min(numberIn(row, feature), numberIn(row, min ?? feature));
    if (Number.isNaN(x)) return NaN;
    return within(base ? base ** x : within(x ** power) * Math.log2(Math.max(x, 1)) ** log);
}

/**
 * NaN if a feature is missing.
 * @param {Formula} formula
 * @param {Row} row
 */
export function formulaValue(formula, row) {
    let sum = formula.intercept;
    for (const term of formula.terms) {
        let product = term.coefficient;
        for (const factor of term.factors) product = within(product * factorValue(factor, row));
        sum += within(product, LARGEST_VALUE);
    }
    return sum;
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
 * A stored deviation, on the scale in which they are interpolated.
 * @param {Spread} spread
 * @param {Quantile} quantile
 */
function knot(spread, quantile) {
    const deviation = quantile === "p50" ? 0 : spread.quantiles[quantile];
    return spread.kind === "absolute" ? deviation : Math.log(Math.max(1 + deviation, SMALLEST_RATIO));
}

/**
 * @param {Spread} spread
 * @param {number} median
 * @param {Quantile} quantile
 */
export function spreadQuantile(spread, median, quantile) {
    const deviation = knot(spread, quantile);
    return median + (spread.kind === "absolute" ? deviation : Math.abs(median) * Math.expm1(deviation));
}

/**
 * The normal distribution function: a power series in the middle, and Laplace's continued fraction in the tails,
 * which decide the median of two distant modes of equal weight.
 * @param {number} z
 */
function normalShare(z) {
    const density = Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);
    if (Math.abs(z) < TAIL_SCORE) {
        let sum = 0;
        for (let term = z, odd = 3; sum + term !== sum; term *= z * z / odd, odd += 2) sum += term;
        return 0.5 + sum * density;
    }
    let fraction = Math.abs(z);
    for (let depth = FRACTION_DEPTH; depth > 0; depth--) fraction = Math.abs(z) + depth / fraction;
    return z > 0 ? 1 - density / fraction : density / fraction;
}

/**
 * The share of calls around @median that cost at most @cost.
 * @param {Spread} spread
 * @param {number} median
 * @param {number} cost
 */
export function spreadShare(spread, median, cost) {
    let deviation = cost - median;
    if (spread.kind === "relative") {
        if (median === 0 || deviation <= -Math.abs(median)) return Number(cost >= median);
        deviation = Math.log1p(deviation / Math.abs(median));
    }
    let i = 0;
    while (i < QUANTILES.length - 2 && deviation >= knot(spread, QUANTILES[i + 1])) i++;
    const [below, above] = [QUANTILES[i], QUANTILES[i + 1]];
    const [from, to] = [knot(spread, below), knot(spread, above)];
    if (from === to) return Number(deviation >= from);
    return normalShare(SCORES[below] + (SCORES[above] - SCORES[below]) * (deviation - from) / (to - from));
}

/**
 * @param {Component[]} components
 * @param {Row} row
 * @param {Quantile} quantile
 */
export function mixtureQuantile(components, row, quantile) {
    const level = Number(quantile.slice(1)) / 100;
    const medians = components.map((component) => formulaValue(component, row));
    /** @param {number} cost */
    const reaches = (cost) => level <= components.reduce(
        (share, { probability, spread }, i) => share + probability * spreadShare(spread, medians[i], cost), 0);
    // A mixture's quantile lies between those of its components.
    const bounds = components.map(({ spread }, i) => spreadQuantile(spread, medians[i], quantile));
    let [low, high] = [Math.min(...bounds), Math.max(...bounds)];
    if (!(low < high) || reaches(low)) return low;
    for (let i = 0; i < BISECTIONS; i++) {
        const middle = (low + high) / 2;
        [low, high] = reaches(middle) ? [low, middle] : [middle, high];
    }
    return high;
}
