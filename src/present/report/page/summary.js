// A law in brief: its main formula, its growth, and how far to trust it.
import { element } from "dom.js";
import { counted, percentText } from "format.js";
import { conditionsText, formulaMarkup, spreadText } from "formula.js";

/** Least trust first. */
const GRADES = [
    { name: "too few calls", mark: "○○○", class: "muted" },
    { name: "weak", mark: "●○○", class: "bad" },
    { name: "fair", mark: "●●○", class: "doubtful" },
    { name: "good", mark: "●●●", class: "good" },
];
const [TOO_FEW, WEAK, FAIR, GOOD] = GRADES.keys();
const FEWEST_CALLS = 10;
const ENOUGH_CALLS = 30;
const GOOD_ERROR = 0.1;
const FAIR_ERROR = 0.25;
/** Any power outranks any logarithm. */
const LOG_ORDER = 0.01;
/** Any exponential outranks any power. */
const EXPONENTIAL_ORDER = 100;
/** Past n log n. */
export const STEEP_ORDER = 1.25;
const ORDER_NAMES = new Map([[0.5, "square root"], [1, "linear"], [2, "quadratic"], [3, "cubic"]]);

/**
 * Divisors do not count: n / p is linear in n.
 * @param {Term} term
 */
function risingFactors({ coefficient, factors }) {
    return factors.filter(({ power }) => coefficient > 0 && power >= 0);
}

/** @param {Term} term */
function orderOf(term) {
    return risingFactors(term).reduce(
        (sum, { power, log, base = 0 }) => sum + power + LOG_ORDER * log + EXPONENTIAL_ORDER * base, 0);
}

/**
 * The term that grows fastest, if any grows, and its component. Among equals, the one with most calls.
 * @param {Law} law
 * @param {Case[]} cases
 */
export function growthOf(law, cases = law.cases) {
    const candidates = cases.flatMap((branch) => branch.components.flatMap((component) => {
        const share = (branch.share ?? 1) * component.probability;
        return [undefined, ...component.terms].map((term) => ({
            component, term, share, order: term ? orderOf(term) : 0,
        }));
    }));
    return candidates.sort((a, b) => b.order - a.order || b.share - a.share)[0];
}

/** @param {Term} term */
function orderName(term) {
    const factors = risingFactors(term);
    if (factors.some((factor) => factor.base)) return "exponential";
    const power = factors.reduce((sum, factor) => sum + factor.power, 0);
    const hasLog = factors.some((factor) => factor.log > 0);
    if (power === 0) return "logarithmic";
    const name = factors.filter((factor) => factor.power).length > 1 ? "product" : ORDER_NAMES.get(power);
    return `${name ?? `power ${power}`}${hasLog ? " × log" : ""}`;
}

/**
 * @param {Law} law
 * @param {FunctionInfo | undefined} info
 */
export function growthMarkup(law, info) {
    const { term, order } = growthOf(law);
    const steepest = law.growth.at(0);
    const title = law.growth.map(({ text }) => text).join("\n");
    /** @param {string} name */
    const hedged = (name) => isCredible(law) ? element("span", { title }, name)
        : element("span", { class: "muted", title }, `${name}?`);
    if (steepest && !steepest.is_settled) return element("span", { class: "muted", title }, "not settled");
    if (term) {
        // A cache's step may be stated with logarithms that are no part of the growth.
        const factors = term.factors.map((factor) => ({
            ...factor, log: law.growth.find(({ feature }) => feature === factor.feature)?.log ?? factor.log,
        }));
        return order > STEEP_ORDER && isCredible(law) ? element("b", { title }, orderName({ ...term, factors }))
            : hedged(orderName({ ...term, factors }));
    }
    if (steepest) return hedged("falls");
    if (info?.inputs !== "recorded") return element("span", "muted", "inputs not recorded");
    const word = law.stored_calls < FEWEST_CALLS ? "unknown" : law.cases.length > 1 ? "by case" : "none seen";
    return element("span", "muted", word);
}

/**
 * @param {Law} law
 * @param {Case} [only] The case to show, in place of the steepest.
 */
export function oneLine(law, only) {
    const cases = only ? [only] : law.cases;
    const { component } = growthOf(law, cases);
    const modes = Math.max(...cases.map((branch) => branch.components.length));
    const rest = cases.length > 1 ? `1 of ${cases.length} cases` : modes > 1 && `1 of ${modes} modes`;
    return [
        rest && [element("span", "chip", rest), " "], formulaMarkup(component, law.unit),
        law.stored_calls > 1 && [" ", element("span", "muted", spreadText(component.spread, law.unit))],
    ];
}

/**
 * The same for one case, after its conditions.
 * @param {Law} law
 * @param {Case | undefined} branch Undefined for the steepest.
 */
export function caseInOneLine(law, branch) {
    const when = conditionsText(branch?.when ?? []);
    return [when && element("span", "muted", `when ${when}: `), oneLine(law, branch)];
}

/**
 * An index of GRADES, and the reason for it. docs/analysis.md states these rules.
 * @param {Law} law
 * @returns {[number, string]}
 */
export function trustOf(law) {
    const calls = `it rests on ${counted(law.stored_calls, "call")}`;
    if (law.stored_calls < FEWEST_CALLS) return [TOO_FEW, calls];
    if (law.stored_calls < ENOUGH_CALLS) return [WEAK, calls];
    const error = law.heldout_error ?? NaN;
    const accuracy = Number.isNaN(error) ? "no calls were held out to test it"
        : `it is typically ${percentText(error)} off on held-out calls`;
    if (!(error <= FAIR_ERROR)) return [WEAK, accuracy];
    if (error > GOOD_ERROR) return [FAIR, accuracy];
    const tied = law.cases.some((branch) => branch.components.some((component) => component.ties.length));
    const caveat = tied ? "another shape fits as well"
        : law.lookalikes.length ? "another feature fits as well" : law.notes.length ? "see its notes" : "";
    return caveat ? [FAIR, `${accuracy}, but ${caveat}`] : [GOOD, accuracy];
}

/** @param {Law} law */
export function isCredible(law) {
    return trustOf(law)[0] >= FAIR && law.growth.at(0)?.is_settled !== false;
}

/** @param {Law} law */
export function trustMarkup(law) {
    const [index, reason] = trustOf(law);
    const grade = GRADES[index];
    return element("span", { class: `trust ${grade.class}`, title: reason },
        element("span", { "aria-hidden": "true" }, grade.mark), " ", grade.name);
}
