// A law as curves along one axis, with its 90% band and the inputs that it has not seen.
import { PREDICTION, along } from "axes.js";
import { componentQuantile, findCase, firstUnseen, medianOf } from "evaluate.js";
import { callsIn } from "fit.js";
import { formulaFeatures, seenIn, withValue } from "law.js";
import { LAYERS, line } from "marks.js";
import { colour } from "theme.js";

const STEPS = 120;
const BAND_LEVELS = [0.05, 0.95];
const NEAR_END = 0.5;
const LABEL_HALF_WIDTH = 0.4;
const UNSEEN_DASH = [5, 4];
const HATCH_GAP = 9;

/** @typedef {{x: number, low: number, median: number, high: number, unseen: boolean}} Stop */
/** @type {Stop} */
const GAP = { x: NaN, low: NaN, median: NaN, high: NaN, unseen: false };

/**
 * @param {Law} law
 * @param {Mode} mode
 * @param {Row} row
 * @param {number} x
 * @returns {Stop}
 */
function stopAt(law, { branch, component }, row, x) {
    const median = medianOf(component, row);
    const [low, high] = BAND_LEVELS.map((level) => componentQuantile(component, row, level));
    return { x, low, median, high, unseen: Boolean(firstUnseen(law, branch, row)) };
}

/**
 * Even steps along a scale, and both sides of each threshold, so that curves end where their cases do.
 * @param {Law[]} laws
 * @param {Axis} axis
 * @param {Scale} scale
 */
function placesAlong(laws, axis, scale) {
    const edges = laws.flatMap((law) => law.cases).flatMap((branch) => branch.when)
        .filter(({ feature }) => feature === axis.feature).flatMap(({ value }) => value).map(Number)
        .flatMap((edge) => [edge, edge + Math.abs(edge || 1) * 1e-9]);
    return [...Array.from({ length: STEPS + 1 }, (_, i) => along(scale, i / STEPS)), ...edges]
        .filter((x) => x >= scale.min && x <= scale.max).sort((a, b) => a - b);
}

/**
 * Traces one mode of @law, which may be the baseline's, through the inputs of one case of @fit.
 * @param {Law} law
 * @param {Mode} mode
 * @param {{fit: Fit, branch: Case, held: Row, choices: Choices, scale: Scale}} slice
 * @returns {Stop[]} Empty if the mode is no curve along this axis.
 */
export function trace(law, mode, { fit, branch, held, choices: { axis, hold, whatIf, branch: only }, scale }) {
    const calls = callsIn(fit, branch);
    if (axis.name === PREDICTION) {
        const own = calls.filter((call) => call.mode === mode).sort((a, b) => a.median - b.median);
        return own.map((call) => stopAt(law, mode, call.row, call.median));
    }
    const features = formulaFeatures([mode.component]);
    if (!hold && features.some((feature) => feature !== axis.feature)) return [];
    // Among several cases, only those that grow up to the end of the calls go on, to keep the plot readable.
    const [own, all] = [mode.branch, undefined].map((each) => seenIn(law, each, axis.feature)?.max ?? NaN);
    const isAlone = law.cases.length === 1 || only || (whatIf && findCase(law, whatIf) === mode.branch);
    /** @param {number} x */
    const goesOn = (x) => isAlone || (features.includes(axis.name) && x > own && own >= NEAR_END * all);
    /** @param {Value} value @param {number} x */
    const stop = (value, x) => {
        const row = axis.feature ? withValue(held, axis.feature, value) : held;
        const applies = findCase(fit.law, row) === branch && findCase(law, row) === mode.branch;
        return applies && (goesOn(x) || !firstUnseen(law, mode.branch, row))
            ? stopAt(law, mode, row, x) : { ...GAP, x };
    };
    if (!axis.labels) return placesAlong([law, fit.law], axis, scale).map((x) => stop(x, x));
    const occupied = new Set(calls.map((call) => Math.round(axis.at(call))));
    return axis.labels.flatMap((label, i) => !occupied.has(i) ? []
        : [stop(label, i - LABEL_HALF_WIDTH), stop(label, i + LABEL_HALF_WIDTH), { ...GAP, x: i + 0.5 }]);
}

/**
 * The band and the median of a traced mode.
 * @param {Stop[]} stops
 * @param {Scale} scale Of costs.
 * @param {{stroke: string, band: string, style?: Partial<Dataset>}} look
 * @returns {Dataset[]}
 */
export function curveDatasets(stops, scale, { stroke, band, style }) {
    // A browser would draw every dash of a line that runs far off the plot.
    const [floor, ceiling] = [along(scale, -1), along(scale, 2)];
    /** @param {"low" | "median" | "high"} key */
    const points = (key) => stops.map((stop) => ({ x: stop.x, y: Math.min(Math.max(stop[key], floor), ceiling) }));
    /** @type {Dataset["segment"]} */
    const segment = { borderDash: ({ p0DataIndex: i }) => stops[i].unseen ? UNSEEN_DASH : undefined };
    return [
        line(points("low"), band, { borderWidth: 0, order: LAYERS.band }),
        line(points("high"), band, { borderWidth: 0, order: LAYERS.band, fill: "-1", backgroundColor: band }),
        line(points("median"), stroke, { segment, ...style }),
    ];
}

/**
 * Hatches the parts of a plot left of @low and right of @high.
 * @param {Plot} plot
 * @param {number} low
 * @param {number} high
 */
export function hatchUnseen({ ctx: context, chartArea: area, scales }, low, high) {
    const sides = [
        [area.left, low > scales.x.min ? scales.x.getPixelForValue(low) : area.left],
        [scales.x.getPixelForValue(high), area.right],
    ];
    for (const [left, right] of sides.filter(([from, to]) => to > from)) {
        context.save();
        context.beginPath();
        context.rect(left, area.top, right - left, area.height);
        context.clip();
        context.beginPath();
        for (let x = left - area.height; x < right; x += HATCH_GAP) {
            context.moveTo(x, area.bottom);
            context.lineTo(x + area.height, area.top);
        }
        context.strokeStyle = colour("muted", 0.2);
        context.lineWidth = 1;
        context.stroke();
        context.restore();
        context.save();
        context.textBaseline = "top";
        context.font = `11px ${Chart.defaults.font.family}`;
        context.fillStyle = colour("muted");
        context.textAlign = "center";
        if (context.measureText("not seen").width < right - left) {
            context.fillText("not seen", (left + right) / 2, area.top + 5);
        }
        context.restore();
    }
}
