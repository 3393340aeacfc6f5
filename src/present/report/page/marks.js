// The datasets that plots are made of: calls as dots, and laws as curves.
import { quantileOf } from "fit.js";
import { shortened } from "format.js";
import { conditionsText } from "formula.js";
import { seriesColour, seriesShape } from "theme.js";

/** Chart.js paints the highest order first. */
export const LAYERS = { highlight: 0, curve: 1, calls: 2, oldCalls: 3, band: 4 };
/** A call with less than this part of the usual weight was kept for being extreme, and is drawn hollow. */
const RARE_WEIGHT = 0.1;
const MANY_CALLS = 600;
const TOP_LEVEL = 0.97;
const LINEAR_HEADROOM = 0.5;
const LOG_HEADROOM = 5;
const MOST_NAMED_MODES = 6;
const LONGEST_LEGEND = 44;

/**
 * @param {Fit} fit
 * @param {Mode} mode
 */
function modeLabel({ modes }, { branch, component, tag }) {
    if (modes.length === 1) return "calls";
    if (modes.length > MOST_NAMED_MODES) return tag;
    const chance = branch.components.length > 1 ? `${Math.round(100 * component.probability)}% of calls` : "";
    return `${tag}: ${shortened(conditionsText(branch.when), LONGEST_LEGEND) || chance}`;
}

/** @param {Point[]} points */
function radiusAmong(points) {
    return points.length > MANY_CALLS ? 2 : 3;
}

/**
 * @param {Point[]} data
 * @param {Partial<Dataset>} style
 * @returns {Dataset}
 */
export function dots(data, style) {
    return {
        data, showLine: false, order: LAYERS.calls, pointRadius: radiusAmong(data),
        pointHitRadius: 3, pointHoverRadius: 6, clip: 6, borderWidth: 1, ...style,
    };
}

/**
 * A dataset for each mode that has calls among @points.
 * @param {Fit} fit
 * @param {Point[]} points
 * @param {(mode: Mode) => string} labelOf
 */
export function dotsByMode(fit, points, labelOf = (mode) => modeLabel(fit, mode)) {
    const rare = RARE_WEIGHT * quantileOf(fit.calls, (call) => call.weight, 0.5);
    return [...fit.modes, undefined].flatMap((mode) => {
        const data = points.filter(({ call }) => call?.mode === mode);
        const fill = seriesColour(mode?.style, 0.45);
        return !data.length ? [] : dots(data, {
            label: mode ? labelOf(mode) : "in no case",
            pointStyle: seriesShape(mode?.style),
            pointRadius: radiusAmong(points),
            borderColor: seriesColour(mode?.style, 0.7),
            pointBackgroundColor: data.map(({ call }, i) => i > 0 && call && call.weight < rare ? "transparent" : fill),
        });
    });
}

/**
 * Points whose y is NaN break the line.
 * @param {Point[]} data
 * @param {string} borderColor
 * @param {Partial<Dataset>} [style]
 * @returns {Dataset}
 */
export function line(data, borderColor, style) {
    return { data, borderColor, borderWidth: 2, order: LAYERS.curve, pointStyle: "line", ...style };
}

/**
 * Whether a point has a place on both scales, if perhaps past their ends.
 * @param {Point} point
 * @param {boolean} logX
 * @param {boolean} logY
 */
export function isPlottable({ x, y }, logX, logY) {
    return Number.isFinite(x + y) && (!logX || x > 0) && (!logY || y > 0);
}

/**
 * Leaves out the few costs far above both the law and the other calls, which would flatten the rest.
 * @param {Point[]} points
 * @param {boolean} log
 */
export function costsToShow(points, log) {
    const costs = points.map((point) => point.y).sort((a, b) => a - b);
    const medians = points.map(({ y, call }) => call ? y * call.median / call.cost : NaN).filter(Number.isFinite);
    const top = Math.max(costs[Math.floor(TOP_LEVEL * costs.length)], ...medians);
    return costs.filter((cost) => cost <= top + Math.abs(top) * (log ? LOG_HEADROOM : LINEAR_HEADROOM));
}

/**
 * @param {Point[]} points
 * @param {Scale} scale
 */
export function pinned(points, scale) {
    return points.map((point) => ({ ...point, y: Math.min(point.y, scale.max) }));
}
