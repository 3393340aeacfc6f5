// The plots of one law, and the controls that they share.
import { CALL_ORDER, PREDICTION, axisOf, suitsLog } from "axes.js";
import { callDetails } from "calls.js";
import { card, checkbox, element, fill, keepingFocus, menu } from "dom.js";
import { busiestCase, callsIn, caseTag, informativeFeatures } from "fit.js";
import { counted, shortened } from "format.js";
import { conditionsText } from "formula.js";
import { histogram } from "histogram.js";
import { featuresOf, formulaFeatures } from "law.js";
import { residuals } from "residuals.js";
import { remember, route } from "route.js";
import { scatter } from "scatter.js";
import { surfaceCard } from "surface.js";

const FEWEST_CALLS_TO_DIAGNOSE = 5;
const LONGEST_OPTION = 60;

/**
 * The features in the formulas of a law, or of one of its cases, and of its baseline.
 * @param {Fit} fit
 * @param {Fit | undefined} old
 * @param {Case | undefined} branch
 */
function curveFeatures(fit, old, branch) {
    const modes = [...fit.modes.filter((mode) => !branch || mode.branch === branch), ...old?.modes ?? []];
    return formulaFeatures(modes.map((mode) => mode.component));
}

/**
 * What @state asks for, with defaults that suit the calls.
 * @param {Fit} fit
 * @param {Fit | undefined} old
 * @param {URLSearchParams} state
 * @returns {Choices}
 */
export function readChoices(fit, old, state) {
    const { law } = fit;
    const branch = law.cases.find((each) => caseTag(law, each) === state.get("case"));
    const inFormulas = curveFeatures(fit, old, branch);
    const main = !branch || inFormulas.includes(law.main_feature ?? "") ? law.main_feature : undefined;
    const axis = axisOf(fit, state.get("x") ?? main ?? inFormulas[0] ?? featuresOf(law.cases)[0] ?? CALL_ORDER);
    const calls = [...callsIn(fit, branch), ...branch ? [] : old?.calls ?? []];
    /** @param {string} key @param {boolean} usual */
    const flag = (key, usual) => state.has(key) ? state.get(key) === "1" : usual;
    /** @param {Call} call */
    const cost = (call) => call.cost;
    const usualX = axis.name !== CALL_ORDER && !axis.labels &&
        suitsLog(calls, axis.at, inFormulas.includes(axis.name) && suitsLog(calls, cost));
    const logX = !axis.labels && flag("logx", usualX);
    const logY = flag("logy", suitsLog(calls, cost, usualX));
    const hold = axis.name !== PREDICTION && flag("hold", inFormulas.includes(axis.name));
    return { axis, branch, logX, logY, hold };
}

/**
 * @param {Fit} fit
 * @param {Fit | undefined} old
 * @param {Choices} choices
 * @param {(changes: Record<string, string>) => void} change
 */
function controls(fit, old, { axis, branch, logX, logY, hold }, change) {
    const { law, sample } = fit;
    const stored = sample.features.map((column) => column.name);
    const names = new Set([...featuresOf(law.cases).filter((name) => stored.includes(name)), PREDICTION, CALL_ORDER,
        ...informativeFeatures(fit).filter((name) => stored.includes(name)), ...stored]);
    /** @type {[string, string][]} */
    const cases = law.cases.map((each) => [
        caseTag(law, each), `${caseTag(law, each)}: ${shortened(conditionsText(each.when), LONGEST_OPTION)}`,
    ]);
    /** @param {string} key */
    const toggle = (key) => (/** @type {boolean} */ on) => change({ [key]: on ? "1" : "0" });
    const hasOthers = axis.name !== PREDICTION && curveFeatures(fit, old, branch).some((name) => name !== axis.name);
    return element("div", "controls",
        menu("x", "Against", [...names].map((name) => [name, shortened(name, LONGEST_OPTION)]), axis.name,
            (x) => change({ x, logx: "", hold: "" })),
        cases.length > 1 && menu("case", "Case", [["", "all"], ...cases], branch ? caseTag(law, branch) : "",
            (tag) => change({ case: tag })),
        !axis.labels && checkbox("logx", "log x", logX, toggle("logx")),
        checkbox("logy", "log y", logY, toggle("logy")),
        hasOthers && checkbox("hold", "hold other features fixed", hold, toggle("hold")));
}

/**
 * @param {Fit} fit
 * @param {Fit | undefined} old
 */
export function plots(fit, old) {
    const { law, sample } = fit;
    const main = element("section", { class: "card", id: "scatter" });
    const more = element("div", "tiles");
    const details = element("div", { id: "call", "aria-live": "polite" });
    /** @type {Row | undefined} */
    let whatIf;
    /** @param {Call} call */
    const onChoose = (call) => {
        fill(details, callDetails(old?.calls.includes(call) ? old : fit, call, () => fill(details)));
        details.scrollIntoView({ block: "nearest" });
    };
    /** @param {Record<string, string>} changes */
    const change = (changes) => {
        remember(changes);
        keepingFocus(draw);
    };
    const drawMain = () => {
        const choices = { ...readChoices(fit, old, route()), whatIf };
        fill(main, controls(fit, old, choices, change), scatter(fit, old, choices, onChoose),
            sample.features_left_out > 0 && element("p", "muted small",
                `The page had no room for ${counted(sample.features_left_out, "more feature")}; `,
                "a report on this function alone (", element("code", {}, "-f NAME"), ") has more."),
            details);
        return choices;
    };
    const draw = () => {
        const choices = drawMain();
        const branch = choices.branch ?? busiestCase(law, (each) => each.components.length > 1) ?? busiestCase(law);
        fill(more, fit.calls.length >= FEWEST_CALLS_TO_DIAGNOSE && [
            surfaceCard(fit, choices, change, onChoose),
            branch && card("histogram", "Distribution", histogram(fit, branch)),
            card("residuals", "Residuals", residuals(fit, choices, onChoose)),
        ]);
    };
    draw();
    /** @param {Row | undefined} row */
    const showWhatIf = (row) => {
        whatIf = row;
        drawMain();
    };
    return { main, more, showWhatIf, onChoose };
}
