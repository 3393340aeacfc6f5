// Sets formulas and conditions in type.
import { element, joined } from "dom.js";
import { ALL_DIGITS, numberText, percentText, quantityText, signed } from "format.js";

const OPERATORS = { "<=": "≤", ">": ">", "==": "=", "!=": "≠", in: "in", missing: "is missing", present: "is present" };
/** With a 95th percentile this far over the median, one ± figure would mislead. */
const LONG_TAIL = 0.5;

/** @param {string} feature */
export function variable(feature) {
    return element("var", {}, feature);
}

/** @param {Factor} factor */
function inputMarkup({ feature, min }) {
    return min === undefined ? variable(feature) : ["min(", variable(feature), ", ", variable(min), ")"];
}

/** @param {Factor} factor */
function powerMarkup(factor) {
    const power = Math.abs(factor.power);
    const exponent = power !== 1 && power !== 0.5 && element("sup", {}, numberText(power, ALL_DIGITS));
    return [power === 0.5 && "√", inputMarkup(factor), exponent];
}

/**
 * All of a factor but a negative power.
 * @param {Factor} factor
 */
function multiplierMarkup(factor) {
    const { power, log, base } = factor;
    if (base) return [numberText(base, ALL_DIGITS), element("sup", {}, inputMarkup(factor))];
    const logarithm = ["log", element("sub", {}, "2"), log > 1 && element("sup", {}, `${log}`)];
    return joined([power > 0 && powerMarkup(factor), log > 0 && [logarithm, "\u2009", inputMarkup(factor)]], "\u00a0");
}

/**
 * What follows a term's coefficient, with the divisors last.
 * @param {Term} term
 */
function factorsMarkup({ factors }) {
    const multipliers = factors.filter(({ power, log }) => power >= 0 || log > 0).map(multiplierMarkup);
    return [
        multipliers.length > 0 && ["\u00a0·\u00a0", joined(multipliers, " · ")],
        factors.filter(({ power }) => power < 0).map((factor) => ["\u00a0/\u00a0", powerMarkup(factor)]),
    ];
}

/**
 * @param {number} value
 * @param {[number, number] | undefined} interval
 * @param {string} unit
 */
function coefficientMarkup(value, interval, unit) {
    const title = interval && `95% interval: ${interval.map((end) => quantityText(end, unit, 4)).join(" to ")}`;
    return element("span", { title }, quantityText(value, unit, ALL_DIGITS));
}

/**
 * @param {Formula} formula
 * @param {string} unit
 */
export function formulaMarkup({ intercept, intercept_interval: interval, terms }, unit) {
    const hasIntercept = intercept !== 0 || !terms.length;
    return element("span", "formula", hasIntercept && coefficientMarkup(intercept, interval, unit),
        terms.map((term, i) => {
            const leads = i === 0 && !hasIntercept;
            return [
                !leads && (term.coefficient < 0 ? " − " : " + "),
                coefficientMarkup(leads ? term.coefficient : Math.abs(term.coefficient), term.interval, unit),
                factorsMarkup(term),
            ];
        }));
}

/**
 * @param {Spread} spread
 * @param {string} unit
 */
export function spreadText({ kind, width, quantiles }, unit) {
    if (width === 0) return quantiles.p99 > quantiles.p01 ? "exactly, in most calls" : "exactly";
    return `±${kind === "absolute" ? quantityText(width, unit) : percentText(width)}`;
}

/**
 * Empty unless the spread is too lopsided for its ± figure.
 * @param {Spread} spread
 */
export function tailText({ kind, quantiles: { p05, p95 } }) {
    return kind === "relative" && p95 > LONG_TAIL
        ? `9 calls in 10: ${signed(p05, percentText)} to ${signed(p95, percentText)}` : "";
}

/** @param {Condition} condition */
function testText({ op, value }) {
    const values = [value ?? []].flat().map((each) => typeof each === "number" ? numberText(each, ALL_DIGITS) : each);
    return ` ${OPERATORS[op]} ${op === "in" ? `{${values.join(", ")}}` : values.join("")}`.trimEnd();
}

/** @param {Condition} condition */
export function conditionMarkup(condition) {
    return element("span", "formula", variable(condition.feature), testText(condition));
}

/** @param {Condition[]} conditions */
export function conditionsText(conditions) {
    return conditions.map((condition) => condition.feature + testText(condition)).join(" and ");
}
