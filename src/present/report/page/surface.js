// A law in two features as a map: the ground has the law's cost as its colour, and each dot its call's.
import { MISSING, along, axisOf, axisScale, scaleOf, shareAlong, suitsLog, ticksOf } from "axes.js";
import { card, element, menu } from "dom.js";
import { findCase, firstUnseen, predict } from "evaluate.js";
import { figure } from "figure.js";
import { busiestCase, describer, quantileOf, startingRow } from "fit.js";
import { counted, valueText } from "format.js";
import { featuresOf, formulaFeatures, numberIn, withValue } from "law.js";
import { dots, isPlottable } from "marks.js";
import { route } from "route.js";
import { costAt } from "scatter.js";
import { colour } from "theme.js";

/** Five stops of Viridis (van der Walt and Smith, CC0), whose lightness rises for colour-blind readers too. */
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const CELLS = 48;
const UNSEEN_OPACITY = 0.35;
const TRIMMED_SHARE = 0.01;
const KEY = { gap: 12, width: 12, room: 84 };

/** @typedef {{cost: number, unseen: boolean}} Cell */

/**
 * @param {Scale} scale
 * @param {number} cost
 */
function shade(scale, cost) {
    const place = Math.min(Math.max(shareAlong(scale, cost) || 0, 0), 1) * (RAMP.length - 1);
    const stop = Math.min(Math.floor(place), RAMP.length - 2);
    return `rgb(${RAMP[stop].map((from, i) => Math.round(from + (RAMP[stop + 1][i] - from) * (place - stop)))})`;
}

/**
 * @param {Plot} plot
 * @param {Scale} scale
 */
function paintKey({ ctx: context, chartArea: area }, scale) {
    const left = area.right + KEY.gap;
    for (let step = 0; step < area.height; step++) {
        context.fillStyle = shade(scale, along(scale, step / area.height));
        context.fillRect(left, Math.round(area.bottom - step - 1), KEY.width, 1);
    }
    context.font = `12px ${Chart.defaults.font.family}`;
    context.fillStyle = colour("muted");
    context.textBaseline = "middle";
    for (const tick of ticksOf(scale)) {
        context.fillText(scale.text(tick), left + KEY.width + 4, area.bottom - area.height * shareAlong(scale, tick));
    }
}

/**
 * The middle of each column or row of cells, as a value that the feature can take.
 * @param {Fit} fit
 * @param {Axis} axis
 * @param {Scale} scale
 * @returns {Value[]}
 */
function cellValues({ law, calls }, { name, labels }, scale) {
    if (labels) return labels.map((label) => label === MISSING ? undefined : label);
    const seen = [...new Set(calls.map((call) => numberIn(call.row, name)))].filter(Number.isFinite);
    const isCode = law.cases.flatMap((branch) => branch.when)
        .some(({ feature, op }) => feature === name && ["==", "!=", "in"].includes(op));
    /** @param {number} x */
    const nearest = (x) => seen.reduce((best, each) => Math.abs(each - x) < Math.abs(best - x) ? each : best, Infinity);
    const snap = isCode ? nearest : seen.every(Number.isInteger) ? Math.round : Number;
    return Array.from({ length: CELLS }, (_, i) => snap(along(scale, (i + 0.5) / CELLS)));
}

/**
 * @param {Plot} plot
 * @param {Cell[][]} ground By column, then from the bottom.
 * @param {Scale} costs
 */
function paintGround({ ctx: context, chartArea: area }, ground, costs) {
    /** @param {number} i */
    const left = (i) => Math.round(area.left + area.width * i / ground.length);
    /** @param {number} j */
    const bottom = (j) => Math.round(area.bottom - area.height * j / ground[0].length);
    ground.forEach((column, i) => column.forEach(({ cost, unseen }, j) => {
        context.globalAlpha = Number.isNaN(cost) ? 0 : unseen ? UNSEEN_OPACITY : 1;
        context.fillStyle = shade(costs, cost);
        context.fillRect(left(i), bottom(j + 1), left(i + 1) - left(i), bottom(j) - bottom(j + 1));
    }));
    context.globalAlpha = 1;
}

/**
 * @param {Fit} fit
 * @param {Row} held The values of the other features.
 * @param {[across: string, up: string]} features
 * @param {(call: Call) => void} onChoose
 */
function surface(fit, held, [across, up], onChoose) {
    const { law } = fit;
    /** @param {Value} a @param {Value} b */
    const rowOf = (a, b) => withValue(withValue(held, across, a), up, b);
    /** @param {Call} call */
    const heldRow = ({ row }) => rowOf(row(across), row(up));
    const axes = [across, up].map((feature) => axisOf(fit, feature));
    const alike = fit.calls.filter((call) => call.mode && findCase(law, heldRow(call)) === call.mode.branch);
    const [logX, logY] = axes.map((axis) => !axis.labels && suitsLog(alike, axis.at));
    const points = alike.map((call) => ({ x: axes[0].at(call), y: axes[1].at(call), call }))
        .filter((point) => isPlottable(point, logX, logY));
    const x = axisScale(axes[0], points.map((point) => point.x), { log: logX });
    const y = axisScale(axes[1], points.map((point) => point.y), { log: logY });
    const rows = cellValues(fit, axes[1], y);
    const ground = cellValues(fit, axes[0], x).map((a) => rows.map((b) => {
        const row = rowOf(a, b);
        const branch = findCase(law, row);
        return { cost: predict(law, row, 0.5), unseen: !branch || Boolean(firstUnseen(law, branch, row)) };
    }));
    /** @param {Call} call */
    const costOf = (call) => costAt(call, heldRow(call));
    const calls = points.map((point) => point.call);
    const ends = [TRIMMED_SHARE, 1 - TRIMMED_SHARE].map((level) => quantileOf(calls, costOf, level));
    const grounds = ground.flat().filter((cell) => !cell.unseen && cell.cost > ends[0]).map((cell) => cell.cost);
    const costs = scaleOf(law.metric, law.unit, [...ends, ...grounds], { log: ends[0] > 0 });
    const others = featuresOf(law.cases).filter((feature) => feature !== across && feature !== up)
        .map((feature) => `${feature} = ${valueText(held(feature))}`);
    const absent = fit.calls.length - calls.length;
    return figure({
        title: `${law.function}: ${law.metric} by ${across} and ${up}`,
        caption: [
            `Colour is ${law.metric}: the law's median for the ground, and the call's own for a dot.`,
            "Faded ground was not seen.",
            others.length ? `Held at ${others.join(", ")}.` : "",
            absent ? `Not on this map: ${counted(absent, "call")}.` : "",
        ].join(" "),
        x, y, onChoose,
        keyWidth: KEY.room,
        datasets: [dots(points, {
            borderWidth: 0.5,
            borderColor: "#ffffffa0",
            pointBackgroundColor: calls.map((call) => shade(costs, costOf(call))),
        })],
        describe: describer(fit),
        backdrop: (plot) => {
            plot.ctx.save();
            paintGround(plot, ground, costs);
            paintKey(plot, costs);
            plot.ctx.restore();
        },
    });
}

/**
 * Nothing unless the law has two features that vary.
 * @param {Fit} fit
 * @param {Choices} choices
 * @param {(changes: Record<string, string>) => void} change
 * @param {(call: Call) => void} onChoose
 */
export function surfaceCard(fit, { axis, branch: chosen }, change, onChoose) {
    const { law } = fit;
    const richest = Math.max(...law.cases.map((each) => formulaFeatures(each.components).length));
    const branch = chosen ?? busiestCase(law, (each) => formulaFeatures(each.components).length === richest);
    const names = [...new Set([...featuresOf(branch ? [branch] : []), ...featuresOf(law.cases)])]
        .filter((name) => new Set(fit.calls.map((call) => call.row(name)).filter((x) => x !== undefined)).size > 1);
    if (names.length < 2) return undefined;
    const across = (route().has("x") ? names : names.slice(0, 2)).find((name) => name === axis.name) ?? names[0];
    const others = names.filter((name) => name !== across);
    const up = others.find((name) => name === route().get("up")) ?? others[0];
    return card("surface", "Two features at once",
        others.length > 1 && element("div", "controls",
            menu("up", "Second feature", others.map((name) => [name, name]), up, (name) => change({ up: name }))),
        surface(fit, startingRow(fit, branch), [across, up], onChoose));
}
