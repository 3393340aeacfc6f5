// A law in two features as a map: the ground has the law's cost as its colour, and each dot its call's.
import { along, axisOf, axisScale, scaleOf, shareAlong, suitsLog, ticksOf } from "axes.js";
import { findCase, firstUnseen, medianOf } from "evaluate.js";
import { figure } from "figure.js";
import { callsIn, describer, quantileOf, typicalRow } from "fit.js";
import { valueText } from "format.js";
import { featuresOf, likeliest, withValue } from "law.js";
import { dots, isPlottable } from "marks.js";
import { costAt } from "scatter.js";
import { colour } from "theme.js";

/** Five stops of Viridis (van der Walt and Smith, CC0), whose lightness rises for colour-blind readers too. */
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const CELLS = 64;
const UNSEEN_OPACITY = 0.35;
const TRIMMED_SHARE = 0.01;
const KEY = { gap: 12, width: 12, room: 84 };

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
 * @param {Plot} plot
 * @param {Law} law
 * @param {Scale} costs
 * @param {(across: number, up: number) => Row} rowAt Takes shares of the way along each scale.
 */
function paintGround({ ctx: context, chartArea: area }, law, costs, rowAt) {
    /** @param {number} i */
    const left = (i) => Math.round(area.left + area.width * i / CELLS);
    /** @param {number} j */
    const bottom = (j) => Math.round(area.bottom - area.height * j / CELLS);
    for (let i = 0; i < CELLS; i++) {
        for (let j = 0; j < CELLS; j++) {
            const row = rowAt((i + 0.5) / CELLS, (j + 0.5) / CELLS);
            const branch = findCase(law, row);
            const cost = branch ? medianOf(likeliest(branch), row) : NaN;
            if (!branch || Number.isNaN(cost)) continue;
            context.globalAlpha = firstUnseen(law, branch, row) ? UNSEEN_OPACITY : 1;
            context.fillStyle = shade(costs, cost);
            context.fillRect(left(i), bottom(j + 1), left(i + 1) - left(i), bottom(j) - bottom(j + 1));
        }
    }
    context.globalAlpha = 1;
}

/**
 * @param {Fit} fit
 * @param {Case} branch Features other than @across and @up are held at their typical values in this case.
 * @param {[across: string, up: string]} features
 * @param {(call: Call) => void} onChoose
 */
export function surface(fit, branch, [across, up], onChoose) {
    const { law } = fit;
    const typical = typicalRow(fit, branch);
    /** @param {number} a @param {number} b */
    const rowOf = (a, b) => withValue(withValue(typical, across, a), up, b);
    const axes = [across, up].map((feature) => axisOf(fit, feature));
    const [logX, logY] = axes.map((axis) => suitsLog(callsIn(fit, branch), axis.at));
    const points = fit.calls.map((call) => ({ x: axes[0].at(call), y: axes[1].at(call), call }))
        .filter((point) => isPlottable(point, logX, logY))
        .filter((point) => findCase(law, rowOf(point.x, point.y)) === point.call.mode?.branch);
    const x = axisScale(axes[0], points.map((point) => point.x), { log: logX });
    const y = axisScale(axes[1], points.map((point) => point.y), { log: logY });
    /** @param {Call} call */
    const costOf = (call) => costAt(call, rowOf(axes[0].at(call), axes[1].at(call)));
    const calls = points.map((point) => point.call);
    const ends = [TRIMMED_SHARE, 1 - TRIMMED_SHARE].map((level) => quantileOf(calls, costOf, level));
    const costs = scaleOf(law.metric, law.unit, ends, { log: ends[0] > 0 });
    const held = featuresOf([branch]).filter((feature) => feature !== across && feature !== up)
        .map((feature) => `${feature} = ${valueText(typical(feature))}`);
    return figure({
        title: `${law.function}: ${law.metric} by ${across} and ${up}`,
        caption: `Colour is ${law.metric}: the law's for the ground, and the call's for a dot. ` +
            `Faded ground was not seen. ${held.length ? `Held at ${held.join(", ")}.` : ""}`,
        x, y, onChoose,
        keyWidth: KEY.room,
        datasets: [dots(points, {
            pointRadius: 3.5,
            borderColor: "#ffffffa0",
            pointBackgroundColor: calls.map((call) => shade(costs, costOf(call))),
        })],
        describe: describer(fit),
        backdrop: (plot) => {
            plot.ctx.save();
            paintGround(plot, law, costs, (a, b) => rowOf(along(x, a), along(y, b)));
            paintKey(plot, costs);
            plot.ctx.restore();
        },
    });
}
