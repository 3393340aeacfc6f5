// The box that predicts the cost of a call with inputs that the reader types.
import { card, element, fill, menu } from "dom.js";
import { findCase, firstUnseen, predict } from "evaluate.js";
import { busiestCase, caseTag, typicalRow } from "fit.js";
import { quantityText, seenText } from "format.js";
import { variable } from "formula.js";
import { featuresOf } from "law.js";

/** @type {[key: string, level: number, name: string][]} */
const ANSWERS = [["p05", 0.05, "5th percentile"], ["p50", 0.5, "Median"], ["p95", 0.95, "95th percentile"]];
/** As `perflaw predict` prints them. */
const TIMING_DIGITS = 3;
const COUNT_DIGITS = 6;
/** Commas count only between groups of three digits, since "1,5" may mean 1.5. */
const NUMBER = /^[-+]?([1-9]\d{0,2}(,\d{3})+(\.\d*)?|\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/**
 * Undefined for no text, which stands for a missing feature, and NaN for text that is no number.
 * @param {string} typed
 */
function parseNumber(typed) {
    const text = typed.replace(/[\s_]/g, "").replace("−", "-");
    return !text ? undefined : NUMBER.test(text) ? Number(text.replaceAll(",", "")) : NaN;
}

/**
 * @param {Law[]} laws
 * @param {string} feature
 */
function labelsOf(laws, feature) {
    const tests = laws.flatMap((law) => law.cases).flatMap((branch) => branch.when);
    const values = [
        ...laws.flatMap((law) => law.seen).flatMap((seen) => seen.feature === feature ? seen.labels ?? [] : []),
        ...tests.flatMap((test) => test.feature === feature ? test.value : []),
    ];
    return [...new Set(values.flatMap((value) => typeof value === "string" ? value : []))];
}

/**
 * @param {Law[]} laws The law, then any baseline's.
 * @param {Row} row
 */
function answer(laws, row) {
    const [law] = laws;
    const branch = findCase(law, row);
    if (!branch || Number.isNaN(predict(law, row, 0.5))) {
        const missing = featuresOf(branch ? [branch] : law.cases).filter((feature) => row(feature) === undefined);
        return element("p", "bad", missing.length ? `Give ${missing.join(" and ")}.` : "No case covers these inputs.");
    }
    const unseen = firstUnseen(law, branch, row);
    const rows = ANSWERS.map(([key, level, name]) => element("tr", key, element("th", { scope: "row" }, name),
        laws.map((each) => {
            const cost = predict(each, row, level);
            return element("td", { class: "number", "data-value": String(cost) },
                quantityText(cost, each.unit, each.is_noisy ? TIMING_DIGITS : COUNT_DIGITS));
        })));
    const corner = law.cases.length > 1 ? `Case ${caseTag(law, branch)}` : "";
    const heads = laws.length > 1 ? [corner, "now", "old"] : [corner];
    return [
        element("table", {},
            heads.some(Boolean) && element("thead", {}, element("tr", {},
                heads.map((head, i) => element("th", i ? "number" : {}, head)))),
            element("tbody", {}, rows)),
        unseen && element("p", "doubtful small", "⚠ The law has seen only ", variable(unseen.feature),
            ` = ${seenText(unseen)}. Outside that it may not hold${unseen.labels ? "" : ", and its range is wider"}.`),
    ];
}

/**
 * @param {Fit} fit
 * @param {Law | undefined} old
 * @param {(row: Row | undefined) => void} onAsk
 */
export function whatIfCard(fit, old, onAsk) {
    const laws = old ? [fit.law, old] : [fit.law];
    const features = featuresOf(laws.flatMap((law) => law.cases));
    const [typical, overall] = [typicalRow(fit, busiestCase(fit.law)), typicalRow(fit, undefined)];
    const tested = featuresOf([busiestCase(fit.law) ?? []].flat());
    const values = new Map(features.map((name) => [name, tested.includes(name) ? typical(name) : overall(name)]));
    const result = element("div", { "aria-live": "polite" });
    const show = () => {
        const wrong = [...values].find(([, value]) => typeof value === "number" && !Number.isFinite(value))?.[0];
        /** @type {Row} */
        const row = (feature) => values.get(feature);
        fill(result, wrong ? element("p", "bad", variable(wrong), " takes a number, such as 1500000 or 1.5e6.")
            : answer(laws, row));
        return wrong ? undefined : row;
    };
    const fields = features.map((feature) => {
        /** @param {Value} value */
        const set = (value) => {
            values.set(feature, value);
            onAsk(show());
        };
        const labels = labelsOf(laws, feature);
        const start = String(values.get(feature) ?? "");
        const name = `what-if ${feature}`;
        if (labels.length) {
            /** @type {[string, string][]} */
            const options = labels.map((label) => [label, label]);
            return menu(name, variable(feature), [...options, ["", "(missing)"]], start,
                (label) => set(label || undefined));
        }
        const input = element("input", { name, value: start, placeholder: "missing", autocomplete: "off" });
        input.addEventListener("input", () => set(parseNumber(input.value)));
        return element("label", {}, element("span", {}, variable(feature)), input);
    });
    show();
    return card("what-if", features.length ? "What if" : "For any call", element("div", "fields", fields), result);
}
