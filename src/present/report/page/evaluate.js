// What a law says about a call. The answers come from the command's own code, compiled to WebAssembly; see ../wasm.
import { bytesOf } from "data.js";
import { featuresOf, formulaFeatures, seenIn } from "law.js";

/** In the order of PlOp and of pl_spread_levels. */
const OPS = ["<=", ">", "==", "!=", "in", "missing", "present"];
/** @type {Level[]} */
const LEVELS = ["p01", "p05", "p25", "p75", "p95", "p99"];

const { instance } = await WebAssembly.instantiate(bytesOf("evaluator"), { Math: Object(Math) });
const wasm = /** @type {Record<string, (...numbers: (number | boolean)[]) => number>} */ (instance.exports);

/** @type {Map<Value, number>} The module knows each name and label by a number, and takes 0 for none. */
const ids = new Map();
/** @type {WeakMap<Law | Case | Component, Addresses>} */
const loaded = new WeakMap();

/** @typedef {{law: number, branch: number, component: number, features: string[]}} Addresses */

/** @param {Value} text */
function idOf(text) {
    if (typeof text !== "string") return 0;
    if (!ids.has(text)) ids.set(text, ids.size + 1);
    return ids.get(text) ?? 0;
}

/**
 * @param {Seen[]} ranges
 * @param {Addresses} at
 */
function loadSeen(ranges, { law, branch }) {
    for (const { feature, min = NaN, max = NaN, labels = [undefined] } of ranges) {
        for (const label of labels) wasm.add_seen(law, branch, idOf(feature), idOf(label), min, max);
    }
}

/**
 * @param {Component} component
 * @param {Addresses} at Of its case.
 */
function loadComponent(component, at) {
    const { probability, spread, ties } = component;
    const address = wasm.add_component(at.branch, probability, spread.kind === "absolute");
    LEVELS.forEach((level, i) => wasm.set_quantile(address, i, spread.quantiles[level]));
    for (const formula of [component, ...ties.map((tie) => tie.rival)]) {
        const sum = wasm.add_formula(address, formula !== component, formula.intercept);
        for (const { coefficient, factors } of formula.terms) {
            const term = wasm.add_term(sum, coefficient);
            for (const { feature, power, log, min, base = 0 } of factors) {
                wasm.add_factor(term, idOf(feature), power, log, idOf(min), base);
            }
        }
    }
    loaded.set(component, { ...at, component: address });
}

/**
 * Hands a law to the module, which the other functions need.
 * @param {Law} law
 */
export function loadLaw(law) {
    if (loaded.has(law)) return;
    const rivals = law.cases.flatMap((branch) => branch.components).flatMap(({ ties }) => ties.map((tie) => tie.rival));
    const named = [...featuresOf(law.cases), ...formulaFeatures(rivals), ...law.seen.map((seen) => seen.feature)];
    const address = wasm.new_law(law.is_noisy, law.may_be_negative);
    const whole = { law: address, branch: 0, component: 0, features: [...new Set(named)] };
    loadSeen(law.seen, whole);
    for (const branch of law.cases) {
        const at = { ...whole, branch: wasm.add_case(address) };
        for (const { feature, op, value = [] } of branch.when) {
            const condition = wasm.add_condition(at.branch, idOf(feature), OPS.indexOf(op));
            for (const each of [value].flat()) wasm.add_value(condition, idOf(each), Number(each));
        }
        for (const component of branch.components) loadComponent(component, at);
        loadSeen(branch.seen, at);
        loaded.set(branch, at);
    }
    wasm.end_law();
    loaded.set(law, whole);
}

/**
 * Makes @row the call that the next question is about.
 * @param {Law | Case | Component} part
 * @param {Row} row
 */
function ask(part, row) {
    const at = /** @type {Addresses} */ (loaded.get(part));
    wasm.new_call();
    for (const feature of at.features) {
        const value = row(feature);
        wasm.add_feature(idOf(feature), idOf(value), Number(value));
    }
    return at;
}

/**
 * @param {Law} law
 * @param {Row} row
 * @returns {Case | undefined}
 */
export function findCase(law, row) {
    return law.cases[wasm.find_case(ask(law, row).law)];
}

/**
 * The one whose median is nearest to @cost; undefined if a feature is missing.
 * @param {Case} branch
 * @param {Row} row
 * @param {number} cost
 * @returns {Component | undefined}
 */
export function nearestComponent(branch, row, cost) {
    return branch.components[wasm.nearest_component(ask(branch, row).branch, cost)];
}

/**
 * NaN if a feature is missing.
 * @param {Component} component
 * @param {Row} row
 */
export function medianOf(component, row) {
    return wasm.median(ask(component, row).component);
}

/**
 * The share of a component's calls that cost at most @cost.
 * @param {Component} component
 * @param {Row} row
 * @param {number} cost
 */
export function shareBelow(component, row, cost) {
    return wasm.share_below(ask(component, row).component, cost);
}

/**
 * The first range of a case that @row lies outside.
 * @param {Law} law
 * @param {Case} branch
 * @param {Row} row
 * @param {boolean} [mustBeNamed] by the case, as it must be to widen a prediction.
 */
export function firstUnseen(law, branch, row, mustBeNamed = false) {
    const at = ask(branch, row);
    const id = wasm.unseen_feature(at.law, at.branch, mustBeNamed);
    return id ? seenIn(law, branch, at.features.find((feature) => idOf(feature) === id)) : undefined;
}

/**
 * @param {Component} component
 * @param {Row} row
 * @param {number} level
 */
export function componentQuantile(component, row, level) {
    const at = ask(component, row);
    return wasm.component_quantile(at.law, at.branch, at.component, level);
}

/**
 * NaN if no case covers @row.
 * @param {Law} law
 * @param {Row} row
 * @param {number} level
 */
export function predict(law, row, level) {
    return wasm.predict(ask(law, row).law, level);
}
