// A law together with the calls behind it.
import { unpack } from "data.js";
import { findCase, loadLaw, medianOf, nearestComponent } from "evaluate.js";
import { quantityText, shortened, valueText } from "format.js";
import { featuresOf } from "law.js";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DESCRIBED_FEATURES = 8;
const LONGEST_NAME = 44;

/**
 * @param {Law} law
 * @param {Case} branch
 */
export function caseTag(law, branch) {
    const index = law.cases.indexOf(branch);
    return LETTERS[index % LETTERS.length] + "′".repeat(Math.floor(index / LETTERS.length));
}

/**
 * @param {Law} law
 * @returns {Mode[]}
 */
export function modesOf(law) {
    return law.cases
        .flatMap((branch) => branch.components.map((component, i) => ({
            branch, component, tag: caseTag(law, branch) + (branch.components.length > 1 ? i + 1 : ""),
        })))
        .map((mode, style) => ({ ...mode, style }));
}

/**
 * The mode whose median is nearest to @cost, by ratio.
 * @param {Law} law
 * @param {Mode[]} modes
 * @param {Row} row
 * @param {number} cost
 */
function nearestMode(law, modes, row, cost) {
    const branch = findCase(law, row);
    const component = branch && nearestComponent(branch, row, cost);
    const mode = modes.find((each) => each.component === component);
    return { mode, median: component ? medianOf(component, row) : NaN };
}

/**
 * @param {Law | undefined} law
 * @param {string} id Of the element that holds its calls.
 * @returns {Promise<Fit | undefined>}
 */
export async function loadFit(law, id) {
    if (!law) return undefined;
    loadLaw(law);
    const sample = /** @type {Sample | undefined} */ (await unpack(id))
        ?? { stored: 0, features_left_out: 0, places: [], costs: [], weights: [], features: [] };
    const columns = new Map(sample.features.map((column) => [column.name, column]));
    const modes = modesOf(law);
    const calls = sample.costs.map((cost, i) => {
        /** @type {Row} */
        const row = (feature) => {
            const column = columns.get(feature);
            const value = column?.values[column.values.length > 1 ? i : 0] ?? undefined;
            return value !== undefined && column?.labels ? column.labels[value] : value;
        };
        return { row, cost, place: sample.places[i], weight: sample.weights[i], ...nearestMode(law, modes, row, cost) };
    });
    return { law, modes, sample, calls };
}

/**
 * The value with a share @level of the calls' weight below it. Calls whose value is NaN are left out.
 * @param {Call[]} calls
 * @param {(call: Call) => number} valueOf
 * @param {number} level
 */
export function quantileOf(calls, valueOf, level) {
    const pairs = calls.map((call) => ({ value: valueOf(call), weight: call.weight }))
        .filter(({ value }) => !Number.isNaN(value)).sort((a, b) => a.value - b.value);
    let left = level * totalWeight(pairs);
    return (pairs.find(({ weight }) => (left -= weight) <= 0) ?? pairs.at(-1))?.value ?? NaN;
}

/** @param {{weight: number}[]} calls */
export function totalWeight(calls) {
    return calls.reduce((sum, call) => sum + call.weight, 0);
}

/**
 * @param {Fit} fit
 * @param {Case | undefined} branch Undefined for all.
 */
export function callsIn(fit, branch) {
    return branch ? fit.calls.filter((call) => call.mode?.branch === branch) : fit.calls;
}

/**
 * The case with most calls, among those that pass @test.
 * @param {Law} law
 * @param {(branch: Case) => boolean} test
 * @returns {Case | undefined}
 */
export function busiestCase(law, test = () => true) {
    return law.cases.filter(test).sort((a, b) => (b.share ?? 0) - (a.share ?? 0))[0];
}

/**
 * The middle value of each feature among the calls of a case.
 * @param {Fit} fit
 * @param {Case | undefined} branch
 * @returns {Row}
 */
export function typicalRow(fit, branch) {
    const calls = callsIn(fit, branch);
    /** @type {Map<string, Value>} */
    const known = new Map();
    return (feature) => {
        if (!known.has(feature)) {
            const values = [...new Set(calls.map((call) => call.row(feature)))].filter((value) => value !== undefined)
                .sort((a, b) => Number(a) - Number(b));
            /** @type {Map<Value, number>} */
            const ranks = new Map(values.map((value, rank) => [value, rank]));
            known.set(feature, values[quantileOf(calls, (call) => ranks.get(call.row(feature)) ?? NaN, 0.5)]);
        }
        return known.get(feature);
    };
}

/**
 * A typical call of a case. The features that the case does not name are typical of all calls.
 * @param {Fit} fit
 * @param {Case | undefined} branch
 * @returns {Row}
 */
export function startingRow(fit, branch) {
    const [typical, overall] = [typicalRow(fit, branch), typicalRow(fit, undefined)];
    const named = featuresOf(branch ? [branch] : []);
    return (feature) => (named.includes(feature) ? typical : overall)(feature);
}

/**
 * The law's features, then the others that vary.
 * @param {Fit} fit
 */
export function informativeFeatures({ law, sample }) {
    const varying = sample.features.filter(({ values }) => values.some((value) => value !== values[0]));
    return [...new Set([...featuresOf(law.cases), ...varying.map((column) => column.name)])];
}

/**
 * Returns a function that gives the lines of a call's tooltip.
 * @param {Fit} fit
 * @param {string} [first] A feature to name before the others.
 * @returns {(call: Call) => string[]}
 */
export function describer(fit, first) {
    const { unit, metric } = fit.law;
    const features = [...new Set([first ?? [], informativeFeatures(fit)].flat())].slice(0, DESCRIBED_FEATURES);
    return (call) => [
        `${metric} ${quantityText(call.cost, unit)}` +
            (call.mode ? `; the law says ${quantityText(call.median, unit)}` : ""),
        ...features.map((feature) => shortened(`${feature} = ${valueText(call.row(feature))}`, LONGEST_NAME)),
    ];
}
