// Single calls: the costliest ones, and all the features of one.
import { button, card, element } from "dom.js";
import { informativeFeatures } from "fit.js";
import { countText, counted, numberText, quantityText, valueText } from "format.js";
import { variable } from "formula.js";
import { modeMarker } from "theme.js";

/** As many as ../sample.c always keeps. */
const COSTLIEST_CALLS = 10;
const MOST_COLUMNS = 5;

/**
 * @param {Fit} fit
 * @param {Call} call
 * @param {() => void} onClose
 */
export function callDetails({ law, sample }, call, onClose) {
    return [
        element("div", "controls",
            element("h3", {}, `Stored call ${countText(call.place + 1)}: ${quantityText(call.cost, law.unit)}`),
            element("span", "muted", `stands for ${counted(call.weight, "call")}`), button("Close", onClose)),
        element("dl", { class: "features", tabindex: "0" }, sample.features.map(({ name }) =>
            element("div", {}, element("dt", {}, variable(name)), element("dd", {}, valueText(call.row(name)))))),
    ];
}

/**
 * @param {Fit} fit
 * @param {(call: Call) => void} onChoose
 */
export function costliestCalls(fit, onChoose) {
    const { law, modes } = fit;
    const features = informativeFeatures(fit).slice(0, MOST_COLUMNS);
    /** @param {Child} content */
    const cell = (content) => element("td", "number", content);
    const heads = [
        law.metric, "the law says", "ratio", modes.length > 1 && "case", ...features.map(variable), "details",
    ];
    const rows = [...fit.calls].sort((a, b) => b.cost - a.cost).slice(0, COSTLIEST_CALLS).map((call) =>
        element("tr", {},
            cell(element("b", {}, quantityText(call.cost, law.unit))),
            cell(quantityText(call.median, law.unit)),
            cell(call.median > 0 ? `${numberText(call.cost / call.median, 2)}×` : "–"),
            modes.length > 1 && cell(call.mode && modeMarker(call.mode)),
            features.map((feature) => cell(valueText(call.row(feature)))),
            cell(button(`call ${countText(call.place + 1)}`, () => onChoose(call)))));
    return card("costliest", law.unit === "ns" ? "Slowest calls" : "Costliest calls",
        element("div", "scrolls", element("table", {},
            element("thead", {}, element("tr", {}, heads.map((head) => head && element("th", "number", head)))),
            element("tbody", {}, rows))));
}
