// The box that predicts the cost of a call with inputs that the reader types.
import { LARGEST_VALUE, MISSING } from "axes.js";
import { card, element, fill, menu } from "dom.js";
import { findCase, firstUnseen, predict } from "evaluate.js";
import { busiestCase, caseTag, startingRow } from "fit.js";
import { quantityText, seenText } from "format.js";
import { variable } from "formula.js";
import { featuresOf } from "law.js";
import { remember, route } from "route.js";

/** @type {[key: string, level: number, name: string][]} */
const ANSWERS = [["p05", 0.05, "5th percentile"], ["p50", 0.5, "Median"], ["p95", 0.95, "95th percentile"]];
/** As `perflaw predict` prints them. */
const TIMING_DIGITS = 3;
const COUNT_DIGITS = 6;
/** Commas count only between groups of three digits, since "1,5" may mean 1.5. */
const NUMBER = /^[-+]?([1-9]\d{0,2}(,\d{3})+(\.\d*)?|\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** The address has a key for each input that is not missing, and this one once the reader has typed. */
const ASKED = "if";

/**
 * Undefined for no text, which stands for a missing feature, and NaN for text that is no number in range.
 * @param {string} typed
 */
function parseNumber(typed) {
    const text = typed.replace(/[\s_]/g, "").replace("−", "-");
    if (!text) return undefined;
    const number = NUMBER.test(text) ? Number(text.replaceAll(",", "")) : NaN;
    return number === 0 || Math.abs(Math.log(Math.abs(number))) <= Math.log(LARGEST_VALUE) ? number : NaN;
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
    if (!(Math.abs(predict(law, row, 0.5)) < LARGEST_VALUE)) {
        return element("p", "bad", "The cost of these inputs is too large to work out.");
    }
    const extrapolated = firstUnseen(law, branch, row, true);
    const unseen = extrapolated ?? firstUnseen(law, branch, row);
    const rows = ANSWERS.map(([key, level, name]) => element("tr", key, element("th", { scope: "row" }, name),
        laws.map((each) => {
            const cost = predict(each, row, level);
            return element("td", { class: "number", "data-value": String(cost) },
                quantityText(cost < LARGEST_VALUE ? cost : NaN, each.unit,
                    each.is_noisy ? TIMING_DIGITS : COUNT_DIGITS));
        })));
    const corner = law.cases.length > 1 ? `Case ${caseTag(law, branch)}` : "";
    const heads = laws.length > 1 ? [corner, "now", "old"] : [corner];
    return [
        element("table", {},
            heads.some(Boolean) && element("thead", {}, element("tr", {},
                heads.map((head, i) => element("th", i ? "number" : {}, head)))),
            element("tbody", {}, rows)),
        unseen && element("p", "doubtful small", "⚠ The law has seen only ", variable(unseen.feature),
            ` = ${seenText(unseen)}. Outside that it may not hold`,
            extrapolated && !extrapolated.labels ? ", and its range is wider." : "."),
    ];
}

/**
 * @param {Fit} fit
 * @param {Law | undefined} old
 * @param {Case | undefined} branch The case to start in.
 * @param {(row: Row | undefined) => void} onAsk
 */
export function whatIfCard(fit, old, branch, onAsk) {
    const laws = old ? [fit.law, old] : [fit.law];
    const features = featuresOf(laws.flatMap((law) => law.cases));
    const [state, typical] = [route(), startingRow(fit, branch ?? busiestCase(fit.law))];
    const texts = new Map(features.map((feature) =>
        [feature, String((state.has(ASKED) ? state.get(`${ASKED}.${feature}`) : typical(feature)) ?? "")]));
    const result = element("div", { "aria-live": "polite" });
    const show = () => {
        const values = new Map([...texts].map(([feature, text]) =>
            [feature, labelsOf(laws, feature).length ? text || undefined : parseNumber(text)]));
        const wrong = features.find((feature) => Number.isNaN(values.get(feature)));
        /** @type {Row} */
        const row = (feature) => values.get(feature);
        fill(result, wrong === undefined ? answer(laws, row) : element("p", "bad", variable(wrong),
            " takes a number, such as 1500000 or 1.5e6, that is 0 or between 1e-100 and 1e100 in size."));
        return wrong === undefined ? row : undefined;
    };
    const fields = [...texts].map(([feature, start]) => {
        /** @param {string} text */
        const set = (text) => {
            texts.set(feature, text);
            const keyed = [...texts].map(([name, each]) => [`${ASKED}.${name}`, each]);
            remember({ [ASKED]: "1", ...Object.fromEntries(keyed) });
            onAsk(show());
        };
        const labels = labelsOf(laws, feature);
        const name = `what-if ${feature}`;
        if (labels.length) {
            /** @type {[string, string][]} */
            const options = [...new Set([...labels, start, ""])].map((label) => [label, label || MISSING]);
            return menu(name, variable(feature), options, start, set);
        }
        const input = element("input", { name, value: start, placeholder: "missing", autocomplete: "off" });
        input.addEventListener("input", () => set(input.value));
        return element("label", {}, element("span", {}, variable(feature)), input);
    });
    const asked = show();
    if (state.has(ASKED)) onAsk(asked);
    return card("what-if", features.length ? "What if" : "For any call", element("div", "fields", fields), result);
}
