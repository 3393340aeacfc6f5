// How far each call lies from the law. A trend here is something that the law misses.
import { axisScale, scaleOf } from "axes.js";
import { figure } from "figure.js";
import { callsIn, describer, quantileOf } from "fit.js";
import { counted, numberText, percentText, quantityText, signed } from "format.js";
import { dotsByMode, isPlottable, line } from "marks.js";
import { colour } from "theme.js";

const TRIMMED_SHARE = 0.02;
const HEADROOM = 1.3;
const WIDE_RATIO = 2.5;
const LEAST_REACH = 0.01;
const CALLS_PER_STRETCH = 20;
const MOST_STRETCHES = 12;

/**
 * The median residual in stretches of equally many calls.
 * @param {Call[]} calls
 * @param {Axis} axis
 * @param {(call: Call) => number} residual
 */
function trend(calls, axis, residual) {
    const sorted = [...calls].sort((a, b) => axis.at(a) - axis.at(b));
    const length = axis.labels ? 0 : Math.min(Math.floor(calls.length / CALLS_PER_STRETCH), MOST_STRETCHES);
    return Array.from({ length }, (_, i) => {
        const stretch = sorted.slice(i * calls.length / length, (i + 1) * calls.length / length);
        return { x: quantileOf(stretch, axis.at, 0.5), y: quantileOf(stretch, residual, 0.5) };
    });
}

/**
 * How to measure the distance from the law: as a difference, in percent or, for wide scatter, as a factor.
 * @param {Call[]} calls
 * @param {string} unit
 * @returns {{of: (call: Call) => number, text: (value: number) => string, level: number, reach: number}}
 * @level is the distance of a call that is on the law, and @reach the least that a scale shows on each side.
 */
function measureFor(calls, unit) {
    if (calls.some(({ mode, median }) => mode?.component.spread.kind === "absolute" || median <= 0)) {
        const text = (/** @type {number} */ value) => signed(value, (size) => quantityText(size, unit));
        return { of: ({ cost, median }) => cost - median, text, level: 0, reach: 1 };
    }
    /** @param {Call} call */
    const ratio = ({ cost, median }) => cost / median;
    return quantileOf(calls, ratio, 1 - TRIMMED_SHARE) > WIDE_RATIO
        ? { of: ratio, text: (value) => `${numberText(value)}×`, level: 1, reach: LEAST_REACH }
        : { of: (call) => ratio(call) - 1, text: (value) => signed(value, percentText), level: 0, reach: LEAST_REACH };
}

/**
 * @param {Fit} fit
 * @param {Choices} choices
 * @param {(call: Call) => void} onChoose
 */
export function residuals(fit, { axis, branch, logX }, onChoose) {
    const { law } = fit;
    const covered = callsIn(fit, branch).filter((call) => call.mode);
    const { of: residual, text, level, reach } = measureFor(covered, law.unit);
    const log = level > 0;
    const points = covered.map((call) => ({ x: axis.at(call), y: residual(call), call }))
        .filter((point) => isPlottable(point, logX, log));
    const calls = points.map((point) => point.call);
    const ends = [TRIMMED_SHARE, 1 - TRIMMED_SHARE].map((share) => quantileOf(calls, residual, share))
        .map((end) => log ? end ** HEADROOM : end * HEADROOM);
    const x = axisScale(axis, points.map((point) => point.x), { log: logX });
    const y = { ...scaleOf("off the law by", "", [level - reach, level + reach, ...ends], { log }), text };
    const inside = points.filter((point) => point.y >= y.min && point.y <= y.max);
    const medians = trend(calls, axis, residual);
    return figure({
        title: `${law.function}: residuals of ${law.metric}`,
        caption: [
            medians.length > 1 ? "The line is the running median, which is flat where the law fits." : "",
            inside.length < points.length ? `Off the plot: ${counted(points.length - inside.length, "call")}.` : "",
        ].join(" "),
        x, y, onChoose,
        datasets: [
            ...dotsByMode(fit, inside, (mode) => fit.modes.length > 1 ? mode.tag : "calls"),
            line([{ x: x.min, y: level }, { x: x.max, y: level }], colour("muted"), { borderWidth: 1 }),
            line(medians, colour("text")),
        ],
        describe: describer(fit, axis.feature),
    });
}
