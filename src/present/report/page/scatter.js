// The main plot: calls against one feature, with the law and the baseline's.
import { PREDICTION, axisScale, scaleOf } from "axes.js";
import { curveDatasets, hatchUnseen, trace } from "curves.js";
import { findCase, medianOf, predict } from "evaluate.js";
import { figure } from "figure.js";
import { callsIn, caseTag, describer, typicalRow } from "fit.js";
import { countText, counted, valueText } from "format.js";
import { formulaFeatures, numberIn, seenIn, withValue } from "law.js";
import { LAYERS, costsToShow, dots, dotsByMode, isPlottable, pinned } from "marks.js";
import { colour, seriesColour } from "theme.js";

/** The part of a plot's width that shows where the law leads past the seen range. */
const BEYOND = 0.12;
const MOST_HELD_NAMES = 4;
const ROUNDING = 1e-9;
const OLD_DASH = [2, 3];

/**
 * The values at which each case's other features are held: the what-if box's, or else typical ones.
 * @param {Fit} fit
 * @param {Choices} choices
 */
function heldRows(fit, { branch: only, whatIf }) {
    return new Map((only ? [only] : fit.law.cases).map((branch) => {
        const typical = typicalRow(fit, branch);
        /** @type {Row} */
        const asked = (feature) => whatIf?.(feature) ?? typical(feature);
        return [branch, whatIf && findCase(fit.law, asked) === branch ? asked : typical];
    }));
}

/**
 * What a call would have cost with the other features at @held, had it kept its distance from its law.
 * @param {Call} call
 * @param {Row} held
 */
export function costAt({ mode, cost, median }, held) {
    const target = mode ? medianOf(mode.component, held) : NaN;
    if (!Number.isFinite(target)) return cost;
    return mode?.component.spread.kind === "relative" && median > 0 ? cost * target / median : cost + target - median;
}

/**
 * @param {Call[]} calls Of the law or of its baseline.
 * @param {Fit} fit
 * @param {Choices} choices
 * @param {Map<Case, Row>} held
 * @returns {Point[]}
 */
function pointsOf(calls, fit, { axis, hold, branch: only }, held) {
    return calls.flatMap((call) => {
        const branch = findCase(fit.law, call.row);
        const others = hold && branch && held.get(branch);
        const row = others && axis.feature ? withValue(others, axis.feature, call.row(axis.feature)) : others;
        return only && branch !== only ? [] : { x: axis.at(call), y: row ? costAt(call, row) : call.cost, call };
    });
}

/**
 * @param {Fit} fit
 * @param {Fit | undefined} old
 * @param {Choices} choices
 * @param {Map<Case, Row>} held
 */
function heldText(fit, old, { axis, hold }, held) {
    const oldComponents = old?.modes.map((mode) => mode.component) ?? [];
    const values = [...held].flatMap(([branch, row]) => formulaFeatures([...branch.components, ...oldComponents])
        .filter((feature) => feature !== axis.feature && row(feature) !== undefined)
        .map((feature) => `${feature} = ${valueText(row(feature))}` +
            (held.size > 1 ? ` (case\u00a0${caseTag(fit.law, branch)})` : "")));
    if (!values.length || axis.name === PREDICTION) return "";
    if (!hold) return "A formula that depends on other features has no curve here until they are held fixed.";
    const list = values.slice(0, MOST_HELD_NAMES).join(", ") + (values.length > MOST_HELD_NAMES ? " and so on" : "");
    return `The law moves each call to what it would cost at ${list}.`;
}

/**
 * @param {Fit} fit
 * @param {Point[]} points Those that have a place.
 * @param {Choices} choices
 * @param {Scale} y
 */
function callsText(fit, points, { axis, branch }, y) {
    const lost = callsIn(fit, branch).length - points.length;
    const above = points.filter((point) => point.y > y.max).length;
    const sampled = fit.calls.length < fit.law.calls;
    return [
        sampled && `A sample of ${countText(fit.calls.length)} of ${counted(fit.law.calls, "call")}.`,
        lost > 0 && `Not shown: ${counted(lost, "call")} with ${axis.name} missing, or with no place on a log scale.`,
        above > 0 && `Pinned to the top edge: ${counted(above, "costlier call")}.`,
    ].filter(Boolean).join(" ");
}

/**
 * @param {Fit} fit
 * @param {Choices} choices
 * @returns {Point[]}
 */
function whatIfPoints({ law }, { axis, whatIf, branch, logX, logY }) {
    if (!whatIf || !axis.feature || (branch && findCase(law, whatIf) !== branch)) return [];
    const point = { x: numberIn(whatIf, axis.feature), y: predict(law, whatIf, 0.5) };
    return isPlottable(point, logX, logY) ? [point] : [];
}

/**
 * @param {Point[]} points
 * @param {import("curves.js").Stop[][]} traces
 * @param {Scale} y
 */
function baselineDatasets(points, traces, y) {
    const look = { stroke: colour("text"), band: colour("muted", 0.14) };
    const crosses = dots(pinned(points, y), {
        label: "old calls", pointStyle: "crossRot", borderColor: colour("muted", 0.6), order: LAYERS.oldCalls,
    });
    return [
        ...traces.flatMap((stops, i) => curveDatasets(stops, y, {
            ...look, style: { label: i ? undefined : "old law", borderDash: OLD_DASH, segment: undefined },
        })),
        ...points.length ? [crosses] : [],
    ];
}

/**
 * @param {Fit} fit
 * @param {Fit | undefined} old
 * @param {Choices} choices
 * @param {(call: Call) => void} [onChoose]
 */
export function scatter(fit, old, choices, onChoose) {
    const { law } = fit;
    const { axis, logX, logY } = choices;
    const held = heldRows(fit, choices);
    const [points, oldPoints] = [fit.calls, old?.calls ?? []].map((calls) =>
        pointsOf(calls, fit, choices, held).filter((point) => isPlottable(point, logX, logY)));
    const asked = whatIfPoints(fit, choices);
    const seen = seenIn(law, choices.branch, axis.feature);
    const x = axisScale(axis, [...points, ...oldPoints, ...asked].map((point) => point.x),
        { log: logX, beyond: seen ? BEYOND : 0 });
    const slices = [...held].map(([branch, row]) => ({ fit, branch, held: row, choices, scale: x }));
    const traces = slices.flatMap((slice) => fit.modes.filter((mode) => mode.branch === slice.branch)
        .map((mode) => ({ mode, stops: trace(law, mode, slice) })));
    const oldTraces = slices.flatMap((slice) => old?.modes.map((mode) => trace(old.law, mode, slice)) ?? [])
        .filter((stops) => stops.some((stop) => Number.isFinite(stop.median)));
    const fitted = [...traces.map(({ stops }) => stops), ...oldTraces].flat()
        .filter((stop) => !stop.unseen && stop.median > 0).map((stop) => stop.median);
    const costs = [...costsToShow(points, logY), ...costsToShow(oldPoints, logY), ...asked.map((point) => point.y)];
    const moved = points.some((point) => Math.abs(point.y / (point.call?.cost ?? NaN) - 1) > ROUNDING);
    const y = scaleOf(moved ? `${law.metric}, other features fixed` : law.metric, law.unit,
        [...costs, ...logY && costs.length ? [] : fitted],
        { log: logY, fromZero: true, beyond: seen && !seen.labels ? BEYOND / 2 : 0 });
    const datasets = [
        ...dotsByMode(fit, pinned(points, y)),
        ...traces.flatMap(({ mode, stops }) =>
            curveDatasets(stops, y, { stroke: seriesColour(mode.style), band: seriesColour(mode.style, 0.16) })),
        ...baselineDatasets(oldPoints, oldTraces, y),
        ...asked.map((point) => dots([point], {
            label: "what if", pointRadius: 7, borderWidth: 2, borderColor: colour("text"),
            backgroundColor: "transparent", order: LAYERS.highlight,
        })),
    ];
    const key = fitted.length ? "Lines are the law's medians, and bands hold 9 calls in 10." : "";
    const describe = describer(fit, axis.feature);
    return figure({
        title: `${law.function}: ${law.metric} against ${x.title}`,
        caption: [key, heldText(fit, old, choices, held), callsText(fit, points, choices, y)].join(" ").trim(),
        x, y, datasets, onChoose,
        describe: (call) => [...describe(call), ...old?.calls.includes(call) ? ["(an old call, by the old law)"] : []],
        backdrop: (plot) => seen && !seen.labels && hatchUnseen(plot, seen.min ?? NaN, seen.max ?? NaN),
    });
}
