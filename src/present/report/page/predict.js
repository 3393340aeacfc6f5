// What a law says about inputs that it may never have seen. This follows src/data/law/predict.c, and the tests
// compare the two.
import { SCORES, findCase, formulaValue, mixtureQuantile, numberIn } from "evaluate.js";

const RANGE_SLACK = 0.1;
const TIMING_EXPONENT_UNCERTAINTY = 0.25;
const COUNT_EXPONENT_UNCERTAINTY = 0.1;
const PLAUSIBLE_SCORE = 1.645;
const SMALLEST_RATIO = 1e-3;

/**
 * @param {Law} law
 * @param {Case} branch
 */
function seenOf(law, branch) {
    return branch.seen.length ? branch.seen : law.seen;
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

/**
 * The first range of a case that @row lies outside.
 * @param {Law} law
 * @param {Case} branch
 * @param {Row} row
 */
export function firstUnseen(law, branch, row) {
    return seenOf(law, branch).find(({ feature, min = NaN, max = NaN, labels }) => {
        const x = row(feature);
        if (typeof x !== "number") return x !== undefined && labels && !labels.includes(x);
        return x < min - RANGE_SLACK * Math.abs(min) || x > max + RANGE_SLACK * Math.abs(max);
    });
}

/**
 * @param {number} near
 * @param {number} far
 */
function logDistance(near, far) {
    return !(far > near) ? 0 : near > 0 ? Math.log(far / near) : Math.log1p(far - near);
}

/**
 * The formula if its rising terms go on together at the slope that they have at @edge, the nearest inputs seen.
 * @param {Formula} formula
 * @param {Row} row
 * @param {Row} edge
 */
function unbentValue(formula, row, edge) {
    let [rest, rising, growth] = [formula.intercept, 0, 0];
    for (const term of formula.terms) {
        const alone = { ...formula, intercept: 0, terms: [term] };
        const [there, here] = [edge, row].map((inputs) => formulaValue(alone, inputs));
        if (there > 0 && here > there) {
            rising += there;
            growth += there * Math.log(here / there);
        } else {
            rest += here;
        }
    }
    return rising ? rest + rising * Math.exp(growth / rising) : rest;
}

/**
 * Where the true median may lie: the rival formulas, a steeper or flatter curve, and one that levels off.
 * @param {Law} law
 * @param {Case} branch
 * @param {Component} component
 * @param {Row} row
 */
function plausibleMedians(law, branch, component, row) {
    /** @type {Row} */
    const edge = (feature) => {
        const seen = seenIn(law, branch, feature);
        return Math.min(Math.max(numberIn(row, feature), seen?.min ?? -Infinity), seen?.max ?? Infinity);
    };
    const rivals = [component, ...component.ties.map((tie) => tie.rival)]
        .map((formula) => formulaValue(formula, row)).filter((value) => !Number.isNaN(value));
    const low = Math.min(law.is_noisy ? unbentValue(component, row, edge) : Infinity, ...rivals);
    const high = Math.max(formulaValue(component, edge), ...rivals);
    let [above, below] = [0, 0];
    for (const { feature, min = NaN, max = NaN } of seenOf(law, branch)) {
        above += logDistance(max, numberIn(row, feature));
        below += logDistance(numberIn(row, feature), min);
    }
    const uncertainty = law.is_noisy ? TIMING_EXPONENT_UNCERTAINTY : COUNT_EXPONENT_UNCERTAINTY;
    return [
        low + Math.abs(low) * Math.expm1(-uncertainty * (above + below)),
        high + Math.abs(high) * Math.expm1(uncertainty * above),
    ];
}

/**
 * A component's spread at @row. Outside the seen range it takes in the uncertainty about the median.
 * @param {Law} law
 * @param {Case} branch
 * @param {Component} component
 * @param {Row} row
 * @returns {Spread}
 */
export function spreadAt(law, branch, component, row) {
    const { spread } = component;
    if (!firstUnseen(law, branch, row)) return spread;
    const median = formulaValue(component, row);
    const [low, high] = plausibleMedians(law, branch, component, row);
    const byRatio = spread.kind === "relative" && median > 0;
    const quantiles = { ...spread.quantiles };
    for (const level of /** @type {Level[]} */ (Object.keys(quantiles))) {
        const score = SCORES[level];
        const bound = score < 0 ? low : high;
        const scatter = byRatio ? Math.log(Math.max(1 + quantiles[level], SMALLEST_RATIO))
            : quantiles[level] * (spread.kind === "absolute" ? 1 : Math.abs(median));
        const uncertainty = byRatio ? Math.log(Math.max(bound / median, SMALLEST_RATIO)) : bound - median;
        const both = Math.sign(score) * Math.hypot(scatter, uncertainty * score / PLAUSIBLE_SCORE);
        quantiles[level] = byRatio ? Math.expm1(both) : both;
    }
    return { kind: byRatio ? "relative" : "absolute", width: spread.width, quantiles };
}

/**
 * NaN if no case covers @row.
 * @param {Law} law
 * @param {Row} row
 * @param {import("evaluate.js").Quantile} quantile
 */
export function predict(law, row, quantile) {
    const branch = findCase(law, row);
    if (!branch) return NaN;
    const components = branch.components.map((each) => ({ ...each, spread: spreadAt(law, branch, each, row) }));
    const cost = mixtureQuantile(components, row, quantile);
    return cost < 0 && !law.may_be_negative && (law.is_noisy || firstUnseen(law, branch, row)) ? 0 : cost;
}
